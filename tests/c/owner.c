// Calls every function of the owner's state, rightly and wrongly, on the generated model in the file
// `model`. tests/c/owner.rs compares what this prints with the Rust runtime's answers.
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "pocketrec.h"

#define CHECK(truth) ((truth) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #truth), _exit(1)))
#define GIVES(status, call) CHECK((call) == POCKETREC_##status)
#define OK(call) GIVES(OK, call)
#define SCRATCH scratch, sizeof scratch
#define SECTOR 1024

static uint8_t file[32 * 1024], scratch[4096], chip[3 * SECTOR];
static uint8_t memory[POCKETREC_OWNER_BYTES(5, 3) + 1], saved[POCKETREC_OWNER_SAVED_BYTES(5, 3)];
static pocketrec_model model;
static pocketrec_owner owner;
static pocketrec_store store;
static uint32_t rows[30];
static pocketrec_page page = {.rows = rows, .capacity = 30};
static pocketrec_item items[3];
static pocketrec_list list = {.items = items, .capacity = 3};

static int erase_chip(void *context, uint32_t address) {
    for (size_t k = 0; k < SECTOR; k++) ((volatile uint8_t *)context)[address + k] = 0xFF;
    return 0;
}

static int write_chip(void *context, uint32_t address, const uint8_t *bytes, size_t len) {
    CHECK(address % 8 == 0 && len % 8 == 0 && (uintptr_t)bytes % 4 == 0 && address % 256 + len <= 256);
    for (size_t k = 0; k < len; k++) ((uint8_t *)context)[address + k] &= bytes[k];
    return 0;
}

static int read_chip(void *context, uint32_t address, uint8_t *out, size_t len) {
    CHECK(address % 4 == 0 && len % 4 == 0 && (uintptr_t)out % 4 == 0);
    memcpy(out, (uint8_t *)context + address, len);
    return 0;
}

static void print_page(void) {
    for (const pocketrec_shelf *shelf = page.shelves; shelf < page.shelves + page.len; shelf++) {
        printf("shelf %d %d %d:", shelf->kind, shelf->popular, (int)shelf->because);
        for (size_t k = 0; k < shelf->len; k++) printf(" %d", (int)shelf->rows[k]);
        putchar('\n');
    }
    OK(pocketrec_store_save(&store, 5, &owner));
}

static void print_list(void) {
    for (size_t k = 0; k < list.len; k++) printf("item %d\n", (int)items[k].row);
}

static void use_it(void) {
    OK(pocketrec_owner_home(&owner, &model, NULL, SCRATCH, &page));
    print_page();
    OK(pocketrec_owner_add(&owner, &model, "i3"));
    OK(pocketrec_owner_record(&owner, &model, &(pocketrec_interaction){.id = "i8", .count = 2}));
    OK(pocketrec_owner_record(&owner, &model, &(pocketrec_interaction){.id = "i9", .not_interested = true}));
    OK(pocketrec_owner_add(&owner, &model, "i20"));
    pocketrec_query query = {.most_per_group = 1};
    pocketrec_home home = {
        .shelves = {POCKETREC_SHELF_BASKET, POCKETREC_SHELF_BECAUSE, POCKETREC_SHELF_AGAIN, POCKETREC_SHELF_FOR_YOU},
        .per_shelf = 3,
        .query = &query,
    };
    for (home.day = 1; home.day < 5; home.day++) {
        OK(pocketrec_owner_home(&owner, &model, &home, SCRATCH, &page));
        print_page();
        OK(pocketrec_owner_next_page(&owner, &model, &home, SCRATCH, &page));
        print_page();
    }
    OK(pocketrec_owner_recommend(&owner, &model, &query, SCRATCH, &list));
    print_list();
    OK(pocketrec_owner_because(&owner, &model, items[0].row, SCRATCH, &items[0]));
    printf("because %d\n", (int)items[0].row);
    OK(pocketrec_owner_similar(&owner, &model, 6, NULL, SCRATCH, &list));
    print_list();
}

static void keep_it(pocketrec_flash flash) {
    size_t len;
    char id[4];
    uint32_t profile;
    pocketrec_interaction held;
    pocketrec_counts counts;
    // Saved through memory, and loaded through a function.
    flash.read = read_chip;
    OK(pocketrec_store_init(&store, &flash, 3));
    GIVES(NOT_FOUND, pocketrec_store_load(&store, 0, &owner));
    GIVES(OUT_OF_RANGE, pocketrec_owner_get(&owner, 0, id, sizeof id, &held));
    OK(pocketrec_store_next_profile(&store, 0, &profile));
    OK(pocketrec_store_load(&store, profile, &owner));
    OK(pocketrec_owner_save(&owner, saved, sizeof saved, &len));
    for (size_t k = 0; k < len; k++) printf("%02x", saved[k]);
    putchar('\n');

    OK(pocketrec_owner_remove(&owner, "i3"));
    GIVES(NOT_FOUND, pocketrec_owner_remove(&owner, "i3"));
    OK(pocketrec_owner_clear_history(&owner));
    OK(pocketrec_owner_counts(&owner, POCKETREC_SHELF_FOR_YOU, &counts));
    CHECK(counts.shown > 6);
    OK(pocketrec_owner_erase(&owner));
    GIVES(TRUNCATED, pocketrec_owner_restore(&owner, saved, len - 1));
    OK(pocketrec_owner_restore(&owner, saved, len));
    OK(pocketrec_owner_get(&owner, 1, id, sizeof id, &held));
    CHECK(id[1] == '8' && held.count == 2);
    OK(pocketrec_store_save(&store, 6, &owner));
    GIVES(STORE_FULL, pocketrec_store_save(&store, 7, &owner));
    OK(pocketrec_store_erase(&store, 5));
    GIVES(NOT_FOUND, pocketrec_store_load(&store, 5, &owner));
}

static void make_mistakes(pocketrec_flash flash) {
    static uint8_t large[POCKETREC_OWNER_BYTES_WITH(70, 9, 10, 33, 100)];
    pocketrec_owner_size size = {.history = 70, .id_bytes = 9, .evicted = 10, .shown = 33, .sum_words = 100};
    GIVES(BUFFER_TOO_SMALL, pocketrec_owner_init_with(&owner, large, sizeof large - 1, &size));
    GIVES(BAD_HANDLE, pocketrec_owner_erase(&owner));
    OK(pocketrec_owner_init_with(&owner, large, sizeof large, &size));
    GIVES(SLOT_TOO_SMALL, pocketrec_store_save(&store, 6, &owner));
    GIVES(PAGE_TOO_LONG, pocketrec_owner_home(&owner, &model, NULL, SCRATCH, &page));
    GIVES(BAD_SHELF, pocketrec_owner_home(&owner, &model, &(pocketrec_home){.shelves = {7}}, SCRATCH, &page));
    GIVES(BAD_SHELF, pocketrec_owner_home(&owner, &model, &(pocketrec_home){.shelves = {1, 1}}, SCRATCH, &page));
    CHECK(page.len == 0);
    GIVES(BAD_GEOMETRY, pocketrec_store_init(&store, &flash, 1));
    flash.bytes = NULL;
    GIVES(NULL_POINTER, pocketrec_store_init(&store, &flash, 3));
}

// An item that a history has evicted stays out of a list only if the query names that history.
static void hide_what_was_evicted(void) {
    static uint8_t buffer[POCKETREC_HISTORY_BYTES(1, 3) + POCKETREC_SEEN_BYTES(10)];
    pocketrec_history history;
    pocketrec_resolved resolved;
    pocketrec_entry entry;
    char best[4];
    OK(pocketrec_resolve_events(&resolved, &model, &(pocketrec_event){.id = "i3"}, 1, &entry, 1));
    OK(pocketrec_recommend(&model, &resolved, NULL, SCRATCH, &list));
    uint32_t second = items[1].row;
    OK(pocketrec_id(&model, items[0].row, best, sizeof best));
    OK(pocketrec_history_init_with_seen(&history, buffer, sizeof buffer, 1, POCKETREC_SEEN_BYTES(10)));
    OK(pocketrec_history_add(&history, best));
    OK(pocketrec_history_add(&history, "i3"));
    OK(pocketrec_recommend(&model, &resolved, &(pocketrec_query){.seen = &history}, SCRATCH, &list));
    CHECK(items[0].row == second);
}

int main(void) {
    FILE *input = fopen("model", "rb");
    CHECK(input);
    OK(pocketrec_open(&model, &(pocketrec_storage){.bytes = file, .size = fread(file, 1, sizeof file, input)}));
    uint64_t tags;
    OK(pocketrec_tags(&model, 1, &tags));
    printf("tags %d\n", (int)tags);
    pocketrec_flash flash = {
        .slot_bytes = SECTOR, .sector_bytes = SECTOR, .write_bytes = 8,
        .erase = erase_chip, .write = write_chip, .bytes = chip, .context = chip,
    };
    OK(pocketrec_store_init(&store, &flash, 3));
    OK(pocketrec_owner_init(&owner, memory + 1, sizeof memory - 1, 5, 3));
    use_it();
    keep_it(flash);
    make_mistakes(flash);
    hide_what_was_evicted();
    return 0;
}
