// Finding and compiling the WebAssembly module.

/** The smallest module that needs SIMD: one function, with a local of the type v128. */
const NEEDS_SIMD = [
  0, 97, 115, 109, 1, 0, 0, 0, 1, 4, 1, 96, 0, 0, 3, 2, 1, 0, 10, 6, 1, 4, 1, 1, 123, 11,
];

/** Both builds give the same bits. */
export type Build = "simd" | "portable";

/** Supplies the bytes of `simd.wasm` or `portable.wasm`. */
export type WasmSource = (build: Build) => BufferSource | Promise<BufferSource>;

const compiled = new WeakMap<WasmSource, Promise<WebAssembly.Module>>();

async function fromPackage(build: Build): Promise<BufferSource> {
  // Bundlers find the files by this exact form.
  const url =
    build === "simd"
      ? new URL("./simd.wasm", import.meta.url)
      : new URL("./portable.wasm", import.meta.url);
  // An import of "node:fs" would trouble bundlers.
  const files = url.protocol === "file:" && globalThis.process?.getBuiltinModule?.("node:fs");
  if (files) return files.promises.readFile(url) as Promise<BufferSource>;
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url.href} gave the status ${response.status}`);
  return response.arrayBuffer();
}

/** Compiles once for each source, and tries again after a failure. */
export function compile(source: WasmSource = fromPackage): Promise<WebAssembly.Module> {
  const start = async (): Promise<WebAssembly.Module> => {
    const build = WebAssembly.validate(new Uint8Array(NEEDS_SIMD)) ? "simd" : "portable";
    try {
      return await WebAssembly.compile(await Promise.resolve<Build>(build).then(source));
    } catch (cause) {
      compiled.delete(source);
      throw new Error(`cannot load pocketrec's ${build}.wasm: ${String(cause)}`, { cause });
    }
  };
  const module = compiled.get(source) ?? start();
  compiled.set(source, module);
  return module;
}
