import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import tseslint from "typescript-eslint";

// What the server embeds runs in a browser; everything else runs in Node.
const served = ["internal/**/*.js"];
const workers = ["internal/**/{sw,*worker*}.js"];

export default defineConfig(
  globalIgnores(["**/dist/", ".tools/"]),
  {
    extends: [js.configs.recommended],
    linterOptions: { reportUnusedDisableDirectives: "error" },
    rules: { eqeqeq: "error", "no-eval": "error", "no-implied-eval": "error", "no-var": "error", "prefer-const": "error" },
  },
  { ignores: served, languageOptions: { globals: globals.node } },
  { files: served, ignores: workers, languageOptions: { globals: globals.browser } },
  { files: workers, languageOptions: { globals: globals.serviceworker } },
  { files: ["**/*.{ts,mts}"], extends: [tseslint.configs.strict] },
);
