import type { Write } from "./bridge.js";
import * as check from "./checks.js";
import { Owner } from "./owner.js";
import { type Session, writeInteraction } from "./session.js";
import type {
  Details,
  History,
  Info,
  Item,
  List,
  ListOptions,
  OwnerOptions,
  PredictOptions,
} from "./types.js";

/** `Arguments::entry` in `wasm/call.rs` reads each item. */
function writerOf(session: Session, history: unknown): Write {
  const interactions = check.array("history", history);
  return (to) => {
    to.flag(false).word(interactions.length);
    const writeRow = (id: string, hasFields: boolean): unknown =>
      to.word((((session.find(id) ?? -1) + 1) << 1) | (hasFields ? 1 : 0));
    for (const interaction of interactions) writeInteraction(to, interaction, writeRow);
  };
}

/** A checked model, from `load`. */
export class Model {
  /** What the model says of itself. */
  readonly info: Info;
  /** @internal */
  readonly session: Session;

  /** @internal */
  constructor(session: Session) {
    this.session = session;
    this.info = session.info;
  }

  /** The best items for a history, leaving out those in it. */
  recommend(history: History, options?: ListOptions): List {
    return this.session.list("recommend", writerOf(this.session, history), options);
  }

  /** The items most like one. */
  similar(id: string, options?: ListOptions): List {
    return this.session.list("similar", writerOf(this.session, []), options, id);
  }

  /** Items to ask a new owner about: well known, and each unlike those before it. */
  starters(options?: ListOptions): List {
    return this.session.list("starters", writerOf(this.session, []), options);
  }

  /** Scores these ids, best first, whether or not the history has them. Unknown ones are left out. */
  predict(history: History, ids: Iterable<string> & object, options?: PredictOptions): List {
    return this.session.predict(writerOf(this.session, history), ids, options);
  }

  /** A new owner's state, or a saved one. */
  owner(options?: OwnerOptions): Owner {
    return new Owner(this, options);
  }

  /** All that the file says about an item, if it has the item. */
  item(id: string): Details | undefined {
    const row = this.session.find(check.text("id", id));
    if (row === undefined) return undefined;
    const from = this.session.bridge.call("details", (to) => to.word(row));
    const [popularity, meanRating] = [from.next(), from.next<number | undefined>()];
    const tags = from.map(() => this.info.tags[from.next()] as string);
    const rated = meanRating !== undefined && { meanRating };
    return { ...this.session.readItem(row), tags, popularity, ...rated };
  }

  /** Every item of the catalogue. */
  *items(): Generator<Item, void> {
    for (let row = 0; row < this.info.items; row++) yield this.session.readItem(row);
  }

  /** Runs the made-up queries stored in the file, and throws unless the answers are the trainer's. */
  selfTest(): void {
    this.session.bridge.call("self_test");
  }

  /** Lets go of the model's memory even while references to it remain. Later calls throw. */
  free(): void {
    this.session.close();
  }
}
