// Asks a model as firmware would, in buffers of exactly the sizes that `inspect` and the macros state.
//
//     device MODEL SCRATCH_BYTES SCRATCH_WIDTH LONGEST_ID_BYTES N [WORD VALUE]...
//
// prints a list of N and two pages of a home screen, as lines of "list", an id and its score, or of
// the page's number, an id and its shelf.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pocketrec.h"

#define MUST(condition) ((condition) ? (void)0 : fail(#condition, "false"))
#define OK(call) ok(#call, call)
#define MOST 64

static void fail(const char *what, const char *result) {
    fprintf(stderr, "%s: %s\n", what, result);
    exit(1);
}

static void ok(const char *call, pocketrec_status status) {
    if (status != POCKETREC_OK) fail(call, pocketrec_status_name(status));
}

// Bytes at an odd address, which is the worst case for a size.
static uint8_t *lend(size_t bytes) { return (uint8_t *)malloc(bytes + 1) + 1; }

static int feature(const char *name) {
    return !strcmp(name, "four-bit")   ? POCKETREC_FEATURE_FOUR_BIT
           : !strcmp(name, "links")    ? POCKETREC_FEATURE_LINKS
           : !strcmp(name, "ridge")    ? POCKETREC_FEATURE_RIDGE
           : !strcmp(name, "towers")   ? POCKETREC_FEATURE_TOWERS
           : !strcmp(name, "sequence") ? POCKETREC_FEATURE_SEQUENCE
           : !strcmp(name, "index")    ? POCKETREC_FEATURE_INDEX
                                       : 0;
}

static pocketrec_model model;
static pocketrec_info info;
static pocketrec_interaction events[MOST];
static size_t event_count;
static pocketrec_boost boost_room[MOST];
static pocketrec_boosts boosts = {.items = boost_room, .capacity = MOST};
static pocketrec_query query = {.boosts = &boosts};
static uint32_t mask[1024];
static int features;

static void open_model(const char *path) {
    static uint32_t bytes[1 << 21];
    FILE *file = fopen(path, "rb");
    MUST(file);
    pocketrec_storage storage = {.bytes = bytes, .size = fread(bytes, 1, sizeof bytes, file)};
    OK(pocketrec_open(&model, &storage));
    OK(pocketrec_describe(&model, &info));
    query.made_for = info.stamp;
}

static uint32_t row_of(const char *id) {
    uint32_t row;
    OK(pocketrec_find(&model, id, &row));
    return row;
}

static uint64_t bit_of(const char *tag) {
    uint64_t bit;
    OK(pocketrec_find_tag(&model, tag, &bit));
    return bit;
}

static void allow(uint8_t by_default, const char *id) {
    if (!query.array) memset(mask, by_default, sizeof mask);
    query.filter = POCKETREC_ALLOW_MASK, query.array = mask, query.array_len = (info.items + 31) / 32;
    mask[row_of(id) / 32] ^= 1u << row_of(id) % 32;
}

static void take(const char *word, const char *value) {
    pocketrec_interaction *last = &events[event_count ? event_count - 1 : 0];
    if (!strcmp(word, "feature")) features |= feature(value);
    else if (!strcmp(word, "item")) events[event_count++].id = value;
    else if (!strcmp(word, "rating")) last->rated = true, last->rating = strtof(value, NULL);
    else if (!strcmp(word, "times")) last->count = (uint16_t)atoi(value);
    else if (!strcmp(word, "same_step")) last->same_step = true;
    else if (!strcmp(word, "not_interested")) last->not_interested = true, last->count = 0;
    else if (!strcmp(word, "tag")) query.all_tags |= bit_of(value);
    else if (!strcmp(word, "any_tag")) query.any_tags |= bit_of(value);
    else if (!strcmp(word, "without_tag")) query.no_tags |= bit_of(value);
    else if (!strcmp(word, "only")) allow(0, value);
    else if (!strcmp(word, "exclude")) allow(0xff, value);
    else if (!strcmp(word, "ban")) OK(pocketrec_boosts_set(&boosts, row_of(value), -INFINITY));
    else if (!strcmp(word, "ignored")) OK(pocketrec_boosts_ignored(&boosts, row_of(value)));
    else if (!strcmp(word, "repeats")) query.repeats = true;
    else if (!strcmp(word, "full_scan")) query.full_scan = true;
    else if (!strcmp(word, "novelty")) query.novelty = strtof(value, NULL);
    else if (!strcmp(word, "most_per_group")) query.most_per_group = (uint32_t)atoi(value);
    else fail(word, "unknown");
}

static const char *id_of(uint32_t row, size_t id_bytes) {
    static char id[POCKETREC_TEXT_BYTES];
    OK(pocketrec_id(&model, row, id, id_bytes + 1));
    return id;
}

// The history goes in an event at a time, with a list after each, so that kept sums are used.
static void print_list(uint8_t *scratch, size_t bytes, long width, size_t id_bytes, size_t n) {
    size_t room = event_count ? event_count : 1, written;
    size_t history_bytes = POCKETREC_HISTORY_BYTES(room, id_bytes);
    size_t record_bytes = POCKETREC_RECORD_BYTES(room, id_bytes);
    size_t words = POCKETREC_SUM_WORDS(width, features & POCKETREC_FEATURE_SEQUENCE);
    pocketrec_history history;
    pocketrec_resolved resolved;
    pocketrec_entry entries[MOST];
    pocketrec_item reason;
    pocketrec_list list = {.items = calloc(n, sizeof *list.items), .capacity = n};
    OK(pocketrec_history_init(&history, lend(history_bytes), history_bytes, room));
    OK(pocketrec_resolved_init(&resolved, entries, room, calloc(words, 4), words));
    OK(pocketrec_refresh(&model, &resolved, &history));
    for (size_t k = 0; k <= event_count; k++) {
        if (k) OK(pocketrec_record(&model, &resolved, &history, &events[k - 1]));
        OK(pocketrec_recommend(&model, &resolved, &query, scratch, bytes, &list));
    }
    OK(pocketrec_history_save(&history, lend(record_bytes), record_bytes, &written));
    for (size_t k = 0; k < list.len; k++) {
        float score = list.items[k].score;
        if (!list.popular) OK(pocketrec_prediction(&model, score, &score));
        printf("list\t%s\t%a\n", id_of(list.items[k].row, id_bytes), score);
    }
    if (list.len) {
        MUST(pocketrec_because(&model, &resolved, list.items[0].row, scratch, bytes, &reason) >= 0);
    }
    OK(pocketrec_similar(&model, 0, &query, scratch, bytes, &list));
    OK(pocketrec_starters(&model, &query, scratch, bytes, &list));
}

static void print_home(uint8_t *scratch, size_t bytes, size_t id_bytes) {
    size_t owner_bytes = POCKETREC_OWNER_BYTES(MOST, id_bytes), written;
    size_t saved_bytes = POCKETREC_OWNER_SAVED_BYTES(MOST, id_bytes);
    const char *names[] = {"", "for-you", "because", "series", "again", "new", "basket"};
    pocketrec_owner owner;
    uint32_t rows[30];
    pocketrec_page page = {.rows = rows, .capacity = 30};
    pocketrec_home home = {.query = &query};
    OK(pocketrec_owner_init(&owner, lend(owner_bytes), owner_bytes, MOST, id_bytes));
    for (size_t k = 0; k < event_count; k++) OK(pocketrec_owner_record(&owner, &model, &events[k]));
    for (int number = 1; number <= 2; number++) {
        if (number == 1) OK(pocketrec_owner_home(&owner, &model, &home, scratch, bytes, &page));
        else OK(pocketrec_owner_next_page(&owner, &model, &home, scratch, bytes, &page));
        for (const pocketrec_shelf *shelf = page.shelves; shelf < page.shelves + page.len; shelf++) {
            for (size_t k = 0; k < shelf->len; k++) {
                printf("%d\t%s\t%s\n", number, id_of(shelf->rows[k], id_bytes), names[shelf->kind]);
            }
        }
    }
    OK(pocketrec_owner_save(&owner, lend(saved_bytes), saved_bytes, &written));
}

int main(int count, char **words) {
    MUST(count >= 6);
    open_model(words[1]);
    size_t bytes = (size_t)atol(words[2]), id_bytes = (size_t)atol(words[4]);
    long width = atol(words[3]);
    for (int k = 6; k + 1 < count; k += 2) take(words[k], words[k + 1]);

    MUST(info.scratch_bytes == bytes);
    MUST((size_t)POCKETREC_SCRATCH_BYTES(width, features) >= bytes);
    uint8_t *scratch = lend(bytes);
    OK(pocketrec_self_test(&model, scratch, bytes));
    print_list(scratch, bytes, width, id_bytes, (size_t)atol(words[5]));
    print_home(scratch, bytes, id_bytes);
}
