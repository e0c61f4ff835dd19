// Prints the ten best items for a history, reading the model from its file a piece at a time.
//
//   cmake -B build && cmake --build build
//   build/recommend ../../../examples/shelf.pocketrec mystery-02 cooking-03=4.5
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "pocketrec.h"

static void must(pocketrec_status status, const char *what) {
    if (status == POCKETREC_OK) return;
    fprintf(stderr, "%s: %s\n", what, pocketrec_status_name(status));
    exit(1);
}

static int read_file(void *file, uint32_t offset, uint8_t *out, size_t len) {
    return pread(*(int *)file, out, len, offset) == (ssize_t)len ? 0 : -1;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        fprintf(stderr, "usage: recommend MODEL [ID[=RATING]]...\n");
        return 2;
    }
    struct stat about;
    int file = open(argv[1], O_RDONLY);
    if (file < 0 || fstat(file, &about) != 0) {
        perror(argv[1]);
        return 1;
    }

    pocketrec_reader reader;
    pocketrec_storage storage = {.size = about.st_size, .read = read_file, .context = &file, .reader = &reader};
    pocketrec_model model;
    pocketrec_info info;
    must(pocketrec_open(&model, &storage), argv[1]);
    must(pocketrec_describe(&model, &info), argv[1]);

    size_t count = argc - 2;
    pocketrec_event *events = calloc(count, sizeof *events);
    pocketrec_entry *entries = calloc(count, sizeof *entries);
    uint8_t *scratch = malloc(info.scratch_bytes);
    for (size_t k = 0; events && k < count; k++) {
        char *id = argv[2 + k], *equals = strrchr(id, '='), *end = NULL;
        float rating = equals ? strtof(equals + 1, &end) : 0;
        bool rated = equals && end > equals + 1 && *end == 0;
        if (rated) *equals = 0;
        events[k] = (pocketrec_event){.id = id, .rated = rated, .rating = rating};
    }

    pocketrec_resolved history;
    pocketrec_item items[10];
    pocketrec_list list = {.items = items, .capacity = 10};
    must(pocketrec_resolve_events(&history, &model, events, count, entries, count), "the history");
    must(pocketrec_recommend(&model, &history, NULL, scratch, info.scratch_bytes, &list), "the query");

    for (size_t k = 0; k < list.len; k++) {
        char id[POCKETREC_TEXT_BYTES];
        float score = items[k].score;
        must(pocketrec_id(&model, items[k].row, id, sizeof id), "an id");
        if (!list.popular) must(pocketrec_prediction(&model, score, &score), id);
        printf("%s %.9g\n", id, score);
    }
    free(scratch);
    free(entries);
    free(events);
    return close(file) != 0;
}
