// What the rest of the firmware and recommend.c ask of each other.
#ifndef KIOSK_H
#define KIOSK_H

#include "pocketrec.h"

pocketrec_status open_kiosk(void);
pocketrec_status next_customer(void);
pocketrec_status add_to_basket(const char *id);
pocketrec_status takings(pocketrec_counts *counts);

bool is_in_stock(void *model, uint32_t row);
void draw_shelf(const pocketrec_model *model, const pocketrec_shelf *shelf);

#endif
