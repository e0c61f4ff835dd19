// All of a kiosk's recommending: what goes with this basket, among the things that are in stock.
#include <model.h> // written by `pocketrec export --as c`
#include "kiosk.h"

static pocketrec_model model;
static pocketrec_owner customer;
static uint8_t memory[POCKETREC_OWNER_BYTES(20, MODEL_LONGEST_ID_BYTES)], scratch[MODEL_SCRATCH_BYTES];

pocketrec_status open_kiosk(void) {
    pocketrec_storage storage = {.bytes = model_data, .size = MODEL_BYTES};
    pocketrec_status status = pocketrec_reopen(&model, &storage, MODEL_STAMP);
    return status ? status : pocketrec_owner_init(&customer, memory, sizeof memory, 20, MODEL_LONGEST_ID_BYTES);
}

static pocketrec_status suggest(uint8_t shelf) {
    pocketrec_query query = {.filter = POCKETREC_ALLOW_IF, .accepts = is_in_stock, .context = &model};
    pocketrec_home home = {.shelves = {shelf}, .per_shelf = 3, .query = &query};
    uint32_t rows[3];
    pocketrec_page page = {.rows = rows, .capacity = 3};
    pocketrec_status status = pocketrec_owner_home(&customer, &model, &home, scratch, sizeof scratch, &page);
    if (page.len) draw_shelf(&model, &page.shelves[0]);
    return status;
}

// An empty basket gets the popular items.
pocketrec_status next_customer(void) {
    pocketrec_status status = pocketrec_owner_clear_history(&customer);
    return status ? status : suggest(POCKETREC_SHELF_FOR_YOU);
}

pocketrec_status add_to_basket(const char *id) {
    pocketrec_status status = pocketrec_owner_record(&customer, &model, &(pocketrec_interaction){.id = id, .same_step = true});
    return status ? status : suggest(POCKETREC_SHELF_BASKET);
}

pocketrec_status takings(pocketrec_counts *counts) {
    return pocketrec_owner_counts(&customer, POCKETREC_SHELF_BASKET, counts);
}
