// All of an e-reader's recommending: a home screen, and a reader's state that survives power cuts.
#include <model.h> // written by `pocketrec export --as c`
#include "e-reader.h"

static pocketrec_model model;
static pocketrec_owner owner;
static pocketrec_store store;
static uint8_t memory[POCKETREC_OWNER_BYTES(50, MODEL_LONGEST_ID_BYTES)], scratch[MODEL_SCRATCH_BYTES];
static uint32_t reader;

pocketrec_status sign_in(const pocketrec_flash *flash, uint32_t profile) {
    pocketrec_storage storage = {.bytes = model_data, .size = MODEL_BYTES};
    pocketrec_status status = pocketrec_reopen(&model, &storage, MODEL_STAMP);
    if (!status) status = pocketrec_owner_init(&owner, memory, sizeof memory, 50, MODEL_LONGEST_ID_BYTES);
    if (!status) status = pocketrec_store_init(&store, flash, 4);
    if (!status) status = pocketrec_store_load(&store, reader = profile, &owner);
    return status == POCKETREC_NOT_FOUND ? POCKETREC_OK : status; // a new reader
}

pocketrec_status report(pocketrec_interaction event) {
    pocketrec_status status = pocketrec_owner_record(&owner, &model, &event);
    return status ? status : pocketrec_store_save(&store, reader, &owner);
}

pocketrec_status show_home(uint32_t day, bool next_page) {
    pocketrec_home home = {
        .shelves = {POCKETREC_SHELF_SERIES, POCKETREC_SHELF_FOR_YOU, POCKETREC_SHELF_BECAUSE, POCKETREC_SHELF_NEW},
        .per_shelf = 4,
        .day = day,
    };
    uint32_t rows[4 * 4];
    pocketrec_page page = {.rows = rows, .capacity = 4 * 4};
    pocketrec_status status = next_page ? pocketrec_owner_next_page(&owner, &model, &home, scratch, sizeof scratch, &page)
                                        : pocketrec_owner_home(&owner, &model, &home, scratch, sizeof scratch, &page);
    for (size_t k = 0; k < page.len; k++) draw_shelf(&model, &page.shelves[k]);
    return status ? status : pocketrec_store_save(&store, reader, &owner);
}
