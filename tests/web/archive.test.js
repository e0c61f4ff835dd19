// `npm pack`'s archive in an empty project: under Node, through Vite, and with its types.

import assert from "node:assert/strict";
import { copyFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";

import { build, createServer } from "vite";

import { DEMO, ROOT, folder, launch, pocketrec, run, serve } from "./common.js";

const project = folder();
const write = (name, text) => writeFileSync(join(project, name), text);
const pack = ["pack", "--ignore-scripts", "--silent", "--pack-destination", project];
const archive = run("npm", pack, { cwd: join(ROOT, "runtime/js") }).trim();
write("package.json", '{ "type": "module" }');
run("npm", ["install", "--offline", "--no-audit", `./${archive}`], { cwd: project });
mkdirSync(join(project, "public"));
for (const place of ["", "public"]) copyFileSync(DEMO, join(project, place, "model.pocketrec"));

const best = pocketrec("recommend", DEMO, "--history", "poetry-01")[0].item;
const ASK = `import { load } from "pocketrec";
  export async function ask() {
    const bytes = await (await fetch("/model.pocketrec")).arrayBuffer();
    return (await load(bytes)).recommend(["poetry-01"])[0].id;
  }`;

test("the guide's code runs under Node, and passes the type checker", () => {
  const guide = readFileSync(join(ROOT, "docs/javascript.md"), "utf8");
  const blocks = [...guide.matchAll(/^```js\n(.*?)^```/gms)].map(([, code]) => code);
  write("guide.js", `${blocks.join("")}console.log(model.recommend(["poetry-01"])[0].id);`);
  assert.equal(run("node", ["guide.js"], { cwd: project }).trim().split("\n").at(-1), best);

  write(
    "wrong.ts",
    `import type { Model } from "pocketrec";
    // @ts-expect-error: a history is no string
    export const list = (model: Model) => model.recommend("poetry-01");`,
  );
  const modules = join(ROOT, "runtime/js/node_modules");
  const options =
    "--noEmit --skipDefaultLibCheck --strict --allowJs --checkJs --module nodenext --types node --typeRoots";
  const words = [...options.split(" "), join(modules, "@types"), "guide.js", "wrong.ts"];
  run(join(modules, ".bin/tsc"), words, { cwd: project });
});

test("Vite serves it and builds it, for a page and for a worker", async () => {
  write("ask.js", ASK);
  write("worker.js", 'import { ask } from "./ask.js"; ask().then((id) => postMessage(id));');
  write(
    "index.html",
    `<script type="module">
    import { ask } from "./ask.js";
    const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
    worker.onmessage = async ({ data }) => (document.title = data + " " + (await ask()));
  </script>`,
  );
  const settings = { root: project, logLevel: "error" };
  await build(settings);
  const server = await createServer({ ...settings, server: { host: "127.0.0.1", port: 0 } });
  await server.listen();
  after(() => server.close());
  const page = await (await launch()).newPage();
  for (const address of [
    `${await serve(join(project, "dist"))}/index.html`,
    server.resolvedUrls.local[0],
  ]) {
    await page.goto(address);
    await page.waitForFunction("document.title");
    assert.equal(await page.title(), `${best} ${best}`, address);
  }
});

test("it holds the page and the licences", () => {
  for (const name of ["try.html", "LICENSE-MIT", "LICENSE-APACHE"]) {
    assert.ok(existsSync(join(project, "node_modules/pocketrec/dist", name)), name);
  }
});
