// What the rest of the firmware and recommend.c ask of each other.
#ifndef E_READER_H
#define E_READER_H

#include "pocketrec.h"

pocketrec_status sign_in(const pocketrec_flash *flash, uint32_t profile);
pocketrec_status report(pocketrec_interaction event);
pocketrec_status show_home(uint32_t day, bool next_page);

void draw_shelf(const pocketrec_model *model, const pocketrec_shelf *shelf);

#endif
