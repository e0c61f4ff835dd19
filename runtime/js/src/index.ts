import { Bridge } from "./bridge.js";
import * as check from "./checks.js";
import { Model } from "./model.js";
import { Session } from "./session.js";
import { type WasmSource, compile } from "./wasm.js";

export type { Model } from "./model.js";
export type { Owner } from "./owner.js";
export type {
  Counts,
  Details,
  History,
  HomeOptions,
  Info,
  Interaction,
  Item,
  List,
  ListOptions,
  Offer,
  OwnerOptions,
  PredictOptions,
  Query,
  Reason,
  Shelf,
  ShelfKind,
  Suggestion,
} from "./types.js";
export type { Build, WasmSource } from "./wasm.js";

export interface LoadOptions {
  /** For where the package's .wasm files cannot be fetched from beside its script. */
  wasm?: WasmSource;
}

/**
 * Checks every byte of a model's file and opens a copy of it. The model has a memory of its own,
 * which the garbage collector frees with it.
 */
export async function load(
  bytes: Uint8Array | ArrayBuffer,
  options: LoadOptions = {},
): Promise<Model> {
  const { wasm } = check.fields("options", options, ["wasm"]);
  if (wasm !== undefined && typeof wasm !== "function")
    throw check.wrong("wasm", "a function", wasm);
  const file = check.bytes("the model", bytes);
  const module = await compile(options.wasm);
  return new Model(new Session(await Bridge.open(module, file)));
}
