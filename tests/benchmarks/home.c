// Counts what a home screen costs on the emulated Cortex-M4, beside one list. home.py runs it.
//
// The file `histories` has a line of ids for each owner. The last few are replayed one by one, with a
// home screen after each, so that the state is as full as it is in use.
#include <stdio.h>
#include <string.h>

#include "model.h"
#include "pocketrec.h"

#define HISTORY 50
#define REPLAYED 6
#define STACK_WORDS 1024
#define PAINT 0xA5C35A3Cu
// The board's counter runs at 25 MHz, and an instruction takes 256 ns.
#define TICKS (*(volatile uint32_t *)0x40028018)
#define INSTRUCTIONS(ticks) ((unsigned long)((ticks) * 10ull / 64))
#define OK(call) (failed |= (call) != POCKETREC_OK)

static pocketrec_model model;
static pocketrec_owner owner;
static uint8_t memory[POCKETREC_OWNER_BYTES(HISTORY, MODEL_LONGEST_ID_BYTES)], scratch[MODEL_SCRATCH_BYTES];
static const pocketrec_home home = {.shelves = {SHELVES}};
static uint32_t rows[18];
static pocketrec_page page = {.rows = rows, .capacity = 18};

// One list is asked for in the fastest way that there is: with kept sums.
static pocketrec_history history;
static pocketrec_resolved resolved;
static uint8_t buffer[POCKETREC_HISTORY_BYTES(HISTORY, MODEL_LONGEST_ID_BYTES)];
static pocketrec_entry entries[HISTORY];
static int32_t sums[POCKETREC_SUM_WORDS(256, true)];
static pocketrec_item items[10];
static pocketrec_list list = {.items = items, .capacity = 10};

static bool failed;

__attribute__((noinline)) static void one_list(const char *id) {
    OK(pocketrec_record(&model, &resolved, &history, &(pocketrec_interaction){.id = id}));
    OK(pocketrec_recommend(&model, &resolved, NULL, scratch, sizeof scratch, &list));
}

__attribute__((noinline)) static void home_screen(const char *id) {
    OK(pocketrec_owner_add(&owner, &model, id));
    OK(pocketrec_owner_home(&owner, &model, &home, scratch, sizeof scratch, &page));
}

// Returns the instructions that `work` takes, and sets the bytes of stack.
static unsigned long measure(void (*work)(const char *), const char *id, unsigned *stack) {
    volatile uint32_t *top, *word;
    __asm__ volatile("mov %0, sp" : "=r"(top));
    for (word = top - STACK_WORDS; word < top; word++) *word = PAINT;
    uint32_t start = TICKS;
    work(id);
    uint32_t ticks = TICKS - start;
    for (word = top - STACK_WORDS; *word == PAINT;) word++;
    *stack = 4 * (top - word);
    return INSTRUCTIONS(ticks);
}

int main(void) {
    static char line[HISTORY * (MODEL_LONGEST_ID_BYTES + 1) + 2];
    FILE *input = fopen("histories", "r");
    OK(pocketrec_reopen(&model, &(pocketrec_storage){.bytes = model_data, .size = MODEL_BYTES}, MODEL_STAMP));
    puts("list,home,items,list_ram,home_ram,home_stack");
    while (fgets(line, sizeof line, input)) {
        const char *ids[HISTORY];
        unsigned count = 0, list_stack = 0, home_stack = 0, shown = 0;
        unsigned long listing = 0, showing = 0;
        for (char *id = strtok(line, " \n"); id; id = strtok(NULL, " \n")) ids[count++] = id;
        OK(pocketrec_owner_init(&owner, memory, sizeof memory, HISTORY, MODEL_LONGEST_ID_BYTES));
        OK(pocketrec_history_init(&history, buffer, sizeof buffer, HISTORY));
        OK(pocketrec_resolved_init(&resolved, entries, HISTORY, sums, sizeof sums / sizeof *sums));
        for (unsigned k = 0; k < count; k++) {
            if (k + REPLAYED < count) {
                OK(pocketrec_record(&model, &resolved, &history, &(pocketrec_interaction){.id = ids[k]}));
                OK(pocketrec_owner_add(&owner, &model, ids[k]));
            } else {
                listing = measure(one_list, ids[k], &list_stack);
                showing = measure(home_screen, ids[k], &home_stack);
            }
        }
        for (size_t k = 0; k < page.len; k++) shown += page.shelves[k].len;
        unsigned shared = sizeof model + sizeof scratch;
        unsigned list_ram = sizeof history + sizeof resolved + sizeof buffer + sizeof entries + sizeof items + sizeof list;
        unsigned home_ram = sizeof owner + sizeof memory + sizeof rows + sizeof page;
        printf("%lu,%lu,%u,%u,%u,%u\n", listing, showing, shown, shared + list_ram + list_stack,
               shared + home_ram + home_stack, home_stack);
    }
    return failed;
}
