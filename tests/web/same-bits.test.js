// Every kind of model gives the command's answers, bit for bit, in Node and Chromium, on both builds.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { test } from "node:test";

import { load } from "../../runtime/js/dist/index.js";
import { DIST, MODELS, ROOT, launch, pocketrec, serve } from "./common.js";

/** Some of a model's ids, and a history of every kind of entry: as objects, and as the command's. */
function sample(model) {
  const all = [...model.items()].map((item) => item.id).filter((id) => /^\w[\w-]*$/.test(id));
  const ids = Array.from({ length: 9 }, (_, at) => all[(at * 7 + 3) % all.length]);
  const { min, max } = model.info.ratings ?? { min: 1, max: 5 };
  const history = [
    { id: ids[0], rating: max },
    "no-such-id",
    { id: ids[1], rating: min },
    { id: ids[2], notInterested: true },
    { id: ids[3], count: 4 },
    { id: ids[4], sameStep: true },
  ];
  const spelt = `${ids[0]}=${max},no-such-id,${ids[1]}=${min},${ids[2]}=no,${ids[3]}*4,+${ids[4]}`;
  return { ids, history, spelt };
}

/** Each question as a method with its arguments, and as the command's words. */
function questions(model) {
  const { ids, history, spelt } = sample(model);
  const { tags, hasGroups, users } = model.info;
  const list = (options, words) => [
    ["recommend", history, options],
    ["recommend", "--history", spelt, ...words.split(" ")],
  ];
  const boosts = { [ids[5]]: 3, [ids[6]]: -Infinity };
  return [
    list({ n: 30, because: true }, "-n 30 --because"),
    list({ repeats: true, fullScan: true }, "--repeats --full-scan"),
    list(
      { novelty: 0.5, boosts, ignored: [ids[7], ids[7]] },
      `--novelty 0.5 --boost ${ids[5]}=3,${ids[6]}=ban --ignored ${ids[7]},${ids[7]}`,
    ),
    list({ only: ids, exclude: [ids[8]] }, `--only ${ids} --exclude ${ids[8]}`),
    hasGroups && list({ mostPerGroup: 1 }, "--most-per-group 1"),
    users > 0 && list({ user: "u3" }, "--user u3"),
    tags.length > 1 && list({ tags: [tags[0]] }, `--tag ${tags[0]}`),
    tags.length > 1 &&
      list({ anyTags: tags.slice(0, 2) }, `--any-tag ${tags[0]} --any-tag ${tags[1]}`),
    tags.length > 1 && list({ withoutTags: [tags[1]] }, `--without-tag ${tags[1]}`),
    [
      ["recommend", ["no-such-id"]],
      ["recommend", "--history", "no-such-id"],
    ],
    [["starters"], ["recommend", "--starters"]],
    [
      ["similar", ids[0]],
      ["similar", ids[0]],
    ],
  ].filter(Boolean);
}

/** Runs in Node and in the browser. */
async function answer(load, read, { file, asked }) {
  const model = await load(await read(file));
  model.selfTest();
  return asked.map(([method, ...given]) =>
    model[method](...given).map(({ id, score, because }) => [id, score, because?.id ?? null]),
  );
}

const cases = [];
for (const path of MODELS) {
  const both = questions(await load(readFileSync(path)));
  const expected = both.map(([, [verb, ...words]]) =>
    pocketrec(verb, path, ...words).map((row) => [
      row.item,
      Math.fround(row.score),
      row.because ?? null,
    ]),
  );
  cases.push({ file: relative(ROOT, path), asked: both.map(([asked]) => asked), expected });
}

test("the models need every feature between them, and give lists", async () => {
  const models = await Promise.all(MODELS.map((path) => load(readFileSync(path))));
  const features = new Set(models.flatMap((model) => model.info.features));
  for (const name of ["four-bit", "links", "ridge", "towers", "sequence", "index", "boosts"]) {
    assert.ok(features.has(name), name);
  }
  assert.ok(cases.every(({ expected }) => expected[0].length > 0));
});

for (const build of ["simd", "portable"]) {
  test(`Node, with ${build}.wasm`, async () => {
    const wasm = () => readFileSync(join(DIST, `${build}.wasm`));
    const read = (file) => readFileSync(join(ROOT, file));
    for (const each of cases) {
      const found = await answer((bytes) => load(bytes, { wasm }), read, each);
      assert.deepEqual(found, each.expected, each.file);
    }
  });
}

test("Chromium, which fetches portable.wasm only when SIMD is missing", async () => {
  const [browser, address] = await Promise.all([launch(), serve(ROOT)]);
  for (const build of ["simd", "portable"]) {
    const page = await browser.newPage();
    const fetched = [];
    page.on("request", (request) => fetched.push(...(request.url().match(/\w+\.wasm$/) ?? [])));
    await page.goto(address);
    if (build === "portable") await page.evaluate("WebAssembly.validate = () => false");
    const inPage =
      await page.evaluateHandle(`import("/runtime/js/dist/index.js").then(({ load }) => {
      const read = (file) => fetch(file).then((response) => response.arrayBuffer());
      return (each) => (${answer})(load, read, each);
    })`);
    for (const { expected, ...each } of cases) {
      assert.deepEqual(await inPage.evaluate((ask, each) => ask(each), each), expected, each.file);
    }
    assert.deepEqual(fetched, [`${build}.wasm`]);
  }
});

test("an owner's shelves are those of `pocketrec home`", async () => {
  const [kinds, shelves] = [new Set(), ["basket", "again", "new", "series", "because", "for-you"]];
  for (const path of MODELS) {
    const model = await load(readFileSync(path));
    const { ids, history, spelt } = sample(model);
    const shaped = { shelves, perShelf: 2, novelty: 0.5, exclude: [ids[8]] };
    for (const [visit, page, options, words] of [
      [1, 1, {}, []],
      [5, 2, shaped, ["--shelves", shelves, "-n", 2, "--novelty", 0.5, "--exclude", ids[8]]],
    ]) {
      const owner = model.owner();
      for (const entry of history) owner.record(entry);
      let found = [];
      for (let step = 1; step < visit + page; step++) {
        found = step <= visit ? owner.home(options) : owner.nextPage(options);
      }
      const places = found.flatMap(({ kind, because, items }) =>
        items.map(({ id }, at) => [kind, at + 1, id, because?.id ?? null]),
      );
      const where = ["--history", spelt, "--visit", visit, "--page", page];
      const expected = pocketrec("home", path, ...where, ...words);
      const cells = ({ shelf, rank, item, because }) => [shelf, rank, item, because];
      assert.deepEqual(places, expected.map(cells), `${path}, visit ${visit}`);
      for (const [kind] of places) kinds.add(kind);
    }
  }
  assert.deepEqual([...kinds].sort(), shelves.toSorted());
});

test("only simd.wasm has SIMD", () => {
  // A current engine cannot turn SIMD off, so this looks for the bytes of v128.load.
  const loads = (build) =>
    readFileSync(join(DIST, `${build}.wasm`), "latin1").split("\xfd\0\0").length - 1;
  assert.equal(loads("portable"), 0);
  assert.ok(loads("simd") > 0);
});
