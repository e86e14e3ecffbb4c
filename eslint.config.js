import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import ts from "typescript-eslint";

export default defineConfig(
  globalIgnores(["**/dist", "pkg", "target", "js/generated", "www/build", "if-dist-is-missing-install-the-tarball"]),
  js.configs.recommended,
  ts.configs.strictTypeChecked,
  {
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      eqeqeq: ["error", "smart"],
      "@typescript-eslint/no-confusing-void-expression": [
        "error",
        { ignoreArrowShorthand: true, ignoreVoidReturningFunctions: true },
      ],
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
    },
  },
  // Tests pass wrong types on purpose, and need no annotations.
  { files: ["tests/**", "examples/*/test/**", "**/*.js"], extends: [ts.configs.disableTypeChecked] },
  // A user's game in plain JavaScript, which runs in pages, workers and Node.
  { files: ["tests/install/game/**"], rules: { "no-undef": "off" } },
  // These must run before anything is built, on any Node.
  { files: ["bin/*.js", "scripts/*.js"], rules: { "no-undef": "off" } },
  // A Pinus application, which its loader wants as CommonJS.
  { files: ["tests/servers/pinus/**"], rules: { "no-undef": "off", "@typescript-eslint/no-require-imports": "off" } },
);
