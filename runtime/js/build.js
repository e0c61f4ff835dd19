// Builds dist/: the package's script, its types, both WebAssembly modules, and the page.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import process from "node:process";

import { buildSync } from "esbuild";

const TARGET = "wasm32-unknown-unknown";
/** The oldest browsers that run what Rust compiles for that target. */
const BROWSERS = ["chrome75", "firefox79", "safari15"];
/**
 * These take a seventh off the gzipped module, as opt-level "s" would, and cost less speed. They do
 * not suit the portable kernel, which counts on unrolling.
 */
const FEWER_COPIES = [
  "-Cno-vectorize-loops",
  "-Cllvm-args=-inline-threshold=30",
  "-Cllvm-args=-inlinehint-threshold=60",
  "-Cllvm-args=-unroll-threshold=0",
  "-Cllvm-args=-unroll-runtime=false",
];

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
    minify: true,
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

/** @param {string} entry */
function bundle(entry) {
  const { outputFiles } = buildSync({
    absWorkingDir: import.meta.dirname,
    entryPoints: [entry],
    bundle: true,
    format: "esm",
    target: "es2022",
    minify: true,
    loader: { ".wasm": "binary", ".pocketrec": "binary" },
    write: false,
  });
  const text = outputFiles[0]?.text ?? "";
  return { text, hash: `'sha256-${createHash("sha256").update(text).digest("base64")}'` };
}

/** One file, whose policy has the browser refuse every request and any script but its own. */
function buildPage() {
  const [script, style] = [bundle("page/main.ts"), bundle("page/style.css")];
  const policy = [
    "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:",
    `script-src ${script.hash} 'wasm-unsafe-eval'; style-src ${style.hash}`,
  ];
  const head = [
    `<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}" />`,
    `<style>${style.text}</style>`,
    `<script type="module">${script.text}</script>`,
  ];
  const frame = readFileSync("page/index.html", "utf8");
  writeFileSync(
    "dist/try.html",
    frame.replace(/<!-- build\.js .* -->/, () => head.join("\n")),
  );
}

process.chdir(import.meta.dirname);
rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");
buildWasm("simd", ["-Ctarget-feature=+simd128", ...FEWER_COPIES]);
buildWasm("portable", []);
buildScript();
buildPage();
for (const name of ["LICENSE-APACHE", "LICENSE-MIT"]) copyFileSync(`../../${name}`, `dist/${name}`);
