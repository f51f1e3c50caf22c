// The scripts of the HTML plan, and the CDK apps of the tests.
import { createRequire } from "node:module";

const { configs } = createRequire(`${process.cwd()}/.tools/eslint/`)("@eslint/js");
const globals = (...names) => Object.fromEntries(names.map((name) => [name, "readonly"]));

export default [
  configs.recommended,
  {
    files: ["src/**/*.js"],
    languageOptions: { sourceType: "script", globals: globals("document", "window") },
  },
  {
    files: ["tests/**/*.js"],
    languageOptions: { sourceType: "commonjs", globals: globals("process", "__dirname") },
  },
];
