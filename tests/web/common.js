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

export async function launch() {
  const places = process.env.PATH.split(delimiter).map((place) => join(place, "chromium"));
  const executablePath = process.env.CHROMIUM ?? places.find((path) => existsSync(path));
  const browser = await chromium.launch({ executablePath });
  after(() => browser.close());
  return browser;
}

/** Serves a folder on the loopback, and gives its address. */
export async function serve(root) {
  const types = { ".html": "text/html", ".js": "text/javascript", ".wasm": "application/wasm" };
  const server = createServer((request, response) => {
    const path = join(root, new URL(request.url, "http://localhost").pathname);
    if (!extname(path)) return response.writeHead(200, { "content-type": "text/html" }).end();
    if (!existsSync(path)) return response.writeHead(404).end();
    response.writeHead(200, { "content-type": types[extname(path)] ?? "application/octet-stream" });
    response.end(readFileSync(path));
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}
