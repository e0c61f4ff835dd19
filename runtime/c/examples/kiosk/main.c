// Stands in for a kiosk's screen, stock and customers. The recommending is in recommend.c.
//
//   cmake -B build --toolchain ../cortex-m4/toolchain.cmake && cmake --build build
//   qemu-system-arm -M mps2-an386 -nographic -semihosting -kernel build/firmware
#include <stdio.h>
#include <string.h>

#include "kiosk.h"

bool is_in_stock(void *model, uint32_t row) {
    char id[POCKETREC_TEXT_BYTES];
    return pocketrec_id(model, row, id, sizeof id) == POCKETREC_OK && strcmp(id, "muffin") != 0;
}

void draw_shelf(const pocketrec_model *model, const pocketrec_shelf *shelf) {
    printf("  %s", shelf->popular ? "Popular" : "Goes with this");
    for (size_t k = 0; k < shelf->len; k++) {
        char id[POCKETREC_TEXT_BYTES];
        pocketrec_id(model, shelf->rows[k], id, sizeof id);
        printf("%c %s", k ? ',' : ':', id);
    }
    putchar('\n');
}

int main(void) {
    // A null ends each basket.
    static const char *const scanned[] = {"burger", "fries", NULL, "coffee", "croissant", NULL};
    pocketrec_counts counts;
    pocketrec_status status = open_kiosk();
    if (!status) status = next_customer();
    for (size_t k = 0; !status && k < sizeof scanned / sizeof *scanned; k++) {
        puts(scanned[k] ? scanned[k] : "Next customer");
        status = scanned[k] ? add_to_basket(scanned[k]) : next_customer();
    }
    if (!status) status = takings(&counts);
    if (status) puts(pocketrec_status_name(status));
    else printf("%d of %d suggestions were taken\n", (int)counts.taken, (int)counts.shown);
    return status != POCKETREC_OK;
}
