// build.js embeds these files' bytes in the script.

declare module "*.wasm" {
  const bytes: Uint8Array<ArrayBuffer>;
  export default bytes;
}

declare module "*.pocketrec" {
  const bytes: Uint8Array<ArrayBuffer>;
  export default bytes;
}
