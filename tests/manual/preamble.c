// What the pages' C takes for granted: an open model, and a device around it.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model.h"
#include "pocketrec.h"

static pocketrec_status checked(const char *function, pocketrec_status status) {
    if (status >= 0) return status;
    fprintf(stderr, "%s: %s\n", function, pocketrec_status_name(status));
    exit(1);
}

#include "checked.h"

// A NOR flash of 1 MB.
static _Alignas(4) uint8_t chip[1 << 20];
static const void *const mapped_slots = chip + 0x70000;

static int erase_sector(void *context, uint32_t at) {
    memset(chip + at, 0xff, 4096);
    return 0;
}

static int write_bytes(void *context, uint32_t at, const uint8_t *bytes, size_t len) {
    for (size_t k = 0; k < len; k++) chip[at + k] &= bytes[k];
    return 0;
}

static void feed_watchdog(void *context) {}

// Delivers the model in packets.
static uint8_t packet[200];
static size_t len, received;

static size_t receive(uint8_t *out) {
    size_t count = MODEL_BYTES - received < sizeof packet ? MODEL_BYTES - received : sizeof packet;
    memcpy(out, model_data + received, count);
    received += count;
    return count;
}

static pocketrec_model model;
static pocketrec_info info;
static uint8_t scratch[MODEL_SCRATCH_BYTES];
static const uint32_t promoted_row = 3, sold_out_row = 4;

// The page's functions

int main(void) {
    memset(chip, 0xff, sizeof chip);
    pocketrec_open(&model, &(pocketrec_storage){.bytes = model_data, .size = MODEL_BYTES});
    pocketrec_describe(&model, &info);
// The page's statements
}
