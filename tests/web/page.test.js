// The page, opened from a file in Chromium and used as a visitor would.

import assert from "node:assert/strict";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { load } from "../../runtime/js/dist/index.js";
import { DEMO, DIST, folder, launch, pocketrec, stored } from "./common.js";

const RATED = stored("0.1.0/cdae-rated.pocketrec");
const OTHER = stored("0.1.0/autorec-item.pocketrec");
const [browser, place] = [await launch(), folder()];
// Alone in a folder, so that it can lean on no other file.
const PAGE = join(folder(), "try.html");
copyFileSync(join(DIST, "try.html"), PAGE);

function file(name, contents) {
  writeFileSync(join(place, name), contents);
  return join(place, name);
}

/** Opens the page offline. The test fails if the page asks for anything or reports an error. */
async function visit(t, options, script) {
  const context = await browser.newContext({ offline: true, ...options });
  const page = await context.newPage();
  const [address, noticed] = [pathToFileURL(PAGE).href, []];
  page.on("request", (request) => request.url() === address || noticed.push(request.url()));
  page.on("console", (message) => noticed.push(message.text()));
  page.on("pageerror", (error) => noticed.push(error.message));
  t.after(async () => {
    await context.close();
    assert.deepEqual(noticed, []);
  });
  if (script) await page.addInitScript(script);
  await page.goto(address);
  await page.waitForSelector(".shelf");
  return page;
}

/** Waits until `give` has opened the last of some files, or the page has refused it. */
async function opening(page, paths, give) {
  await page.$$eval("#status, #problem", (lines) =>
    lines.forEach((line) => line.replaceChildren()),
  );
  await give();
  const name = basename(paths.at(-1));
  await page.waitForSelector(`:is(#status, #problem):has-text("${name}")`, { state: "attached" });
}

function drop(page, ...paths) {
  const files = paths.map((path) => [basename(path), [...readFileSync(path)]]);
  return opening(page, paths, () =>
    page.evaluate((files) => {
      const dataTransfer = new DataTransfer();
      for (const [name, bytes] of files)
        dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }, files),
  );
}

function choose(page, button, ...paths) {
  return opening(page, paths, async () => {
    const [chooser] = await Promise.all([
      page.waitForEvent("filechooser"),
      page.click(`text=${button}`),
    ]);
    await chooser.setFiles(paths);
  });
}

const texts = (page, selector) => page.locator(selector).allTextContents();
const idsIn = (page, selector) =>
  page.$$eval(`${selector} .item`, (items) => items.map((item) => item.dataset.id));

async function have(page, words) {
  await page.fill("#search", words);
  await page.press("#search", "Enter");
}

/** The items that the package puts on the first day's page. */
async function offers(path, history, query) {
  const owner = (await load(readFileSync(path))).owner();
  for (const interaction of history) owner.record(interaction);
  return owner.home({ ...query, day: 1, because: true }).flatMap((shelf) => shelf.items);
}

async function assertShows(page, path, history, query, selector = ".shelf") {
  const expected = (await offers(path, history, query)).map(({ id }) => id);
  assert.ok(expected.length > 0);
  assert.deepEqual(await idsIn(page, selector), expected);
}

test("the demo's shelves follow the history, the novelty and the tags", async (t) => {
  const page = await visit(t);
  assert.deepEqual(await texts(page, "h3"), ["Popular"]);
  const { file_bytes, ram_bytes } = pocketrec("inspect", DEMO);
  assert.deepEqual(
    (
      await page.$$eval("dd", (costs) => costs.map((cost) => parseInt(cost.title.replace(",", ""))))
    ).slice(0, 2),
    [file_bytes, ram_bytes],
  );

  await have(page, "HÁRBOUR murder");
  const history = ["mystery-01"];
  await assertShows(page, DEMO, history);
  assert.equal((await texts(page, ".reason"))[0], "Because of Murder at the Harbour");
  history.push({ id: (await idsIn(page, ".shelf"))[0], notInterested: true });
  await page.click(".shelf .reject");
  await assertShows(page, DEMO, history);
  await page.fill("#novelty", "1.5");
  await assertShows(page, DEMO, history, { novelty: 1.5 });
  await page.click("#tags >> text=mystery");
  await assertShows(page, DEMO, history, { novelty: 1.5, anyTags: ["mystery"] });
  await page.click("#tags >> text=mystery");
  const query = { novelty: 1.5, withoutTags: ["mystery"] };
  await assertShows(page, DEMO, history, query);
  await page.click("#undo");
  await assertShows(page, DEMO, ["mystery-01"], query);
  await page.click("#history .reject");

  const first = await idsIn(page, ".shelf");
  assert.deepEqual(await texts(page, "h3"), ["Popular"]);
  await page.click("#next-page");
  assert.ok((await idsIn(page, ".shelf")).every((id) => !first.includes(id)));
  for (let day = 1; day < 5; day++) await page.click("#next-day");
  assert.equal(await page.textContent("#when"), "Day 5, page 1");
  assert.notDeepEqual(await idsIn(page, ".shelf"), first);
});

test("the keyboard alone can search, have, rate and reject, without SIMD too", async (t) => {
  const page = await visit(t, {}, "WebAssembly.validate = () => false");
  await drop(page, RATED);
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  const focused = () => page.evaluate("document.activeElement.closest('.item')?.dataset.id");
  await press("/");
  await page.keyboard.type("crime-0");
  const found = await idsIn(page, "#found");
  await press("ArrowDown", "5", "ArrowDown", "Enter", "ArrowRight");
  const rejected = await focused();
  assert.ok((await idsIn(page, ".shelf")).includes(rejected));
  await press("x");
  const history = [{ id: found[0], rating: 5 }, found[1], { id: rejected, notInterested: true }];
  await assertShows(page, RATED, history);
  assert.ok(
    (await idsIn(page, ".shelf")).includes(await focused()),
    "the focus stays on the shelf",
  );
});

test("a second model stands beside the first, and a bad file loses nothing", async (t) => {
  const page = await visit(t);
  await have(page, "travel-02");
  await drop(page, RATED);
  assert.deepEqual(await texts(page, "#history li"), [], "the demo's history goes with it");
  await have(page, "crime-00");
  await drop(page, OTHER);
  const check = async () => {
    assert.deepEqual(await texts(page, ".model h2"), ["cdae-rated", "autorec-item"]);
    await assertShows(page, RATED, ["crime-00"], {}, ".shelf:nth-child(even)");
    await assertShows(page, OTHER, ["crime-00"], {}, ".shelf:nth-child(odd)");
  };
  await check();
  const all = await idsIn(page, ".shelf");
  const lone = all.filter((id) => all.indexOf(id) === all.lastIndexOf(id));
  assert.equal(await page.locator("mark").count(), lone.length);

  await drop(page, file("cut.pocketrec", readFileSync(DEMO).subarray(0, 999)));
  assert.match(await page.textContent("#problem"), /^Cannot open cut.pocketrec: cut short/);
  await check();
  await page.click(".model .reject");
  await assertShows(page, OTHER, ["crime-00"]);
});

test("a catalogue supplies titles, and they and the tags stay text", async (t) => {
  const page = await visit(t);
  const markup = "<img src=x onerror=alert(1)></script>&amp;";
  const rows = Array.from({ length: 120 }, (_, at) => `u${at % 40},i${at % 7}\n`);
  const tags = Array.from({ length: 7 }, (_, at) => `i${at},<b>bold</b>\n`);
  const model = join(place, "<i>.pocketrec");
  const log = file("log.csv", `user,item\n${rows.join("")}`);
  const items = ["--items", file("tags.csv", `item,tags\n${tags.join("")}`)];
  pocketrec(
    "train",
    log,
    ...items,
    "-o",
    model,
    "--model",
    "cdae",
    "--epochs",
    1,
    "--label",
    "<u>",
  );
  const titles = file(
    "titles.csv",
    `\ufeffyear;Title;sku\r\n1999;"${markup}";i1\r\n2001;"a ""b""\nc";i2\r\n`,
  );
  await drop(page, model, titles);
  assert.equal(await page.textContent("#catalogue-heading"), "2 titles from titles.csv");
  await have(page, "onerror");
  assert.deepEqual(await texts(page, "#history .title"), [markup]);
  assert.ok((await texts(page, ".shelf .title")).includes('a "b"\nc'));
  assert.deepEqual(await texts(page, "#tags button"), ["<b>bold</b>"]);
  assert.equal(await page.locator("body :is(img, b, i, u, script)").count(), 0);
  await page.click("#catalogue-heading");
  await page.selectOption("#title-column", { index: 0 });
  assert.deepEqual(await texts(page, "#history .title"), ["1999"]);

  for (const [contents, cause] of [
    [Buffer.from("item,title\ni1,Café\n", "latin1"), /not text in UTF-8/],
    ['item,title\ni1,"open\ni2,b\n', /row 2 has a quote that is never closed/],
    ["item,title\nx,y\n", /none of its columns holds the model’s ids/],
    ["", /needs a column of ids and a column of titles/],
  ]) {
    await choose(page, "Add titles", file("bad.csv", contents));
    assert.match(await page.textContent("#problem"), cause);
    assert.deepEqual(await texts(page, "#history .title"), ["1999"]);
  }
});

test("on a phone the first shelf is in sight, and nothing runs off the side", async (t) => {
  const viewport = { width: 360, height: 740 };
  const page = await visit(t, { viewport, isMobile: true, hasTouch: true });
  const width = () => page.evaluate("document.documentElement.scrollWidth");
  await page.tap("#found .have");
  assert.equal(await page.locator("#history li").count(), 1);
  assert.ok((await page.locator(".shelf .title").first().boundingBox()).y < viewport.height);
  assert.equal(await width(), viewport.width);
  await choose(page, "Open a model", RATED, OTHER);
  assert.equal(await page.locator(".model").count(), 2);
  assert.equal(await width(), viewport.width);
});

test("of 100,000 items, it draws only those that it shows", async (t) => {
  const page = await visit(t);
  const rows = Array.from({ length: 600 }, (_, at) => `u${at % 100},i${at % 31}\n`);
  const titles = Array.from({ length: 100_000 }, (_, at) => `i${at},Volume ${at}\n`);
  const model = join(place, "large.pocketrec");
  const inputs = [
    file("log.csv", `user,item\n${rows.join("")}`),
    "--items",
    file("all.csv", `item,title\n${titles.join("")}`),
  ];
  pocketrec(
    "train",
    ...inputs,
    "-o",
    model,
    "--titles",
    "--model",
    "cdae",
    "--hidden",
    8,
    "--epochs",
    1,
  );
  await choose(page, "Open a model", model);
  await page.fill("#search", "volume");
  assert.equal(await page.textContent("#found-heading"), "The first 20 of 100,000 titles");
  assert.ok((await page.locator("*").count()) < 1000);
  await have(page, "volume 99999");
  await assertShows(page, model, ["i99999"]);
});
