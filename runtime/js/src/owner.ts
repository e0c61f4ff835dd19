import type { Export, Results, Write } from "./bridge.js";
import * as check from "./checks.js";
import type { Encoder } from "./encoder.js";
import type { Model } from "./model.js";
import { QUERY_KEYS, Session, writeInteraction } from "./session.js";
import { SHELF_KINDS } from "./types.js";
import type {
  Counts,
  HomeOptions,
  Interaction,
  List,
  ListOptions,
  OwnerOptions,
  PredictOptions,
  Shelf,
  ShelfKind,
} from "./types.js";

const OWNER_KEYS = ["saved", "history", "idBytes", "evicted", "shown"];
const HOME_KEYS = ["shelves", "perShelf", "day", ...QUERY_KEYS];
const MOST_ITEMS = 2 ** 20;

function sessionOf(model: Model | undefined): Session {
  if (!(model?.session instanceof Session)) throw check.wrong("model", "one from load", model);
  return model.session;
}

/**
 * What is known of one owner: the history, what was shown, and what was taken. It is keyed by id,
 * and a call that throws leaves it as it was.
 */
export class Owner {
  private session: Session;
  private readonly sizes: Record<string, unknown>;
  private state?: Uint8Array;
  private memoryBytes = 0;

  /** @internal */
  constructor(model: Model, options: OwnerOptions = {}) {
    const { saved, ...sizes } = check.fields("options", options, OWNER_KEYS);
    this.session = sessionOf(model);
    this.sizes = sizes;
    this.load(saved === undefined ? saved : check.bytes("saved", saved));
  }

  /** The RAM that a state of these sizes takes on a device. */
  get deviceBytes(): number {
    return this.memoryBytes;
  }

  /** Takes in what the owner did. If a shelf has just shown the item, it counts as taken. */
  record(interaction: string | Interaction): void {
    this.change("record", (to) =>
      writeInteraction(to, interaction, (id, hasFields) => to.text(id).flag(hasFields)),
    );
  }

  /** Forgets an item, and says whether the history had it. */
  remove(id: string): boolean {
    return !!this.change("remove", (to) => to.text(check.text("id", id))).next();
  }

  /** Forgets the history and what was shown, and keeps the counts: for a kiosk's next customer. */
  clearHistory(): void {
    this.change("clear_history");
  }

  /** Forgets everything. */
  erase(): void {
    this.load(undefined);
  }

  /** What the owner did, oldest first, with each item once. */
  history(): Interaction[] {
    const from = this.session.bridge.call("entries", (to) => this.write(to, this.state));
    return from.map(() => {
      const [id, rating] = [from.next<string>(), from.next<number | undefined>()];
      const [count, notInterested, sameStep] = [from.next(), !!from.next(), !!from.next()];
      return { id, ...(rating !== undefined && { rating }), count, notInterested, sameStep };
    });
  }

  /** The counts of each kind of shelf. They hold no ids. */
  counts(): Record<ShelfKind, Counts> {
    const from = this.session.bridge.call("counts", (to) => this.write(to, this.state));
    const all = SHELF_KINDS.map((kind) => [kind, { shown: from.next(), taken: from.next() }]);
    return Object.fromEntries(all) as Record<ShelfKind, Counts>;
  }

  /** The whole state with a checksum, in the format that devices use. */
  save(): Uint8Array<ArrayBuffer> {
    return new Uint8Array(this.state ?? []);
  }

  /** Replaces the state with a saved one, or with a saved history of any release. */
  restore(saved: Uint8Array): void {
    this.load(check.bytes("saved", saved));
  }

  /** Goes on under another model, as after an update. */
  follow(model: Model): void {
    this.session = sessionOf(model);
  }

  /**
   * Begins a visit to the home screen, and gives its first page. The items count as shown, and give
   * way after two to four visits or days. So keep the page to draw it again.
   */
  home(options?: HomeOptions): Shelf[] {
    return this.page(true, options);
  }

  /** The visit's next page, which repeats nothing. It is empty once nothing is left. */
  nextPage(options?: HomeOptions): Shelf[] {
    return this.page(false, options);
  }

  /** The best items for this owner. The list is no shelf: it does not count as shown. */
  recommend(options?: ListOptions): List {
    return this.session.list("recommend", this.asAsker(), options);
  }

  /** The items most like one, without those that this owner has had or does not want. */
  similar(id: string, options?: ListOptions): List {
    return this.session.list("similar", this.asAsker(), options, id);
  }

  /** Scores these ids for this owner, best first. */
  predict(ids: Iterable<string> & object, options?: PredictOptions): List {
    return this.session.predict(this.asAsker(), ids, options);
  }

  private asAsker(): Write {
    return (to) => this.write(to.flag(true), this.state);
  }

  private write(to: Encoder, state: Uint8Array | undefined): void {
    const { history = 200, idBytes = 255, evicted, shown } = this.sizes;
    to.word(check.whole("history", history, 1, MOST_ITEMS));
    to.word(check.whole("idBytes", idBytes, 1, 255));
    if (to.has(evicted)) to.word(check.whole("evicted", evicted, 0, 2 * MOST_ITEMS));
    if (to.has(shown)) to.word(check.whole("shown", shown, 0, MOST_ITEMS));
    if (to.has(state)) to.bytes(state);
  }

  private load(state: Uint8Array | undefined): void {
    this.keep(this.session.bridge.call("restore", (to) => this.write(to, state)));
  }

  private change(name: Export, write?: Write, options = {}): Results {
    const from = this.session.ask(name, options, (to) => {
      this.write(to, this.state);
      write?.(to);
    });
    return this.keep(from);
  }

  /** Takes the new state from the end of a call's results. */
  private keep(from: Results): Results {
    this.state?.fill(0);
    [this.memoryBytes, this.state] = from.values.splice(-2) as [number, Uint8Array];
    return from;
  }

  private page(isFirst: boolean, given: unknown = {}): Shelf[] {
    const { session } = this;
    const options = check.fields("options", given, HOME_KEYS);
    const { shelves, perShelf, day = 0, because } = options;
    const write: Write = (to) => {
      session.writeQuery(to, options);
      if (to.has(shelves)) {
        const kinds = check.array("shelves", shelves);
        to.word(kinds.length);
        for (const kind of kinds) {
          const index = SHELF_KINDS.indexOf(kind as ShelfKind);
          if (index < 0) throw check.wrong("a shelf", `one of ${SHELF_KINDS.join(", ")}`, kind);
          to.word(index);
        }
      }
      if (to.has(perShelf)) to.word(check.whole("perShelf", perShelf, 1, 65535));
      to.word(check.whole("day", day));
      to.flag(isFirst).flag(check.flag("because", because));
    };
    const from = this.change("home", write, options);
    return from.map(() => {
      const kind = SHELF_KINDS[from.next()] as ShelfKind;
      const [had, popular] = [from.next<number | undefined>(), !!from.next()];
      const items = from.map(
        () => session.withReason(session.item(from.next()), from),
        from.next(),
      );
      return { kind, ...(had !== undefined && { because: session.item(had) }), popular, items };
    });
  }
}
