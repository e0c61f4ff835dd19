// Calls into the WebAssembly module. `wasm/lib.rs` is the other half, and describes the calls.

import { Encoder } from "./encoder.js";

/** The module's functions that take encoded arguments. */
export type Export =
  | "describe"
  | "self_test"
  | "find"
  | "find_tag"
  | "names"
  | "details"
  | "recommend"
  | "similar"
  | "starters"
  | "predict"
  | "restore"
  | "record"
  | "remove"
  | "clear_history"
  | "entries"
  | "counts"
  | "home";

type Exports = Record<Export | "open", (start: number, length: number) => void> & {
  memory: WebAssembly.Memory;
  __stack_pointer: WebAssembly.Global;
  reserve(count: number, size: number): number;
  release(start: number): void;
};

type Value = number | string | Uint8Array | undefined;

/** Writes a call's arguments. */
export type Write = (to: Encoder) => unknown;

const UTF8 = new TextDecoder("utf-8", { ignoreBOM: true });

/** A call's results, which are read in order. */
export class Results {
  values: Value[] = [];
  private read = 0;

  get more(): boolean {
    return this.read < this.values.length;
  }

  next<T extends Value = number>(): T {
    return this.values[this.read++] as T;
  }

  /** Calls `read` for so many records, or for all that are left. */
  map<T>(read: () => T, count = Infinity): T[] {
    const all = [];
    while (all.length < count && this.more) all.push(read());
    return all;
  }
}

/** The call under way. */
interface Call {
  results: Results;
  accepts?: (row: number) => boolean;
  /** The results are the pieces of an error's message. */
  failed?: true;
}

/** One instance of the module, with one model in it. */
export class Bridge {
  private exports?: Exports;
  private view = new Uint8Array();
  private readonly encoder = new Encoder();
  private current: Call = { results: new Results() };

  static async open(module: WebAssembly.Module, file: Uint8Array): Promise<Bridge> {
    const bridge = new Bridge();
    const instance = await WebAssembly.instantiate(module, { bridge: bridge.imports() });
    bridge.exports = instance.exports as Exports;
    bridge.invoke("open", file);
    return bridge;
  }

  /** Lets go of the instance, and so of all its memory. */
  close(): void {
    this.exports = undefined;
    this.view = new Uint8Array();
  }

  call(name: Export, write?: Write, accepts?: (row: number) => boolean): Results {
    // `write` and `accepts` may make calls of their own, which use the buffer above this one's.
    const { encoder } = this;
    const start = encoder.length;
    try {
      write?.(encoder);
      return this.invoke(name, encoder.buffer.subarray(start, encoder.length), accepts);
    } finally {
      encoder.buffer.fill(0, start, encoder.length);
      encoder.length = start;
    }
  }

  private instance(): Exports {
    if (!this.exports) throw new Error("the model has been freed");
    return this.exports;
  }

  private memory(): Uint8Array {
    // A view becomes empty when the memory grows.
    if (!this.view.length) this.view = new Uint8Array(this.instance().memory.buffer);
    return this.view;
  }

  private invoke(name: Export | "open", bytes: Uint8Array, accepts?: Call["accepts"]): Results {
    const exports = this.instance();
    const [outer, stack] = [this.current, exports.__stack_pointer.value as number];
    const call: Call = (this.current = { results: new Results(), accepts });
    let start = 0;
    try {
      start = exports.reserve(bytes.length, 1);
      this.memory().set(bytes, start);
      exports[name](start, bytes.length);
      return call.results;
    } catch (error) {
      // A trap or an exception skips the functions' own restoring of the stack.
      exports.__stack_pointer.value = stack;
      throw call.failed ? new Error(call.results.values.join("")) : error;
    } finally {
      this.current = outer;
      if (start && name !== "open") exports.release(start);
    }
  }

  private imports(): WebAssembly.ModuleImports {
    const give = (value?: Value): void => void this.current.results.values.push(value);
    const bytes = (start: number, length: number): Uint8Array =>
      this.memory().subarray(start, start + length);
    return {
      give_number: give,
      give_nothing: give,
      give_text: (start: number, length: number) => give(UTF8.decode(bytes(start, length))),
      give_bytes: (start: number, length: number) => give(bytes(start, length).slice()),
      begin_message: () => Object.assign(this.current, { results: new Results(), failed: true }),
      accepts: (row: number) => !!this.current.accepts?.(row),
    };
  }
}
