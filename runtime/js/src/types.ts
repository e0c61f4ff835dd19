/** An item of the catalogue. Ids are the training log's own text. */
export interface Item {
  id: string;
  title?: string;
}

/** An item, with all that the file says about it. */
export interface Details extends Item {
  tags: string[];
  /** Rises with how many people had the item; 0 if nothing was learned about it. */
  popularity: number;
  /** Its mean rating in the training log, if the model predicts ratings. */
  meanRating?: number;
}

/** The liked item that does most for a suggestion. */
export interface Reason extends Item {
  /** How much it alone raises the suggestion's score. */
  lift: number;
}

/** An item on a shelf. */
export interface Offer extends Item {
  /** Set if the query asked for it and a liked item raises this one's score. */
  because?: Reason;
}

/** An item in a list. */
export interface Suggestion extends Offer {
  /** Higher is better. It is a rating if the model predicts ratings, or a similarity up to 1. */
  score: number;
}

/** Suggestions, best first. */
export interface List extends Array<Suggestion> {
  /** The model had nothing to go on, so these are the popular items. */
  readonly popular: boolean;
  /** How many ids of the history the model lacks. They were skipped. */
  readonly unknown: number;
}

/** What the owner did with one item. With only `id`, they had it once, in a new step. */
export interface Interaction {
  id: string;
  /** On the training log's scale. */
  rating?: number;
  /** How many times it was had: 1 by default, or 0 beside `rating` or `notInterested`. */
  count?: number;
  /** The owner asked not to be offered it. */
  notInterested?: boolean;
  /** It happened together with the interaction before, as in one basket. */
  sameStep?: boolean;
}

/** Ids or interactions, oldest first. */
export type History = Iterable<string | Interaction> & object;

type Texts = Iterable<string> & object;

/** Filters and shaping. Ids that the model lacks are skipped, and an unknown tag is an error. */
export interface Query {
  /** Only items with all of these tags. */
  tags?: Texts;
  /** Only items with at least one of these. */
  anyTags?: Texts;
  /** No item with any of these. */
  withoutTags?: Texts;
  /** Only these ids. Each is scored, even if the model has an index. */
  only?: Texts;
  /** None of these ids. Every other item is scored, so `filter` is quicker. */
  exclude?: Texts;
  /** Only ids that this accepts. It is asked only about items that might be listed. */
  filter?: (id: string) => boolean;
  /** Items of the history may be listed again, as groceries should be. */
  repeats?: boolean;
  /** Score every item, even if the model has an index. */
  fullScan?: boolean;
  /** Favours less popular items; 0.3 to 1 is usual. */
  novelty?: number;
  /** The most items from any one of the model's groups, such as a series. */
  mostPerGroup?: number;
  /** Steps by id: 1 lifts an item from about the 100th place to the 10th. `-Infinity` bans it. */
  boosts?: Readonly<Record<string, number>> | ReadonlyMap<string, number>;
  /** Ids that were shown and ignored, once for each time. Each takes a quarter of a step off. */
  ignored?: Texts;
  /** Give each suggestion its reason. */
  because?: boolean;
}

export interface ListOptions extends Query {
  /** The most items in the list; 10 by default. */
  n?: number;
  /** Whose history this is, for a model trained with `--keep-users`. */
  user?: string;
}

export type PredictOptions = Pick<ListOptions, "user" | "because">;

/** In the order of the runtime's numbers for them. */
export const SHELF_KINDS = ["for-you", "because", "series", "again", "new", "basket"] as const;

export type ShelfKind = (typeof SHELF_KINDS)[number];

export interface HomeOptions extends Query {
  /** In the order to show them; by default series, for-you, because, again and new. */
  shelves?: Iterable<ShelfKind> & object;
  /** The most items on each; 6 by default. */
  perShelf?: number;
  /** Any number that changes once a day. With it, all of a day's visits count as one showing. */
  day?: number;
}

export interface Shelf {
  kind: ShelfKind;
  /** Best first. There is at least one. */
  items: Offer[];
  /** For the kind "because": the item that the owner had. */
  because?: Item;
  /** For the kind "for-you": there was nothing to go on, so these are the popular items. */
  popular: boolean;
}

/** How many items a kind of shelf has shown, and how many of those the owner then had. */
export interface Counts {
  shown: number;
  taken: number;
}

export interface OwnerOptions {
  /** A state or a history that JavaScript, C or Rust saved. */
  saved?: Uint8Array;
  /** The items in the history; 200 by default. */
  history?: number;
  /** The longest id, in bytes; 255 by default. */
  idBytes?: number;
  /** The items that have left the history and stay out of lists; twice `history` by default. */
  evicted?: number;
  /** The items that are remembered as shown; 60 by default. A page holds half as many at most. */
  shown?: number;
}

/** What a model says of itself. */
export interface Info {
  /** The kind of model, such as "cdae". */
  name: string;
  /** What was given to `pocketrec train --label`. */
  label: string;
  /** Names this file: its checksum. */
  stamp: number;
  items: number;
  /** 0 unless it was trained with `--keep-users`. */
  users: number;
  fileBytes: number;
  /** The scratch that a query needs on a device. */
  scratchBytes: number;
  /** More stack than a query takes on a Cortex-M4. */
  stackBytes: number;
  /** The ratings that a history may hold. Without a scale, every entry counts as a like. */
  ratings?: { min: number; max: number };
  predictsRatings: boolean;
  /** Whether a query can have `mostPerGroup`. */
  hasGroups: boolean;
  tags: readonly string[];
  /** The runtime's Cargo features that a device needs for it. */
  features: readonly string[];
}
