// What a model and its owners share: spelling questions for the module, and reading its answers.

import type { Bridge, Export, Results, Write } from "./bridge.js";
import * as check from "./checks.js";
import type { Encoder } from "./encoder.js";
import type { Info, Item, List, Offer, Suggestion } from "./types.js";

type Options = Record<string, unknown>;

const INTERACTION_KEYS = ["id", "rating", "count", "notInterested", "sameStep"];
export const QUERY_KEYS = [
  ..."tags anyTags withoutTags only exclude filter repeats fullScan".split(" "),
  ..."novelty mostPerGroup boosts ignored because".split(" "),
];
const NO_OPTIONS: Options = {};
const LIST_KEYS = ["n", "user", ...QUERY_KEYS];

/** Writes the id, with whether it was more than had, and if so the rest. */
export function writeInteraction(
  to: Encoder,
  given: unknown,
  writeId: (id: string, hasFields: boolean) => unknown,
): void {
  if (typeof given === "string") return void writeId(given, false);
  if (typeof given !== "object") throw check.wrong("an id", "a string", given);
  const { id, rating, count, ...flags } = check.fields("an interaction", given, INTERACTION_KEYS);
  const notInterested = check.flag("notInterested", flags.notInterested);
  const sameStep = check.flag("sameStep", flags.sameStep);
  writeId(check.text("id", id), true);
  if (to.has(rating)) to.float(check.number("rating", rating));
  const least = rating === undefined && !notInterested ? 1 : 0;
  to.flag(notInterested).word(check.whole("count", count ?? least, least, 65535));
  to.word(sameStep || notInterested ? 0 : 1);
}

function optionalArray(options: Options, name: string): readonly unknown[] {
  return options[name] === undefined ? [] : check.array(name, options[name]);
}

function writeIds(to: Encoder, name: string, ids: readonly unknown[]): void {
  for (const id of ids) to.text(check.text(`an id in ${name}`, id));
}

function readInfo(from: Results): Info {
  const [name, label] = [from.next<string>(), from.next<string>()];
  const [stamp, items, users] = [from.next(), from.next(), from.next()];
  const [fileBytes, scratchBytes, stackBytes] = [from.next(), from.next(), from.next()];
  const [min, max] = [from.next<number | undefined>(), from.next()];
  return Object.freeze({
    ...{ name, label, stamp, items, users, fileBytes, scratchBytes, stackBytes },
    ...(min !== undefined && { ratings: { min, max } }),
    predictsRatings: !!from.next(),
    hasGroups: !!from.next(),
    tags: Object.freeze(from.map(() => from.next<string>(), from.next())),
    features: Object.freeze(from.map(() => from.next<string>())),
  });
}

export class Session {
  readonly info: Info;
  /** The items that lists have held. Decoding their text costs more than finding them. */
  private known: (Item | undefined)[] = [];

  /** The same for the ids of histories. With ids that are digits, an object is quicker than a Map. */
  private rows = Object.create(null) as Record<string, number | undefined>;

  constructor(readonly bridge: Bridge) {
    this.info = readInfo(bridge.call("describe"));
  }

  close(): void {
    this.bridge.close();
    this.known = [];
    this.rows = Object.create(null) as typeof this.rows;
  }

  find(id: string): number | undefined {
    return this.rows[id] ?? this.lookUp(id);
  }

  private lookUp(id: string): number | undefined {
    const row = this.bridge.call("find", (to) => to.text(id)).next<number | undefined>();
    if (row !== undefined) this.rows[id] = row;
    return row;
  }

  private cached(row: number): Item {
    return (this.known[row] ??= this.readItem(row));
  }

  /** A new object, which the caller may change. */
  item(row: number): Item {
    return { ...this.cached(row) };
  }

  readItem(row: number): Item {
    const from = this.bridge.call("names", (to) => to.word(row));
    const [id, title] = [from.next<string>(), from.next<string | undefined>()];
    return title === undefined ? { id } : { id, title };
  }

  /** Makes a call whose arguments hold these options' query. */
  ask(name: Export, { filter }: Options, write: Write): Results {
    if (filter === undefined) return this.bridge.call(name, write);
    if (typeof filter !== "function") throw check.wrong("filter", "a function", filter);
    const accepts = filter as (id: string) => unknown;
    return this.bridge.call(name, write, (row) => {
      const verdict = accepts(this.cached(row).id);
      // A promise would let everything through.
      if (verdict instanceof Promise) throw check.wrong("filter's result", "a boolean", verdict);
      return !!verdict;
    });
  }

  writeQuery(to: Encoder, options: Options): void {
    to.flag(options !== NO_OPTIONS);
    if (options === NO_OPTIONS) return;
    this.writeTags(to, "tags", options.tags);
    this.writeTags(to, "anyTags", options.anyTags);
    this.writeTags(to, "withoutTags", options.withoutTags);
    to.has(options.filter);
    const [hasOnly, hasExclude] = [to.has(options.only), to.has(options.exclude)];
    if (hasOnly || hasExclude) {
      for (const name of ["only", "exclude"]) {
        const ids = optionalArray(options, name);
        writeIds(to.word(ids.length), name, ids);
      }
    }
    const { boosts = {}, novelty = 0, mostPerGroup = 0 } = options;
    const amounts =
      boosts instanceof Map ? [...boosts] : Object.entries(check.object("boosts", boosts));
    const ignored = optionalArray(options, "ignored");
    to.word(amounts.length).word(ignored.length);
    for (const [id, amount] of amounts) {
      to.text(check.text("an id in boosts", id)).float(check.number("a boost", amount));
    }
    writeIds(to, "ignored", ignored);
    to.flag(check.flag("repeats", options.repeats)).flag(check.flag("fullScan", options.fullScan));
    to.float(check.number("novelty", novelty)).word(check.whole("mostPerGroup", mostPerGroup));
  }

  private writeTags(to: Encoder, name: string, given: unknown = []): void {
    const tags = check.array(name, given);
    to.word(tags.length);
    for (const tag of tags) to.word(this.tagIndex(check.text(`a tag in ${name}`, tag)));
  }

  private tagIndex(tag: string): number {
    const index = this.bridge.call("find_tag", (to) => to.text(tag)).next<number | undefined>();
    if (index !== undefined) return index;
    const known = this.info.tags.map((own) => JSON.stringify(own)).join(", ") || "none";
    throw new Error(`the model has no tag ${JSON.stringify(tag)}; it has ${known}`);
  }

  predict(writeAsker: Write, ids: unknown, given: unknown = {}): List {
    const options = check.fields("options", given, ["user", "because"]);
    const only = check.array("ids", ids);
    return this.list("predict", writeAsker, { ...options, only, n: only.length });
  }

  private rowOf(id: unknown): number {
    const row = this.find(check.text("id", id));
    if (row === undefined) throw new Error(`the model has no item ${JSON.stringify(id)}`);
    return row;
  }

  /** `writeAsker` writes the history or the owner. Only `similar` has an `id`. */
  list(name: Export, writeAsker: Write, given: unknown, id?: unknown): List {
    const options = given === undefined ? NO_OPTIONS : check.fields("options", given, LIST_KEYS);
    const { because, user, n = 10 } = options;
    const from = this.ask(name, options, (to) => {
      writeAsker(to);
      this.writeQuery(to, options);
      to.flag(check.flag("because", because));
      if (to.has(user)) to.text(check.text("user", user));
      to.word(check.whole("n", n));
      if (name === "similar") to.word(this.rowOf(id));
    });
    const [unknown, popular] = [from.next(), !!from.next()];
    const list: Suggestion[] = [];
    while (from.more) {
      const { id, title } = this.cached(from.next());
      const score = from.next();
      list.push(this.withReason(title === undefined ? { id, score } : { id, title, score }, from));
    }
    // Not enumerable, so that a list still equals a plain array.
    Object.defineProperty(list, "popular", { value: popular });
    return Object.defineProperty(list, "unknown", { value: unknown }) as List;
  }

  withReason<T extends Item>(item: T, from: Results): T & Offer {
    const offer: T & Offer = item;
    const row = from.next<number | undefined>();
    if (row !== undefined) offer.because = { ...this.item(row), lift: from.next() };
    return offer;
  }
}
