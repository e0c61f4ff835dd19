// Stands in for an e-reader's screen, flash and owner. The recommending is in recommend.c.
//
//   cmake -B build --toolchain ../cortex-m4/toolchain.cmake && cmake --build build
//   qemu-system-arm -M mps2-an386 -nographic -semihosting -kernel build/firmware
#include <stdio.h>
#include <string.h>

#include "e-reader.h"

#define SECTOR 4096

static uint8_t chip[4 * SECTOR];

static int erase_sector(void *context, uint32_t address) {
    memset((uint8_t *)context + address, 0xFF, SECTOR);
    return 0;
}

static int write_bytes(void *context, uint32_t address, const uint8_t *bytes, size_t len) {
    for (size_t k = 0; k < len; k++) ((uint8_t *)context)[address + k] &= bytes[k];
    return 0;
}

static const pocketrec_flash flash = {
    .slot_bytes = SECTOR, .sector_bytes = SECTOR, .write_bytes = 4,
    .erase = erase_sector, .write = write_bytes, .bytes = chip, .context = chip,
};

static void draw_title(const pocketrec_model *model, uint32_t row) {
    char text[POCKETREC_TEXT_BYTES];
    if (pocketrec_title(model, row, text, sizeof text)) pocketrec_id(model, row, text, sizeof text);
    printf(" %s", text);
}

void draw_shelf(const pocketrec_model *model, const pocketrec_shelf *shelf) {
    static const char *const headings[] = {
        [POCKETREC_SHELF_SERIES] = "Continue the series", [POCKETREC_SHELF_FOR_YOU] = "For you",
        [POCKETREC_SHELF_BECAUSE] = "Because you read", [POCKETREC_SHELF_NEW] = "New in the shop",
    };
    printf("  %s", shelf->popular ? "Popular" : headings[shelf->kind]);
    if (shelf->kind == POCKETREC_SHELF_BECAUSE) draw_title(model, shelf->because);
    for (size_t k = 0; k < shelf->len; k++) {
        putchar(k ? ',' : ':');
        draw_title(model, shelf->rows[k]);
    }
    putchar('\n');
}

int main(void) {
    pocketrec_status status = sign_in(&flash, 0);
    if (!status) status = report((pocketrec_interaction){.id = "harbour-1"});
    if (!status) status = report((pocketrec_interaction){.id = "orbit-1"});
    if (!status) status = report((pocketrec_interaction){.id = "orbit-2"});
    if (!status) status = report((pocketrec_interaction){.id = "orchard-1", .not_interested = true});
    // The reader takes nothing for five days, and the device restarts each night.
    for (uint32_t day = 1; !status && day <= 5; day++) {
        printf("Day %d\n", (int)day);
        status = sign_in(&flash, 0);
        if (!status) status = show_home(day, false);
    }
    puts("Next page");
    if (!status) status = show_home(5, true);
    if (status) puts(pocketrec_status_name(status));
    return status != POCKETREC_OK;
}
