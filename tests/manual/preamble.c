// What the pages' C takes for granted: an open model, and a device around it.
#define _DEFAULT_SOURCE
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "model.h"
#include "pocketrec.h"

static pocketrec_status checked(const char *function, pocketrec_status status) {
    if (status >= 0) return status;
    fprintf(stderr, "%s: %s\n", function, pocketrec_status_name(status));
    exit(1);
}

#include "checked.h"

// A NOR flash of 1 MB with the model at its start, mapped where an STM32 has its own.
static uint8_t *const memory = (uint8_t *)0x08000000;
static const size_t slot_bytes = 1 << 18;
static int chip;

static int read_flash(void *context, uint32_t at, uint8_t *out, size_t len) {
    memcpy(out, memory + at, len);
    return 0;
}

static int erase_sector(void *context, uint32_t at) {
    memset(memory + at, 0xff, 4096);
    return 0;
}

static int write_bytes(void *context, uint32_t at, const uint8_t *bytes, size_t len) {
    for (size_t k = 0; k < len; k++) memory[at + k] &= bytes[k];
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
    int anonymous = MAP_PRIVATE | MAP_ANONYMOUS;
    if (mmap(memory, 1 << 20, PROT_READ | PROT_WRITE, anonymous, -1, 0) != memory) abort();
    memcpy(memset(memory, 0xff, 1 << 20), model_data, MODEL_BYTES);
    pocketrec_open(&model, &(pocketrec_storage){.bytes = model_data, .size = MODEL_BYTES});
    pocketrec_describe(&model, &info);
// The page's statements
}
