// A model under trial, and the home screen that it gives.

import demo from "../../examples/shelf.pocketrec";
import portable from "../dist/portable.wasm";
import simd from "../dist/simd.wasm";
import { load } from "../src/index.js";
import type { Build, Interaction, Model, Query, Shelf } from "../src/index.js";
import { messageOf } from "./dom.js";

export interface Candidate {
  name: string;
  model: Model;
  /** Every id, with its title if the file has one. */
  titles: Map<string, string | undefined>;
  /** The RAM of an owner's state with a history of `USUAL_HISTORY`. */
  ownerBytes: number;
  isDemo: boolean;
}

/** What the visitor did: something to an item, or leaving a day's first page untouched. */
export type Step = Interaction | "next day";

export type Screen = { shelves: Shelf[]; unknown: number; problem?: string };

export const USUAL_HISTORY = 50;

const wasm = (build: Build): BufferSource => ({ simd, portable })[build];

export async function open(name: string, bytes: Uint8Array): Promise<Candidate> {
  const model = await load(bytes, { wasm });
  model.selfTest();
  const titles = new Map<string, string | undefined>();
  const [encoder, room] = [new TextEncoder(), new Uint8Array(255)];
  let idBytes = 1;
  for (const { id, title } of model.items()) {
    titles.set(id, title);
    idBytes = Math.max(idBytes, encoder.encodeInto(id, room).written);
  }
  const ownerBytes = model.owner({ history: USUAL_HISTORY, idBytes }).deviceBytes;
  return {
    name: name.replace(/\.pocketrec$/, ""),
    model,
    titles,
    ownerBytes,
    isDemo: bytes === demo,
  };
}

export function openDemo(): Promise<Candidate> {
  return open("The demo’s bookshop", demo);
}

/** Plays the steps to a new owner, so that a screen depends on nothing but the arguments. */
export function screenOf({ model }: Candidate, steps: Step[], query: Query, page: number): Screen {
  try {
    const owner = model.owner();
    let day = 1;
    for (const step of steps) {
      if (step === "next day") owner.home({ ...query, day: day++ });
      else owner.record(step);
    }
    const options = { ...query, day, because: true };
    let shelves = owner.home(options);
    for (let at = 1; at < page; at++) shelves = owner.nextPage(options);
    return { shelves, unknown: owner.recommend({ n: 0 }).unknown };
  } catch (error) {
    return { shelves: [], unknown: 0, problem: messageOf(error) };
  }
}
