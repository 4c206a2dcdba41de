// lint.sh runs eslint from the top of the repository, so these patterns start there.
import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

const MARKUP_SINKS = ["innerHTML", "outerHTML", "insertAdjacentHTML", "srcdoc"];

export default typescript.config(
  { ignores: ["build*/", "output/", "**/node_modules/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": "error", "no-var": "error" } },
  { files: ["**/*.{js,mjs}"], languageOptions: { globals: globals.node } },
  // Parts of these run inside the page.
  {
    files: ["tests/browser/**/*.mjs", "tests/bench/page.mjs"],
    languageOptions: { globals: globals.browser },
  },
  {
    files: ["src/**/*.ts"],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
      "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
      "no-restricted-properties": [
        "error",
        ...MARKUP_SINKS.map((property) => ({
          property,
          message: "Names must stay text: use report/web/dom.ts.",
        })),
      ],
    },
  },
);
