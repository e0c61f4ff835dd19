// What the tests share: the command, the stored models, and Chromium.

import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { delimiter, extname, join, resolve } from "node:path";
import { after } from "node:test";

import { chromium } from "playwright-core";

export const ROOT = resolve(import.meta.dirname, "../..");
export const DIST = join(ROOT, "runtime/js/dist");
export const DEMO = join(ROOT, "runtime/examples/shelf.pocketrec");
export const stored = (name) => join(ROOT, "tests/stored", name);

/** The demo's model, and every one that a release has stored. */
export const MODELS = [
  DEMO,
  ...readdirSync(stored(""), { recursive: true })
    .filter((name) => name.endsWith(".pocketrec"))
    .sort()
    .map(stored),
];

const TARGET = process.env.CARGO_TARGET_DIR ?? join(ROOT, "target");
const COMMAND = process.env.POCKETREC ?? join(TARGET, "debug/pocketrec");

export function run(program, words, options) {
  return execFileSync(program, words.map(String), { encoding: "utf8", stdio: "pipe", ...options });
}

/** The command's result, as JSON. */
export function pocketrec(...words) {
  return JSON.parse(run(COMMAND, [...words, "--format", "json"]));
}

/** An empty folder outside the checkout, which goes when the test or the file ends. */
export function folder() {
  const path = mkdtempSync(join(tmpdir(), "pocketrec-web-"));
  after(() => rmSync(path, { recursive: true }));
  return path;
}

export function startChromium() {
  const places = process.env.PATH.split(delimiter).map((place) => join(place, "chromium"));
  const executablePath = process.env.CHROMIUM ?? places.find((path) => existsSync(path));
  return chromium.launch({ executablePath });
}

/** Serves folders on the loopback, each under its prefix. An address with no extension is a blank page. */
export async function startServer(folders) {
  const types = {
    "": "text/html",
    ".html": "text/html",
    ".js": "text/javascript",
    ".mjs": "text/javascript",
    ".wasm": "application/wasm",
  };
  const server = createServer((request, response) => {
    const { pathname } = new URL(request.url, "http://localhost");
    const prefix = Object.keys(folders).find((own) => pathname.startsWith(own));
    const path = prefix && join(folders[prefix], pathname.slice(prefix.length));
    if (extname(pathname) && !existsSync(path)) return response.writeHead(404).end();
    response.writeHead(200, {
      "content-type": types[extname(pathname)] ?? "application/octet-stream",
      // These give the page a finer clock.
      "cross-origin-opener-policy": "same-origin",
      "cross-origin-embedder-policy": "require-corp",
    });
    response.end(extname(pathname) && readFileSync(path));
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  const close = () => server.close().closeAllConnections();
  return { address: `http://127.0.0.1:${server.address().port}`, close };
}

/** A browser that closes when the test or the file ends. */
export async function launch() {
  const browser = await startChromium();
  after(() => browser.close());
  return browser;
}

/** The address of a folder, which is served until then too. */
export async function serve(root) {
  const { address, close } = await startServer({ "/": root });
  after(close);
  return address;
}
