// Builds dist/: the package's script, its types, both WebAssembly modules, and the page.

import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, rmSync } from "node:fs";
import process from "node:process";

import { buildSync } from "esbuild";

const TARGET = "wasm32-unknown-unknown";
/** The oldest browsers that run what Rust compiles for that target. */
const BROWSERS = ["chrome75", "firefox79", "safari15"];

/**
 * @param {string} build
 * @param {string[]} flags
 */
function buildWasm(build, flags) {
  const folder = `../../target/wasm-${build}`;
  // Without padding in its numbers, a module is smaller and needs no reference types.
  const linking = ["-Clink-arg=--compress-relocations", "-Clink-arg=--export=__stack_pointer"];
  const config = `target.${TARGET}.rustflags=${JSON.stringify([...flags, ...linking])}`;
  const words = ["build", "--release", "--locked", "--target-dir", folder, "--config", config];
  execFileSync("../../tests/cross", [TARGET, ...words, "--quiet"], { stdio: "inherit" });
  copyFileSync(`${folder}/${TARGET}/release/pocketrec_js.wasm`, `dist/${build}.wasm`);
}

function buildScript() {
  buildSync({
    absWorkingDir: import.meta.dirname,
    entryPoints: ["src/index.ts"],
    outfile: "dist/index.js",
    bundle: true,
    format: "esm",
    target: BROWSERS,
    supported: { destructuring: true, "import-meta": true },
    minifySyntax: true,
  });
  const types = ["--declaration", "--emitDeclarationOnly", "--stripInternal", "--noCheck"];
  const language = ["--target", "es2022", "--module", "nodenext", "--types", "node"];
  const tsc = [
    "node_modules/typescript/bin/tsc",
    "--ignoreConfig",
    "src/index.ts",
    "--outDir",
    "dist",
  ];
  execFileSync(process.execPath, [...tsc, ...types, ...language], { stdio: "inherit" });
}

process.chdir(import.meta.dirname);
rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");
buildWasm("simd", ["-Ctarget-feature=+simd128"]);
buildWasm("portable", []);
buildScript();
for (const name of ["LICENSE-APACHE", "LICENSE-MIT"]) copyFileSync(`../../${name}`, `dist/${name}`);
