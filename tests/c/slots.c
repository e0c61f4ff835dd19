// What firmware in C does with its slots. tests/slots loads this, and gives it a flash to ruin.
#include "pocketrec.h"

#define PACKET 333

static _Thread_local pocketrec_reader reader;
static _Thread_local pocketrec_slots slots;
static _Thread_local uint8_t scratch[1024];

// `sizes` are the start, then the bytes in a slot, a sector and a write.
pocketrec_status start(const uint32_t sizes[4], void *chip, const void *mapped,
                       int (*read)(void *, uint32_t, uint8_t *, size_t),
                       int (*write)(void *, uint32_t, const uint8_t *, size_t), int (*erase)(void *, uint32_t)) {
    pocketrec_flash flash = {
        .start = sizes[0], .slot_bytes = sizes[1], .sector_bytes = sizes[2], .write_bytes = sizes[3],
        .erase = erase, .write = write, .bytes = mapped, .read = read, .reader = &reader, .context = chip,
    };
    return pocketrec_slots_init(&slots, &flash);
}

static pocketrec_status send(pocketrec_status status, const uint8_t *file, size_t at, size_t len) {
    for (; !status && at < len; at += PACKET)
        status = pocketrec_slots_write(&slots, file + at, len - at < PACKET ? len - at : PACKET);
    return status ? status : pocketrec_slots_commit(&slots, scratch, sizeof scratch);
}

pocketrec_status install(const uint8_t *file, size_t len) { return send(pocketrec_slots_begin(&slots), file, 0, len); }

pocketrec_status resume(const uint8_t *file, size_t len, uint32_t stamp, uint32_t *offset) {
    pocketrec_status status = pocketrec_slots_resume(&slots, stamp, offset);
    uint32_t address;
    if (!status) status = pocketrec_slots_incoming_address(&slots, &address);
    return send(status, file, *offset, len);
}

pocketrec_status roll_back_to_linked(void) { return pocketrec_slots_roll_back_to_linked(&slots); }

pocketrec_status roll_back(void) { return pocketrec_slots_roll_back(&slots, scratch, sizeof scratch); }

pocketrec_status open_model(uint32_t *address, uint32_t *len) {
    pocketrec_model model;
    pocketrec_info info = {0};
    uint32_t stamp;
    pocketrec_status status = pocketrec_slots_open(&slots, &model);
    if (!status) status = pocketrec_describe(&model, &info);
    if (!status) status = pocketrec_slots_active(&slots, address, &stamp);
    *len = info.file_bytes;
    return status;
}
