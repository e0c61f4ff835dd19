// The package's own behaviour: its results, its errors, an owner's state, and its memory.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

import { load } from "../../runtime/js/dist/index.js";
import { DEMO, DIST, folder, pocketrec, stored } from "./common.js";

const FILE = readFileSync(DEMO);
const model = await load(FILE);
const rated = await load(readFileSync(stored("0.1.0/cdae-rated.pocketrec")));
const HISTORY = ["mystery-01", "poetry-02"];
const ids = (items) => items.map((item) => item.id);
const onPage = (shelves) => shelves.flatMap((shelf) => ids(shelf.items));

function ownerOf(history, options) {
  const owner = model.owner(options);
  for (const interaction of history) owner.record(interaction);
  return owner;
}

/** Loads the demo, and gives its instance's memory too. */
async function loadWatched(t) {
  const instantiate = t.mock.method(WebAssembly, "instantiate");
  const own = await load(FILE);
  const { memory } = (await instantiate.mock.calls[0].result).exports;
  instantiate.mock.resetCalls();
  instantiate.mock.restore();
  return { own, memory };
}

test("a model says what inspect says", () => {
  const fields = pocketrec("inspect", DEMO);
  const { name, label, items, fileBytes, scratchBytes, stamp } = model.info;
  assert.deepEqual(
    [name, label, items, fileBytes, scratchBytes, stamp],
    [
      fields.model,
      fields.label,
      fields.items,
      FILE.length,
      fields.scratch_bytes,
      Number(fields.stamp),
    ],
  );
  assert.equal(new Set(ids([...model.items()])).size, items);
  assert.deepEqual(model.item("poetry-02").tags, ["poetry"]);
  assert.ok(model.item("poetry-01").popularity > model.item("poetry-25").popularity);
  assert.equal(model.item("Poetry-02"), undefined);
  assert.deepEqual(rated.info.ratings, { min: 1, max: 5 });
});

test("a list is plain data of the caller's own, and says what it rests on", () => {
  const list = model.recommend([...HISTORY, "gone"], { n: 1 });
  assert.deepEqual(list, JSON.parse(JSON.stringify(list)));
  assert.deepEqual(Object.keys(list[0]), ["id", "title", "score"]);
  assert.deepEqual([list.popular, list.unknown], [false, 1]);
  list[0].title = "changed";
  assert.notEqual(model.recommend(new Set(HISTORY))[0].title, "changed");
  assert.equal(model.recommend([]).popular, true);
  assert.deepEqual(model.recommend(HISTORY, { n: 0 }), []);
  assert.equal(model.recommend(HISTORY, { n: 2 ** 32 - 1 }).length, model.info.items - 2);
});

test("predict gives the scores and reasons of a list", () => {
  const list = model.recommend(HISTORY, { because: true });
  const asked = ["gone", ...ids(list).reverse(), list[0].id];
  assert.deepEqual(model.predict(HISTORY, asked, { because: true }), list);
  assert.deepEqual(ownerOf(HISTORY).predict(asked, { because: true }), list);
  assert.ok(HISTORY.includes(list[0].because.id) && list[0].because.lift > 0);
  assert.deepEqual(model.predict(HISTORY, []), []);
});

test("a filter may call the model, and may throw", () => {
  const filter = (id) => model.item(id).tags.includes("travel") && model.similar(id).length > 0;
  const travel = model.recommend(HISTORY, { tags: ["TRAVEL"] });
  assert.deepEqual(model.recommend(HISTORY, { filter }), travel);
  assert.deepEqual(
    model.recommend(HISTORY, { filter, exclude: [travel[0].id], n: 9 }),
    travel.slice(1),
  );
  const refuse = () => assert.fail("the stock is unknown");
  // Far more often than the module's stack could bear losing a frame.
  for (let round = 0; round < 3000; round++) {
    assert.throws(() => model.recommend(HISTORY, { filter: refuse }), /the stock is unknown/);
  }
  assert.deepEqual(model.recommend(HISTORY, { filter }), travel);
});

test("ids and titles keep every character", async () => {
  const odd = ["é", "猫", "😀", "a b", "__proto__", "007", "x".repeat(255)];
  const place = folder();
  const rows = Array.from({ length: 120 }, (_, at) => `u${at % 40},${odd[at % 7]}\n`);
  writeFileSync(join(place, "log.csv"), `user,item\n${rows.join("")}`);
  const path = join(place, "odd.pocketrec");
  pocketrec(
    "train",
    join(place, "log.csv"),
    "-o",
    path,
    "--model",
    "cdae",
    "--epochs",
    1,
    "--exact-ids",
  );
  const own = await load(readFileSync(path));
  assert.deepEqual(ids([...own.items()]).sort(), odd.toSorted());
  for (const id of odd) {
    assert.deepEqual(ids(own.recommend([id])).sort(), odd.filter((other) => other !== id).sort());
    assert.equal(own.recommend([], { boosts: new Map([[id, -Infinity]]) }).length, 6);
  }
  const owner = own.owner();
  for (const id of [...odd, "\ufeffmark"]) owner.record(id);
  assert.deepEqual(ids(owner.history()), [...odd, "\ufeffmark"]);
});

test("a file that is no model is refused with the cause", async () => {
  await assert.rejects(load(FILE.subarray(0, 5000)), /cut short: \d+ bytes are needed and 5000/);
  await assert.rejects(load(new Uint8Array()), /cut short|not a pocketrec model/);
  await assert.rejects(load(Buffer.from("<!doctype html><p>Not found")), /not a pocketrec model/);
  await assert.rejects(
    load(Uint8Array.from(FILE).with(5000, ~FILE[5000])),
    /damaged: the checksum/,
  );
  await assert.rejects(load("model.pocketrec"), /the model is "model.pocketrec"; expected a Uint8/);
  await assert.rejects(load(fetch), /of the type Function/);
  for (let at = 0; at < 200; at++) {
    const refusal = (error) => error.constructor === Error && error.message.length > 20;
    await assert.rejects(load(Uint8Array.from(FILE).with(at, ~FILE[at])), refusal, `byte ${at}`);
  }
  const padded = new Uint8Array([0, ...FILE, 255]);
  assert.equal((await load(padded.subarray(1))).info.stamp, model.info.stamp);
});

test("a module that fails to load is tried again", async () => {
  let calls = 0;
  const wasm = (build) => readFileSync(join(DIST, calls++ ? `${build}.wasm` : "missing"));
  await assert.rejects(load(FILE, { wasm }), /cannot load pocketrec's simd.wasm: .*ENOENT/);
  await load(FILE, { wasm });
  await load(FILE, { wasm });
  assert.equal(calls, 2);
});

test("a wrong argument is named, and changes nothing", () => {
  const owner = ownerOf(HISTORY);
  const [list, state] = [model.recommend(HISTORY), owner.save()];
  for (const [call, message] of [
    [() => model.recommend(), /history is undefined; expected an array/],
    [() => model.recommend("mystery-01"), /history is "mystery-01"; expected an array/],
    [() => model.recommend([1193]), /an id is 1193; expected a string/],
    [() => model.recommend([null]), /an interaction is null/],
    [() => model.recommend([{ item: "a" }]), /a key of an interaction is "item"/],
    [() => model.recommend([{ id: "a", count: 70000 }]), /count is 70000/],
    [() => model.recommend(HISTORY, 5), /options is 5; expected an object/],
    [() => model.recommend(HISTORY, { n: -1 }), /n is -1; expected a whole number/],
    [() => model.recommend(HISTORY, { n: 1.5 }), /n is 1.5/],
    [() => model.recommend(HISTORY, { withoutTag: ["a"] }), /"withoutTag".*withoutTags/],
    [() => model.recommend(HISTORY, { tags: "poetry" }), /tags is "poetry"; expected an array/],
    [() => model.recommend(HISTORY, { tags: ["horror"] }), /no tag "horror"; it has "cooking"/],
    [() => model.recommend(HISTORY, { only: null }), /only is null/],
    [() => model.recommend(HISTORY, { repeats: "no" }), /repeats is "no"/],
    [() => model.recommend(HISTORY, { filter: [] }), /filter is of the type Array/],
    [() => model.recommend(HISTORY, { filter: async () => false }), /filter.* of the type Promise/],
    [() => model.recommend(HISTORY, { novelty: NaN }), /novelty must be a finite number/],
    [() => model.recommend(HISTORY, { boosts: { "poetry-01": Infinity } }), /a boost finite/],
    [() => model.recommend(HISTORY, { boosts: new Set(HISTORY) }), /boosts is of the type Set/],
    [() => rated.recommend([], { mostPerGroup: 1 }), /the model has no groups/],
    [() => rated.recommend([{ id: "crime-00", rating: 9 }]), /entry 0 is not a number on the/],
    [() => model.similar("gone"), /the model has no item "gone"/],
    [() => model.predict(HISTORY), /ids is undefined/],
    [() => model.owner({ history: 0 }), /history is 0/],
    [() => model.owner({ history: 1, saved: state }), /more than the 1 entries/],
    [() => owner.record(""), /an id has 0 bytes/],
    [() => owner.record("x".repeat(256)), /an id has 256 bytes/],
    [() => owner.restore(state.subarray(0, 40)), /cut short/],
    [() => owner.restore(state.with(40, ~state[40])), /damaged/],
    [() => owner.restore(FILE), /not a pocketrec/],
    [() => owner.follow(FILE), /model is of the type Uint8Array/],
    [() => owner.home({ shelves: ["best"] }), /a shelf is "best"/],
    [() => owner.home({ shelves: ["new", "new"] }), /each kind of shelf only once/],
    [() => owner.home({ perShelf: 7 }), /a page of 35 items .* sized for 30/],
    [() => owner.home({ filter: () => assert.fail("offline") }), /offline/],
  ]) {
    assert.throws(call, message);
    assert.deepEqual([model.recommend(HISTORY), owner.save()], [list, state]);
  }
});

test("an owner's lists are those of the history, less what was had", () => {
  const history = ["mystery-01", { id: "mystery-03", notInterested: true }, "mystery-02"];
  const owner = ownerOf(history);
  assert.deepEqual(owner.recommend({ because: true }), model.recommend(history, { because: true }));
  const exclude = ["mystery-02", "mystery-03"];
  assert.deepEqual(owner.similar("mystery-01"), model.similar("mystery-01", { exclude }));
  assert.deepEqual(model.recommend(owner.history()), owner.recommend());
  assert.deepEqual([owner.remove("mystery-03"), owner.remove("mystery-03")], [true, false]);
  assert.deepEqual(ids(owner.history()), ["mystery-01", "mystery-02"]);
  const small = ownerOf(["poetry-01", "poetry-02"], { history: 1 });
  assert.deepEqual(ids(small.history()), ["poetry-02"]);
  assert.ok(!ids(small.recommend({ n: 150 })).includes("poetry-01"), "an evicted item stays out");
});

test("pages repeat nothing, hold to filters, count what is taken, and give way", () => {
  const owner = ownerOf(HISTORY.toReversed());
  const options = { shelves: ["because", "for-you"], withoutTags: ["poetry"], because: true };
  const [first, second] = [owner.home(options), owner.nextPage(options)];
  assert.deepEqual(
    first.map((shelf) => shelf.kind),
    options.shelves,
  );
  assert.ok(HISTORY.includes(first[0].because.id));
  assert.equal(first[1].items[0].because.id, "mystery-01");
  const shown = [...onPage(first), ...onPage(second)];
  assert.ok(second.length > 0 && new Set(shown).size === shown.length);
  assert.ok(shown.every((id) => !id.startsWith("poetry")));

  const taken = first[1].items[0].id;
  owner.record(taken);
  assert.equal(owner.counts()["for-you"].taken, 1);
  const tops = [1, 2, 3, 4, 5, 6].map((day) => onPage(owner.home({ day })));
  assert.ok(tops[0].every((id) => tops.some((page) => !page.includes(id))));

  owner.clearHistory();
  assert.deepEqual([owner.history(), owner.counts()["for-you"].taken], [[], 1]);
  assert.equal(owner.home()[0].popular, true);
  owner.erase();
  assert.deepEqual(owner.save(), model.owner().save());
});

test("a state is saved, restored and carried to another model", () => {
  const owner = ownerOf([...HISTORY, { id: "crime-00", rating: 5 }]);
  owner.home();
  const copy = model.owner({ saved: owner.save() });
  assert.deepEqual(copy.nextPage(), owner.nextPage());
  owner.follow(rated);
  assert.deepEqual(owner.recommend(), rated.recommend(copy.history()));
  assert.equal(owner.recommend().unknown, 2);
  for (const name of ["v1/owner.history", "v2/owner.history"]) {
    copy.restore(readFileSync(stored(name)));
    assert.ok(
      copy.history().some((entry) => entry.rating !== undefined),
      name,
    );
  }
  // POCKETREC_OWNER_BYTES(50, 11)
  const header = 92 + 8 * 60 + 50 * 20 + 147 + 16 * 50 + 30 * 15 + 11 - 73;
  assert.equal(model.owner({ history: 50, idBytes: 11 }).deviceBytes, header);
});

test("calls give back what they borrow, and leave no id behind", async (t) => {
  const { own, memory } = await loadWatched(t);
  const owner = own.owner();
  const work = () => {
    owner.record("a-private-title");
    owner.home({ exclude: HISTORY });
    assert.throws(() => own.recommend(HISTORY, { novelty: -1 }));
  };
  work();
  const size = memory.buffer.byteLength;
  for (let round = 0; round < 500; round++) work();
  assert.equal(memory.buffer.byteLength, size);
  assert.ok(!Buffer.from(memory.buffer).includes("a-private-title"));
  // This grows the memory in the middle of a call.
  assert.equal(own.recommend(Array(200_000).fill("poetry-01")).length, 10);
});

test("a freed model gives up its memory, and says so", async (t) => {
  setFlagsFromString("--expose-gc");
  const { own, memory } = await loadWatched(t).then((each) => ({
    ...each,
    memory: new WeakRef(each.memory),
  }));
  const owner = own.owner();
  owner.record("poetry-01");
  own.free();
  await setImmediate();
  runInNewContext("gc")();
  assert.equal(memory.deref(), undefined);
  assert.throws(() => own.recommend([]), /the model has been freed/);
  owner.follow(model);
  assert.deepEqual(ids(owner.history()), ["poetry-01"]);
});
