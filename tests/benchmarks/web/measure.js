// `node measure.js WORK STOPWATCH` times what web.py has put in that folder, and prints JSON.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

import { load } from "../../../runtime/js/dist/index.js";
import { DIST, run, startChromium, startServer } from "../../web/common.js";
import { BATCH, ours } from "./racers.js";

const ROUNDS = 30;
const work = (name) => join(process.argv[2], name);
const lines = readFileSync(work("histories.txt"), "utf8").split("\n");
const histories = lines.map((line) => line.split(","));

/** Runs in Chromium. */
async function setUp(histories) {
  const read = async (name) => new Uint8Array(await (await fetch(name)).arrayBuffer());
  const { load } = await import("/dist/index.js");
  const { ours, theirs } = await import("/web/racers.js");
  const ort = await import("/work/node_modules/onnxruntime-web/dist/ort.wasm.bundle.min.mjs");
  const file = await read("/work/model.pocketrec");
  const ids = await (await fetch("/work/ids.json")).json();
  const model = await load(file);
  const portable = await load(file, { wasm: () => read("/dist/portable.wasm") });
  const float = await theirs(ort, "/work/float.onnx", ids, model, histories);
  const int8 = await theirs(ort, "/work/int8.onnx", ids, model, histories);
  globalThis.racers = {
    Chromium: ours(model, histories),
    "Chromium, without SIMD": ours(portable, histories),
    "ONNX Runtime Web, float": float.race,
    "ONNX Runtime Web, int8": int8.race,
  };
  return {
    names: Object.keys(globalThis.racers),
    agreement: Math.min(float.agreement, int8.agreement),
  };
}

async function timeLists(page) {
  const { names, agreement } = await page.evaluate(setUp, histories);
  const words = [work("model.pocketrec"), work("histories.txt"), "ids", BATCH];
  const racers = {
    Native: () => JSON.parse(run(process.argv[3], words)),
    Node: ours(await load(readFileSync(work("model.pocketrec"))), histories),
  };
  for (const name of names)
    racers[name] = () => page.evaluate((name) => globalThis.racers[name](), name);
  const least = {};
  for (let round = 0; round < ROUNDS; round++) {
    for (const [name, race] of Object.entries(racers)) {
      for (let repeat = 0; repeat < 3; repeat++) {
        least[name] = (await race()).map((time, at) => Math.min(time, least[name]?.[at] ?? time));
      }
    }
  }
  const mean = (times) => times.reduce((sum, time) => sum + time) / histories.length;
  const microseconds = Object.entries(least).map(([name, times]) => [name, mean(times)]);
  return { microseconds: Object.fromEntries(microseconds), agreement };
}

/** Runs in the page. Each time is the least of five, and includes the layout. */
async function usePage() {
  const [search, chooser] = ["search", "file"].map((id) => document.getElementById(id));
  const [file] = chooser.files;
  const type = (text) => Object.assign(search, { value: text }).dispatchEvent(new Event("input"));
  const open = () =>
    new Promise((opened) => {
      new MutationObserver(opened).observe(document.querySelector("#status"), { childList: true });
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(file);
      document.querySelector("[data-open=replace]").click();
      chooser.files = dataTransfer.files;
      chooser.dispatchEvent(new Event("change"));
    });
  const actions = {
    "Opening the file": open,
    "The first letter of a search": () => type("v"),
    "A later letter": () => type("vo"),
    "A tap on a shelf": () => document.querySelector(".shelf .have").click(),
  };
  const least = {};
  for (let round = 0; round < 5; round++) {
    for (const [name, act] of Object.entries(actions)) {
      const start = performance.now();
      await act();
      document.body.getBoundingClientRect();
      least[name] = Math.min(least[name] ?? Infinity, performance.now() - start);
    }
    type("");
  }
  return least;
}

const browser = await startChromium();
const server = await startServer({ "/dist": DIST, "/web": import.meta.dirname, "/work": work("") });
try {
  const page = await browser.newPage();
  await page.goto(server.address);
  const lists = await timeLists(page);
  await page.goto(pathToFileURL(join(DIST, "try.html")).href);
  await page.waitForSelector(".shelf");
  await page.setInputFiles("#file", work("large.pocketrec"));
  console.log(JSON.stringify({ ...lists, page: await page.evaluate(usePage) }));
} finally {
  server.close();
  await browser.close();
}
