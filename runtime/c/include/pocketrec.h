// The pocketrec runtime. docs/integration.md is the guide.
// Generated from runtime/c/src by runtime/c/tests/header.rs; do not edit.
//
// Rules for every function:
// - It returns a pocketrec_status, which is negative for an error.
// - Null and misaligned pointers are refused, but an array of length 0 may be null. Any other
//   pointer must reach as far as its stated length, and what a call writes must not overlap its
//   other arguments. Text is UTF-8 and ends with a zero.
// - A struct with `private_` fields is a handle. The caller owns its memory, and nothing needs
//   freeing. A handle works only where it was set up: a copy gives POCKETREC_BAD_HANDLE.
//   A handle or a pocketrec_query needs only 4-byte alignment, so any malloc will do.
// - Memory given to a function that sets up a handle stays lent for as long as the handle is used.
// - There is no global state and no lock. Threads may share a mapped model, and nothing else.

#ifndef POCKETREC_H
#define POCKETREC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The library that uses Helium refers to this, so it links only with code that is compiled for Helium,
// whose start-up turns the coprocessor on. docs/c-kit.md says what an RTOS must save.
#if defined __ARM_FEATURE_MVE && defined __GNUC__
extern const char pocketrec_helium_needs_firmware_built_for_helium;
__attribute__((weak, used)) const char pocketrec_helium_needs_firmware_built_for_helium = 1;
#endif

// The `features` that `pocketrec inspect` prints, to join with |.
#define POCKETREC_FEATURE_FOUR_BIT 1
#define POCKETREC_FEATURE_LINKS 2
#define POCKETREC_FEATURE_RIDGE 4
#define POCKETREC_FEATURE_TOWERS 8
#define POCKETREC_FEATURE_SEQUENCE 16
#define POCKETREC_FEATURE_INDEX 32
#define POCKETREC_FEATURE_BOOSTS 64

// The scratch for any model that uses at most these `features`, and for which `pocketrec inspect`
// prints a `scratch_width` of at most `width`. The catalogue's size plays no part.
#define POCKETREC_SCRATCH_BYTES(width, features) \
    (4 * POCKETREC_WORDS_(POCKETREC_MAX_(32L, ((width) + 15) / 16 * 16), features) + 3)
#define POCKETREC_WORDS_(w, f) \
    (POCKETREC_MAX_(w, POCKETREC_IF_(f, INDEX, 192 + POCKETREC_MAX_(32, POCKETREC_IF_(f, TOWERS, w)))) + w / 2 + \
     POCKETREC_MAX_(POCKETREC_IF_(f, LINKS, 132), POCKETREC_IF_(f, SEQUENCE, w / 2)) + \
     POCKETREC_IF_(f, RIDGE, w * (w + 7) / 2) + POCKETREC_IF_(f, TOWERS, 2 * w))
#define POCKETREC_IF_(features, name, words) ((features) & POCKETREC_FEATURE_##name ? (words) : 0)
#define POCKETREC_MAX_(a, b) ((a) > (b) ? (a) : (b))

// The length of the shortest slot that holds a model of `model_bytes`.
#define POCKETREC_SLOT_BYTES(model_bytes, sector_bytes) \
    (((model_bytes) + ((sector_bytes) > 8192 ? 256 : (sector_bytes)) + (sector_bytes) - 1) / (sector_bytes) * (sector_bytes))

// The buffer that a pocketrec_history needs for `entries` ids of up to `id_bytes` each.
#define POCKETREC_HISTORY_BYTES(entries, id_bytes) ((entries) * ((id_bytes) + ((id_bytes) < 128 ? 9 : 10)))

// The most that pocketrec_history_save writes for such a history, without its record of evicted items.
#define POCKETREC_RECORD_BYTES(entries, id_bytes) (POCKETREC_HISTORY_BYTES(entries, id_bytes) + 19)

// The bytes with which a record of `items` evicted items has an error rate of 1%.
#define POCKETREC_SEEN_BYTES(items) ((items) * 21 / 16 + 16)

// The `sums` of a pocketrec_resolved for any model whose encoder is at most `width` wide.
// `order_aware` says whether the model may be of the kind `sequence`.
#define POCKETREC_SUM_WORDS(width, order_aware) (1 + ((order_aware) ? 5 : 1) * (((width) + 15) / 16 * 16 + 3))

// The memory of a pocketrec_owner whose history has `history` ids of up to `id_bytes` each, and the
// most that pocketrec_owner_save writes for it.
#define POCKETREC_OWNER_BYTES(history, id_bytes) POCKETREC_OWNER_BYTES_WITH(history, id_bytes, 2 * (history), 60, 0)
#define POCKETREC_OWNER_SAVED_BYTES(history, id_bytes) POCKETREC_OWNER_SAVED_BYTES_WITH(history, id_bytes, 2 * (history), 60)

// The same from the fields of a pocketrec_owner_size.
#define POCKETREC_OWNER_BYTES_WITH(history, id_bytes, evicted, shown, sum_words) \
    (POCKETREC_OWNER_SAVED_BYTES_WITH(history, id_bytes, evicted, shown) + 16 * (history) + 4 * (sum_words) + \
     (shown) / 2 * 15 + (id_bytes) - 73)
#define POCKETREC_OWNER_SAVED_BYTES_WITH(history, id_bytes, evicted, shown) \
    (92 + 8 * (shown) + POCKETREC_HISTORY_BYTES(history, id_bytes) + POCKETREC_SEEN_BYTES(evicted))

// A query's `filter`: every row.
#define POCKETREC_ALLOW_ALL 0

// A query's `filter`: row r when bit r % 32 of `array[r / 32]` is set, and none past its end.
#define POCKETREC_ALLOW_MASK 1

// A query's `filter`: the rows in `array`, which must be in rising order without repeats.
#define POCKETREC_ALLOW_ROWS 2

// A query's `filter`: the rows that `accepts` returns true for.
#define POCKETREC_ALLOW_IF 3

// Holds any id, title, tag, name or label, with its zero.
#define POCKETREC_TEXT_BYTES 256

// A shelf: the best items for the whole history, or the popular ones for a new owner.
#define POCKETREC_SHELF_FOR_YOU 1

// A shelf: items like one that the owner lately had and liked.
#define POCKETREC_SHELF_BECAUSE 2

// A shelf: the next unread volume of each series that the owner is reading, the latest first.
#define POCKETREC_SHELF_SERIES 3

// A shelf: items of the history that the owner is likely to want again.
#define POCKETREC_SHELF_AGAIN 4

// A shelf: the items that are new in the catalogue and suit the owner best.
#define POCKETREC_SHELF_NEW 5

// A shelf: what goes with the items of the history's newest step, such as a kiosk's basket.
#define POCKETREC_SHELF_BASKET 6

// How many kinds of shelf there are.
#define POCKETREC_SHELVES 6

// What a function did. Errors are negative, and the numbers never change.
enum pocketrec_status
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // Done.
  POCKETREC_OK = 0,
  // Work in slices has more to do: call again.
  POCKETREC_AGAIN = 1,
  // There is no such item, tag, user, title, reason or profile.
  POCKETREC_NOT_FOUND = 2,
  // A pointer is null.
  POCKETREC_NULL_POINTER = -1,
  // A pointer is not aligned for its type.
  POCKETREC_MISALIGNED = -2,
  // An array would run past the end of memory.
  POCKETREC_BAD_LENGTH = -3,
  // A handle was not set up, was copied or moved, or has finished its work.
  POCKETREC_BAD_HANDLE = -4,
  // The fields of a query or of a storage contradict each other.
  POCKETREC_CONFLICT = -5,
  // Text is not UTF-8.
  POCKETREC_NOT_UTF8 = -6,
  // The bytes are erased flash, or another kind of file.
  POCKETREC_WRONG_MAGIC = -10,
  // The file's format is one that this release does not read.
  POCKETREC_WRONG_VERSION = -11,
  // The bytes end early.
  POCKETREC_TRUNCATED = -12,
  // The bytes changed after they were written.
  POCKETREC_DAMAGED = -13,
  // The checksum holds, but the contents are impossible.
  POCKETREC_MALFORMED = -14,
  // This needs a Cargo feature that the library was built without.
  POCKETREC_MISSING_FEATURE = -15,
  // A function that reads, writes or erases the storage failed.
  POCKETREC_STORAGE_FAILED = -20,
  // The scratch is shorter than the model's `scratch_bytes`.
  POCKETREC_SCRATCH_TOO_SMALL = -21,
  // A buffer cannot hold a text or a history.
  POCKETREC_BUFFER_TOO_SMALL = -22,
  // The history has more entries than there is room for.
  POCKETREC_HISTORY_TOO_LONG = -23,
  // The history was resolved against another model: resolve it again.
  POCKETREC_STALE_HISTORY = -24,
  // The stamp belongs to another file: open this one instead of reopening it.
  POCKETREC_STALE_STAMP = -25,
  // A rating is not a number on the model's scale.
  POCKETREC_BAD_RATING = -26,
  // An id is empty or longer than 255 bytes.
  POCKETREC_BAD_ID_LENGTH = -27,
  // A row, tag or position is past the last.
  POCKETREC_OUT_OF_RANGE = -28,
  // Candidates or boosts are not in rising order without repeats.
  POCKETREC_UNSORTED_ROWS = -29,
  // This build does not give the answers that are stored in the file.
  POCKETREC_SELF_TEST_FAILED = -30,
  // A query has a mask, rows, tags or boosts, and its `made_for` is not this model's stamp.
  POCKETREC_STALE_FILTER = -31,
  // A query's novelty is negative or not finite, or a boost is NaN or +INFINITY.
  POCKETREC_BAD_AMOUNT = -32,
  // A query has `most_per_group`, and the model has no groups.
  POCKETREC_NO_GROUPS = -33,
  // A home screen names a shelf twice, or one that does not exist.
  POCKETREC_BAD_SHELF = -34,
  // A page has more items than half of those that the owner's state remembers as shown.
  POCKETREC_PAGE_TOO_LONG = -35,
  // The slots are not whole sectors with room for what they hold, or the flash's sizes do not suit them.
  POCKETREC_BAD_GEOMETRY = -50,
  // The file is longer than a slot's room.
  POCKETREC_MODEL_TOO_LONG = -51,
  // The slots have no model to open, or to roll back to.
  POCKETREC_NO_MODEL = -52,
  // No update was begun, or an error ended it.
  POCKETREC_NO_UPDATE = -53,
  // The flash reported success but did not keep a change. It may be worn out.
  POCKETREC_NOT_KEPT = -54,
  // The owner's state could grow past a slot of the store.
  POCKETREC_SLOT_TOO_SMALL = -55,
  // Every slot of the store but the spare one has a profile.
  POCKETREC_STORE_FULL = -56,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum pocketrec_status pocketrec_status;
#else
typedef int32_t pocketrec_status;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// An open model. The weights stay where they are.
typedef struct {
  uint32_t private_words[82];
  size_t private_pointers[6];
} pocketrec_model;

// A history in one model's terms. It serves any number of queries.
typedef struct {
  uint32_t private_words[20];
  size_t private_pointers[7];
} pocketrec_resolved;

// A change to one item's place in a list.
typedef struct {
  // The item's row.
  uint32_t row;
  // In steps: 1 lifts an item from about the 100th place to the 10th, and -1 sinks it as far.
  // -INFINITY bans it.
  float amount;
  // How many times it was shown and ignored. Each takes a quarter of a step off.
  uint32_t times_ignored;
} pocketrec_boost;

// Boosts in the caller's array. Set `items` and `capacity`, and start `len` at 0 for each new model.
typedef struct {
  // In rising order of row, without repeats.
  pocketrec_boost *items;
  // How many there is room for.
  size_t capacity;
  // How many there are.
  size_t len;
} pocketrec_boosts;

// A bounded history of ids, which outlives any one model. It holds each item once, with any
// rating, how often it was had and how many steps ago. When it is full the oldest entry is evicted.
typedef struct {
  uint32_t private_words[6];
  size_t private_pointers[7];
} pocketrec_history;

// Which items a list may hold. All zeros, like a null query, allows everything but the history.
typedef struct {
  // An item must have all of these tags: a union of bits from pocketrec_find_tag.
  uint64_t all_tags;
  // It must have at least one of these, unless there are none.
  uint64_t any_tags;
  // It must have none of these.
  uint64_t no_tags;
  // One of the POCKETREC_ALLOW constants. Fields that it does not use must be zero.
  uint32_t filter;
  // A mask or rows. An empty one allows nothing.
  const uint32_t *array;
  // The numbers in `array`.
  size_t array_len;
  // Asked only about rows that might be listed. It may look up their ids and titles.
  bool (*accepts)(void *context, uint32_t row);
  // Passed to `accepts`.
  void *context;
  // Whether items in the history may be listed again, as groceries should be.
  bool repeats;
  // Scores every item, even if the model has an index.
  bool full_scan;
  // The stamp of the model whose rows and tag bits this query holds. A mask, rows, tags and
  // boosts each need it. Keep it with them from when they are made.
  uint32_t made_for;
  // Favours less popular items: at 1, an item that is ten times as popular as another must score
  // a step more to come first. 0.3 to 1 is usual.
  float novelty;
  // The most items from any one of the model's groups, such as a series; 0 for no limit.
  uint32_t most_per_group;
  // Boosts, bans and items that were ignored, or null.
  const pocketrec_boosts *boosts;
  // A history whose evicted items are left out too, or null: see pocketrec_history_init_with_seen.
  const pocketrec_history *seen;
} pocketrec_query;

// An item and its score.
typedef struct {
  // Its row in the model that scored it.
  uint32_t row;
  // Higher is better.
  float score;
} pocketrec_item;

// A list. The caller sets `items` and `capacity`, and a query sets the rest.
typedef struct {
  // Best first, and of equal scores the lower row first.
  pocketrec_item *items;
  // How many items are wanted.
  size_t capacity;
  // How many there are: fewer when too few are allowed, and 0 after an error.
  size_t len;
  // The model had nothing to go on, so these are the popular items, scored by popularity.
  bool popular;
} pocketrec_list;

// A query, under way.
typedef struct {
  uint32_t private_words[170];
  size_t private_pointers[44];
} pocketrec_scan;

// What a model says of itself.
typedef struct {
  // Names this file. Store it for pocketrec_reopen.
  uint32_t stamp;
  // The file's length.
  uint32_t file_bytes;
  // The scratch that any query needs. It may start at any address.
  uint32_t scratch_bytes;
  // Items are numbered by row, from 0. Rows belong to one file, so store ids, never rows.
  uint32_t items;
  // 0 unless the model was trained with --keep-users.
  uint32_t users;
  // How many tags the file has.
  uint32_t tags;
  // The lowest rating that a history may hold, if `has_rating_scale`.
  float min_rating;
  // The highest.
  float max_rating;
  // Without a scale, every entry of a history counts as a like.
  bool has_rating_scale;
  // Whether predictions are ratings on that scale.
  bool predicts_ratings;
  // Whether a query can have `most_per_group`.
  bool has_groups;
} pocketrec_info;

// What the owner did with one item. With only `id` set, they had it once, in a new step.
typedef struct {
  // Its id, exactly as in the training log.
  const char *id;
  // On the training log's scale.
  float rating;
  // How many times it was had, such as a number of plays. 0 means once, unless `rated` or
  // `not_interested` is set: then it is only an opinion.
  uint16_t count;
  // Whether `rating` is set.
  bool rated;
  // Whether the owner asked not to be offered it. No step passes.
  bool not_interested;
  // Whether it happened together with the interaction before, as in one basket.
  bool same_step;
} pocketrec_interaction;

// What a device knows of one owner: the history, what was shown, and what was taken. It is keyed
// by id. Give each call the model in use, and it follows an update by itself.
typedef struct {
  uint32_t private_words[42];
  size_t private_pointers[22];
} pocketrec_owner;

// The home screen that is wanted. All zeros, like a null pointer, asks for six items on each of
// series, for you, because, again and new.
typedef struct {
  // POCKETREC_SHELF constants in the order to show them, and then zeros.
  uint8_t shelves[POCKETREC_SHELVES];
  // The most items on each; 0 for 6.
  uint16_t per_shelf;
  // Any number that changes once a day, or 0 without a clock. With it, all of a day's visits count
  // as one showing, so the screen holds still until the owner does something.
  uint32_t day;
  // Filters and shaping for every shelf, or null. A limit on groups holds across the whole page.
  const pocketrec_query *query;
} pocketrec_home;

// One shelf of a page.
typedef struct {
  // The rows of its items, best first. They lie in the page's `rows`.
  const uint32_t *rows;
  // For POCKETREC_SHELF_BECAUSE, the row of the item that the owner had.
  uint32_t because;
  // How many items it has: at least one.
  uint16_t len;
  // One of the POCKETREC_SHELF constants.
  uint8_t kind;
  // For POCKETREC_SHELF_FOR_YOU: there was nothing to go on, so these are the popular items.
  bool popular;
} pocketrec_shelf;

// A page. The caller sets `rows` and `capacity`, and a call sets the rest.
typedef struct {
  // A place for each item that is asked for.
  uint32_t *rows;
  // How many places there are.
  size_t capacity;
  // How many shelves have something to show; 0 after an error.
  size_t len;
  // Those shelves, in the order that was asked for.
  pocketrec_shelf shelves[POCKETREC_SHELVES];
} pocketrec_page;

// How many items a kind of shelf has shown, and how many of those the owner then had.
typedef struct {
  // An item counts once for each day on which it is shown, or without a clock for each visit.
  uint32_t shown;
  // The items that were had while they were last on this shelf, or a day or visit later.
  uint32_t taken;
} pocketrec_counts;

// The buffer for reads through a callback. Models that one thread uses may share it.
typedef struct {
  uint32_t private_words[138];
  size_t private_pointers[4];
} pocketrec_reader;

// Where a model is. Set `size` and either `bytes`, or `read` and `reader`; zero the rest.
// The model's bytes must not change while it is in use.
typedef struct {
  // A model in memory or in mapped flash. It is fastest on a 4-byte boundary.
  const void *bytes;
  // The bytes that can be read, which may run past the model's end.
  size_t size;
  // Copies `len` bytes to `out` from `offset` bytes into the model, and returns 0 if it did.
  // `offset`, `len` and `out` are multiples of 4, and `len` is at most 260.
  // It must not call pocketrec.
  int (*read)(void *context, uint32_t offset, uint8_t *out, size_t len);
  // Passed to `read`.
  void *context;
  // The buffer that `read` fills.
  pocketrec_reader *reader;
} pocketrec_storage;

// The check of a file, under way.
typedef struct {
  uint32_t private_words[90];
  size_t private_pointers[8];
} pocketrec_check;

// A self-test, under way.
typedef struct {
  uint32_t private_words[210];
  size_t private_pointers[24];
} pocketrec_test;

// How much a pocketrec_owner holds.
typedef struct {
  // The items in the history.
  size_t history;
  // The longest id.
  size_t id_bytes;
  // The items that have left the history and are still kept out of lists; usually 2 * `history`.
  size_t evicted;
  // The items that are remembered as shown; usually 60. One page holds half as many at most, and
  // the pages of one visit this many at most.
  size_t shown;
  // The encoder's sums that are kept between queries; usually 0. See POCKETREC_SUM_WORDS.
  size_t sum_words;
} pocketrec_owner_size;

// Room for one entry of a pocketrec_resolved.
typedef struct {
  uint32_t room[4];
} pocketrec_entry;

// One item that the owner had once, in a step of its own.
typedef struct {
  // Its id, exactly as in the training log.
  const char *id;
  // Whether `rating` is set.
  bool rated;
  // On the training log's scale.
  float rating;
} pocketrec_event;

// Two slots for a model, and any update that is under way.
typedef struct {
  uint32_t private_words[86];
  size_t private_pointers[8];
} pocketrec_slots;

// A NOR flash and the place of some slots in it: two for models, or those of a pocketrec_store.
// Set `bytes`, or `read` and `reader`, or all three. A store needs no `reader`.
// The functions return 0 when they have finished and succeeded, and must not call pocketrec.
typedef struct {
  // The first slot's address, as the functions below count. The others follow it.
  uint32_t start;
  // The length of each slot, in whole sectors. For models, see POCKETREC_SLOT_BYTES.
  uint32_t slot_bytes;
  // The bytes in one erase.
  uint32_t sector_bytes;
  // The fewest bytes in one write. It must divide 256.
  uint32_t write_bytes;
  // Erases the sector that starts at `address`.
  int (*erase)(void *context, uint32_t address);
  // Writes up to 256 erased bytes. `address` and `len` are multiples of `write_bytes`, and
  // `bytes` is on a 4-byte boundary.
  int (*write)(void *context, uint32_t address, const uint8_t *bytes, size_t len);
  // Where `start` appears in memory, if the flash is mapped. Models are then scored in place.
  const void *bytes;
  // Reads as in pocketrec_storage, but from an address. With `bytes` too, it reads only to find
  // and check models, which is where a flash with ECC can fail.
  int (*read)(void *context, uint32_t address, uint8_t *out, size_t len);
  // The buffer that `read` fills.
  pocketrec_reader *reader;
  // If set, runs after each step of a model's check and self-test, such as to feed a watchdog.
  void (*between_steps)(void *context);
  // Passed to each function.
  void *context;
} pocketrec_flash;

// The states of several owners in NOR flash. Wear is levelled, and a power cut loses only the save
// that was under way.
typedef struct {
  uint32_t private_words[11];
  size_t private_pointers[8];
} pocketrec_store;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Fills `list` with the best items for a history. `query` may be null.
pocketrec_status pocketrec_recommend(const pocketrec_model *model,
                                     pocketrec_resolved *resolved,
                                     const pocketrec_query *query,
                                     uint8_t *scratch,
                                     size_t scratch_bytes,
                                     pocketrec_list *list);

// Fills `list` with the items most like `row`, scored up to 1. `query` may be null.
pocketrec_status pocketrec_similar(const pocketrec_model *model,
                                   uint32_t row,
                                   const pocketrec_query *query,
                                   uint8_t *scratch,
                                   size_t scratch_bytes,
                                   pocketrec_list *list);

// Fills `list` with items to ask a new owner about: well known, and each unlike those before it.
// The scores only give the order. `query` may be null.
pocketrec_status pocketrec_starters(const pocketrec_model *model,
                                    const pocketrec_query *query,
                                    uint8_t *scratch,
                                    size_t scratch_bytes,
                                    pocketrec_list *list);

// Starts pocketrec_recommend in slices. Until the scan ends or is abandoned, leave alone
// `resolved`, the scratch, the list, and what the query points to. The model stays free for other calls.
pocketrec_status pocketrec_recommend_start(pocketrec_scan *scan,
                                           const pocketrec_model *model,
                                           pocketrec_resolved *resolved,
                                           const pocketrec_query *query,
                                           uint8_t *scratch,
                                           size_t scratch_bytes,
                                           pocketrec_list *list);

// Starts pocketrec_similar in slices, on the same terms.
pocketrec_status pocketrec_similar_start(pocketrec_scan *scan,
                                         const pocketrec_model *model,
                                         uint32_t row,
                                         const pocketrec_query *query,
                                         uint8_t *scratch,
                                         size_t scratch_bytes,
                                         pocketrec_list *list);

// Does up to `steps` steps, and returns POCKETREC_AGAIN until the list is ready.
pocketrec_status pocketrec_scan_run(pocketrec_scan *scan, uint32_t steps);

// Predicts each of `rows`, which must be in rising order, and lists them best first. A prediction
// is a rating if the model `predicts_ratings`, and otherwise the score.
pocketrec_status pocketrec_predict(const pocketrec_model *model,
                                   pocketrec_resolved *resolved,
                                   const uint32_t *rows,
                                   size_t row_count,
                                   uint8_t *scratch,
                                   size_t scratch_bytes,
                                   pocketrec_list *list);

// The prediction that a score from pocketrec_recommend stands for, unless the list is `popular`.
pocketrec_status pocketrec_prediction(const pocketrec_model *model, float score, float *prediction);

// "Because you liked this": the liked item that by itself raises `row`'s score most, with that
// rise as its score. POCKETREC_NOT_FOUND if none raises it.
pocketrec_status pocketrec_because(const pocketrec_model *model,
                                   const pocketrec_resolved *resolved,
                                   uint32_t row,
                                   uint8_t *scratch,
                                   size_t scratch_bytes,
                                   pocketrec_item *reason);

// Sets an item's `amount`.
pocketrec_status pocketrec_boosts_set(pocketrec_boosts *boosts, uint32_t row, float amount);

// Notes that an item was shown and not taken up.
pocketrec_status pocketrec_boosts_ignored(pocketrec_boosts *boosts, uint32_t row);

// Halves every `times_ignored`, so that items get another chance. This happens by itself when the
// array is full.
pocketrec_status pocketrec_boosts_forgive(pocketrec_boosts *boosts);

// Fills in `info`.
pocketrec_status pocketrec_describe(const pocketrec_model *model, pocketrec_info *info);

// Copies out the kind of model, such as "cdae".
pocketrec_status pocketrec_name(const pocketrec_model *model, char *out, size_t size);

// Copies out the version label given to `pocketrec train --label`.
pocketrec_status pocketrec_label(const pocketrec_model *model, char *out, size_t size);

// The row of the item with exactly this id, or POCKETREC_NOT_FOUND.
pocketrec_status pocketrec_find(const pocketrec_model *model, const char *id, uint32_t *row);

// Copies out a row's id. An id is never cut short: unless this succeeds, `out` is left empty.
pocketrec_status pocketrec_id(const pocketrec_model *model, uint32_t row, char *out, size_t size);

// Copies out a row's title, or returns POCKETREC_NOT_FOUND. One that is too long for `out` is cut
// at the end of a character.
pocketrec_status pocketrec_title(const pocketrec_model *model,
                                 uint32_t row,
                                 char *out,
                                 size_t size);

// The bit that stands for a tag in a pocketrec_query, or POCKETREC_NOT_FOUND. Letter case does
// not matter.
pocketrec_status pocketrec_find_tag(const pocketrec_model *model, const char *name, uint64_t *bit);

// Copies out the name of the tag whose bit is 1 << `index`.
pocketrec_status pocketrec_tag_name(const pocketrec_model *model,
                                    uint32_t index,
                                    char *out,
                                    size_t size);

// A row's tags: bit `index` is set if it has the tag that pocketrec_tag_name calls `index`.
pocketrec_status pocketrec_tags(const pocketrec_model *model, uint32_t row, uint64_t *tags);

// A number that rises with how many people had the item; 0 if nothing was learned about it.
pocketrec_status pocketrec_popularity(const pocketrec_model *model,
                                      uint32_t row,
                                      uint16_t *popularity);

// The item's mean rating in the training log, or POCKETREC_NOT_FOUND unless `predicts_ratings`.
pocketrec_status pocketrec_mean_rating(const pocketrec_model *model, uint32_t row, float *rating);

// Sets up an empty history of at most `capacity` entries. See POCKETREC_HISTORY_BYTES.
pocketrec_status pocketrec_history_init(pocketrec_history *history,
                                        uint8_t *buffer,
                                        size_t buffer_bytes,
                                        size_t capacity);

// Like pocketrec_history_init, with the last `seen_bytes` of the buffer set aside for a compact
// record of the items that are evicted. See POCKETREC_SEEN_BYTES and a query's `seen`.
pocketrec_status pocketrec_history_init_with_seen(pocketrec_history *history,
                                                  uint8_t *buffer,
                                                  size_t buffer_bytes,
                                                  size_t capacity,
                                                  size_t seen_bytes);

// The share of the items that the owner never had which the record of evicted items leaves out
// by mistake. It is 1 in 16 at most.
pocketrec_status pocketrec_history_seen_error_rate(const pocketrec_history *history, float *rate);

// Makes an item the newest entry. Its count adds to any that the item has, and a rating replaces
// the one before.
pocketrec_status pocketrec_history_record(pocketrec_history *history,
                                          const pocketrec_interaction *interaction);

// Keeps `id` out of every list, and lowers the items most like it, on any model. This lasts until
// the owner has the item or rates it.
pocketrec_status pocketrec_history_not_interested(pocketrec_history *history, const char *id);

// The owner had `id`, in a new step. A rating that it already has stays.
pocketrec_status pocketrec_history_add(pocketrec_history *history, const char *id);

// Makes `id` the newest entry, with this rating on the training log's scale.
pocketrec_status pocketrec_history_rate(pocketrec_history *history, const char *id, float rating);

// Forgets `id` and wipes its bytes, or returns POCKETREC_NOT_FOUND.
pocketrec_status pocketrec_history_remove(pocketrec_history *history, const char *id);

// Forgets everything and wipes the buffer. Saved records are the caller's to erase.
pocketrec_status pocketrec_history_erase(pocketrec_history *history);

// How many entries it holds.
pocketrec_status pocketrec_history_len(const pocketrec_history *history, size_t *len);

// Copies out the entry at `position`, where 0 is the oldest. `rating` is NaN if it has none.
pocketrec_status pocketrec_history_get(const pocketrec_history *history,
                                       size_t position,
                                       char *id,
                                       size_t id_size,
                                       float *rating);

// Like pocketrec_history_get, with all that is held of the entry. Its `id` then points to `id`.
pocketrec_status pocketrec_history_get_interaction(const pocketrec_history *history,
                                                   size_t position,
                                                   char *id,
                                                   size_t id_size,
                                                   pocketrec_interaction *interaction);

// Writes a checksummed record to `out`, and its length to `written`. See POCKETREC_RECORD_BYTES.
pocketrec_status pocketrec_history_save(const pocketrec_history *history,
                                        uint8_t *out,
                                        size_t size,
                                        size_t *written);

// Replaces the entries with a saved record's; bytes after the record are ignored. On an error the
// history stays as it was.
pocketrec_status pocketrec_history_restore(pocketrec_history *history,
                                           const uint8_t *record,
                                           size_t size);

// Begins a visit to the home screen, and gives its first page. `home` may be null.
// The items count as shown. Those that are not taken give way after two to four visits or days,
// and can return later. So keep the page to draw it again.
pocketrec_status pocketrec_owner_home(pocketrec_owner *owner,
                                      const pocketrec_model *model,
                                      const pocketrec_home *home,
                                      uint8_t *scratch,
                                      size_t scratch_bytes,
                                      pocketrec_page *page);

// The visit's next page, which repeats nothing from those before it. It has no shelves once nothing
// is left, or the owner's state has no room to remember more.
pocketrec_status pocketrec_owner_next_page(pocketrec_owner *owner,
                                           const pocketrec_model *model,
                                           const pocketrec_home *home,
                                           uint8_t *scratch,
                                           size_t scratch_bytes,
                                           pocketrec_page *page);

// The counts of one of the POCKETREC_SHELF constants. They hold no ids.
pocketrec_status pocketrec_owner_counts(const pocketrec_owner *owner,
                                        uint8_t shelf,
                                        pocketrec_counts *counts);

// Checks every byte of a file and opens it. On an error, `model` stays as it was.
pocketrec_status pocketrec_open(pocketrec_model *model, const pocketrec_storage *storage);

// Opens a file that was checked earlier, given the `stamp` in its pocketrec_info. Damage since the
// check goes unnoticed: it may give a wrong list, but never a crash.
pocketrec_status pocketrec_reopen(pocketrec_model *model,
                                  const pocketrec_storage *storage,
                                  uint32_t stamp);

// Starts pocketrec_open in slices.
pocketrec_status pocketrec_check_start(pocketrec_check *check, const pocketrec_storage *storage);

// Does one step, and returns POCKETREC_AGAIN until the file has passed. Then it opens `model`.
pocketrec_status pocketrec_check_step(pocketrec_check *check, pocketrec_model *model);

// Runs the made-up queries stored in the file, and compares the answers with the trainer's.
pocketrec_status pocketrec_self_test(const pocketrec_model *model,
                                     uint8_t *scratch,
                                     size_t scratch_bytes);

// Starts pocketrec_self_test in slices.
pocketrec_status pocketrec_self_test_start(pocketrec_test *test,
                                           const pocketrec_model *model,
                                           uint8_t *scratch,
                                           size_t scratch_bytes);

// Does one step, and returns POCKETREC_AGAIN until every query has passed.
pocketrec_status pocketrec_self_test_step(pocketrec_test *test);

// Sets up an owner who has done nothing yet, in POCKETREC_OWNER_BYTES(history, id_bytes) of memory
// at any address.
pocketrec_status pocketrec_owner_init(pocketrec_owner *owner,
                                      uint8_t *memory,
                                      size_t memory_bytes,
                                      size_t history,
                                      size_t id_bytes);

// Like pocketrec_owner_init, with every size given. See POCKETREC_OWNER_BYTES_WITH.
pocketrec_status pocketrec_owner_init_with(pocketrec_owner *owner,
                                           uint8_t *memory,
                                           size_t memory_bytes,
                                           const pocketrec_owner_size *size);

// Takes in what the owner did. If a shelf has just shown the item, it counts as taken. A rating
// outside the model's scale is refused, and nothing changes.
pocketrec_status pocketrec_owner_record(pocketrec_owner *owner,
                                        const pocketrec_model *model,
                                        const pocketrec_interaction *interaction);

// The owner had `id`, in a new step.
pocketrec_status pocketrec_owner_add(pocketrec_owner *owner,
                                     const pocketrec_model *model,
                                     const char *id);

// Forgets `id`, or returns POCKETREC_NOT_FOUND. The next pocketrec_store_save wipes it from the
// flash too.
pocketrec_status pocketrec_owner_remove(pocketrec_owner *owner, const char *id);

// Forgets the history and what was shown, and keeps the counts: for a kiosk's next customer. A store
// may hold the old ids for a while yet, which pocketrec_owner_erase prevents.
pocketrec_status pocketrec_owner_clear_history(pocketrec_owner *owner);

// Forgets everything, and wipes the ids from memory.
pocketrec_status pocketrec_owner_erase(pocketrec_owner *owner);

// Copies out the history's entry at `position`, where 0 is the oldest, or returns
// POCKETREC_OUT_OF_RANGE. The interaction's `id` then points to `id`.
pocketrec_status pocketrec_owner_get(const pocketrec_owner *owner,
                                     size_t position,
                                     char *id,
                                     size_t id_size,
                                     pocketrec_interaction *interaction);

// Writes the whole state to `out` with a checksum, and its length to `written`. See
// POCKETREC_OWNER_SAVED_BYTES.
pocketrec_status pocketrec_owner_save(const pocketrec_owner *owner,
                                      uint8_t *out,
                                      size_t size,
                                      size_t *written);

// Replaces the state with a saved one, or with a saved history of any release. Bytes after it are
// ignored. On an error the state stays as it was.
pocketrec_status pocketrec_owner_restore(pocketrec_owner *owner, const uint8_t *saved, size_t size);

// pocketrec_recommend for this owner. The list is no shelf: it does not count as shown.
pocketrec_status pocketrec_owner_recommend(pocketrec_owner *owner,
                                           const pocketrec_model *model,
                                           const pocketrec_query *query,
                                           uint8_t *scratch,
                                           size_t scratch_bytes,
                                           pocketrec_list *list);

// pocketrec_similar, without the items that this owner has had or does not want.
pocketrec_status pocketrec_owner_similar(pocketrec_owner *owner,
                                         const pocketrec_model *model,
                                         uint32_t row,
                                         const pocketrec_query *query,
                                         uint8_t *scratch,
                                         size_t scratch_bytes,
                                         pocketrec_list *list);

// pocketrec_because for this owner.
pocketrec_status pocketrec_owner_because(pocketrec_owner *owner,
                                         const pocketrec_model *model,
                                         uint32_t row,
                                         uint8_t *scratch,
                                         size_t scratch_bytes,
                                         pocketrec_item *reason);

// Sets up room for a history that pocketrec_refresh then fills. `entries` needs as many as the
// stored history holds. With `sums` of POCKETREC_SUM_WORDS, a query adds up only what has changed
// since the last. With fewer, even none, it adds up the whole history and gives the same answer.
pocketrec_status pocketrec_resolved_init(pocketrec_resolved *resolved,
                                         pocketrec_entry *entries,
                                         size_t capacity,
                                         int32_t *sums,
                                         size_t sum_words);

// Makes `resolved` follow `history` under this model. If it does already, this costs nothing.
// Otherwise, as at start-up or after a model update, it looks every id up.
pocketrec_status pocketrec_refresh(const pocketrec_model *model,
                                   pocketrec_resolved *resolved,
                                   const pocketrec_history *history);

// pocketrec_history_record, which also changes `resolved` in place. Queries then give the same
// bits as after resolving afresh. After POCKETREC_STORAGE_FAILED, the history may have the
// interaction, and `resolved` needs pocketrec_refresh.
pocketrec_status pocketrec_record(const pocketrec_model *model,
                                  pocketrec_resolved *resolved,
                                  pocketrec_history *history,
                                  const pocketrec_interaction *interaction);

// pocketrec_history_remove, which also changes `resolved` in place.
pocketrec_status pocketrec_remove(const pocketrec_model *model,
                                  pocketrec_resolved *resolved,
                                  pocketrec_history *history,
                                  const char *id);

// Looks up a stored history, once. Ids that the model lacks are skipped and counted; `entries` needs
// room for the rest.
pocketrec_status pocketrec_resolve(pocketrec_resolved *resolved,
                                   const pocketrec_model *model,
                                   const pocketrec_history *history,
                                   pocketrec_entry *entries,
                                   size_t capacity);

// Like pocketrec_resolve, for a history that the caller keeps: `count` events, oldest first. When
// an id comes again, its counts add up and the rest of its last mention stands.
// Only `entries` stays lent.
pocketrec_status pocketrec_resolve_events(pocketrec_resolved *resolved,
                                          const pocketrec_model *model,
                                          const pocketrec_event *events,
                                          size_t count,
                                          pocketrec_entry *entries,
                                          size_t capacity);

// Like pocketrec_resolve_events, for a history with shared steps, counts or dislikes.
pocketrec_status pocketrec_resolve_interactions(pocketrec_resolved *resolved,
                                                const pocketrec_model *model,
                                                const pocketrec_interaction *interactions,
                                                size_t count,
                                                pocketrec_entry *entries,
                                                size_t capacity);

// How many distinct items of the history the model has, and how many ids it lacks.
pocketrec_status pocketrec_resolved_counts(const pocketrec_resolved *resolved,
                                           size_t *known,
                                           size_t *unknown);

// Says whose history this is, for a model trained with --keep-users. Anyone whom the file lacks
// gets POCKETREC_NOT_FOUND, and is served as a stranger.
pocketrec_status pocketrec_identify(const pocketrec_model *model,
                                    pocketrec_resolved *resolved,
                                    const char *user);

// Sets up two slots. This does not touch the flash, and `flash` itself need not be kept.
pocketrec_status pocketrec_slots_init(pocketrec_slots *slots, const pocketrec_flash *flash);

// The longest model that a slot holds.
pocketrec_status pocketrec_slots_room(const pocketrec_slots *slots, uint32_t *room);

// The flash address and stamp of the newest committed model that this library can open, or
// POCKETREC_NO_MODEL. With sectors over 8 KB, the first call checks the whole model.
pocketrec_status pocketrec_slots_active(pocketrec_slots *slots, uint32_t *address, uint32_t *stamp);

// Opens that model. It stays usable through one update: open the new one after a commit or a
// rollback, and before the next pocketrec_slots_begin.
pocketrec_status pocketrec_slots_open(pocketrec_slots *slots, pocketrec_model *model);

// Starts an update, which gives up the model before the active one.
pocketrec_status pocketrec_slots_begin(pocketrec_slots *slots);

// Goes on with an update that a dropped link or a power cut left unfinished, and sets `offset` to
// where in the file to write from. `stamp` names the file: it is the little-endian word at byte 12.
// For any other file this is pocketrec_slots_begin, and `offset` is 0.
pocketrec_status pocketrec_slots_resume(pocketrec_slots *slots, uint32_t stamp, uint32_t *offset);

// The flash address of the file that is arriving, or POCKETREC_NO_UPDATE. After a restart, read what
// pocketrec_slots_resume has kept from there, to take it into a signature's hash.
pocketrec_status pocketrec_slots_incoming_address(const pocketrec_slots *slots,
                                                  uint32_t *address);

// Takes the file's next bytes, in pieces of any length. A flash error ends the update, and so does
// POCKETREC_MODEL_TOO_LONG.
pocketrec_status pocketrec_slots_write(pocketrec_slots *slots, const void *bytes, size_t len);

// Checks the file as the flash now holds it, runs its self-test, and only then makes it the active
// model. Verify any signature before this. Lend the scratch that queries will get: a model that
// needs more is then refused.
pocketrec_status pocketrec_slots_commit(pocketrec_slots *slots,
                                        uint8_t *scratch,
                                        size_t scratch_bytes);

// Returns to the model before the active one, if it is still there and passes as in a commit. The
// active model is given up for good.
pocketrec_status pocketrec_slots_roll_back(pocketrec_slots *slots,
                                           uint8_t *scratch,
                                           size_t scratch_bytes);

// Gives up the models in both slots, for firmware that has one linked in. pocketrec_slots_open then
// gives POCKETREC_NO_MODEL, as it did before the first update.
pocketrec_status pocketrec_slots_roll_back_to_linked(pocketrec_slots *slots);

// The name of a status, such as "POCKETREC_DAMAGED", as static text. Never null.
const char *pocketrec_status_name(int32_t status);

// Sets up a store of `slots` slots, for one profile fewer than that. Keep its place and sizes from
// one firmware to the next. This does not touch the flash, and `flash` itself need not be kept.
pocketrec_status pocketrec_store_init(pocketrec_store *store,
                                      const pocketrec_flash *flash,
                                      uint32_t slots);

// Makes `owner` the stored state of a profile. If there is none, `owner` is erased and the result
// is POCKETREC_NOT_FOUND. This also finishes any erasing that a power cut interrupted.
pocketrec_status pocketrec_store_load(pocketrec_store *store,
                                      uint32_t profile,
                                      pocketrec_owner *owner);

// Stores `owner` as a profile. Call it after each event and each page: it writes only what has
// changed, and now and then the whole state.
pocketrec_status pocketrec_store_save(pocketrec_store *store,
                                      uint32_t profile,
                                      pocketrec_owner *owner);

// Erases every sector that holds any of a profile's bytes.
pocketrec_status pocketrec_store_erase(pocketrec_store *store, uint32_t profile);

// The lowest stored profile from `least` on, or POCKETREC_NOT_FOUND.
pocketrec_status pocketrec_store_next_profile(pocketrec_store *store,
                                              uint32_t least,
                                              uint32_t *profile);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* POCKETREC_H */
