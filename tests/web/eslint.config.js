// For all of the repository's JavaScript and TypeScript. tests/scripts/test-js runs it from the root.

import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  { ignores: ["**/dist/", "**/target/"] },
  js.configs.recommended,
  ...typescript.configs.strict,
  { languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
