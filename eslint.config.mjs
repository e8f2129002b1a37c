import js from "@eslint/js";
import tseslint from "typescript-eslint";

// Each folder of src/, with the folders and packages that it may import. A folder may import only those above it here,
// so imports point one way: cli → features → spec → aws, kubernetes → text.
const borders = {
  text: { folders: [], packages: [] },
  "mount-options": { folders: ["text"], packages: [] },
  input: { folders: ["text"], packages: ["node:", "yaml", "js-yaml"] },
  report: { folders: ["text"], packages: ["node:", "string-width"] },
  aws: { folders: ["text"], packages: [] },
  kubernetes: { folders: ["text", "input"], packages: ["node:", "yaml"] },
  spec: { folders: ["text", "mount-options", "aws", "kubernetes"], packages: [] },
  manifest: { folders: ["text", "mount-options", "input", "aws", "kubernetes", "spec"], packages: ["node:", "yaml"] },
  schema: { folders: ["text", "mount-options", "aws", "spec"], packages: ["node:", "yaml"] },
  bootstrap: { folders: ["text", "mount-options", "aws", "kubernetes", "spec"], packages: ["node:", "yaml", "fflate"] },
  constructs: {
    folders: ["text", "aws", "spec", "manifest", "bootstrap"],
    packages: ["node:", "cdktf", "constructs", "@cdktf/provider-aws/lib/"],
  },
  karpenter: { folders: ["text", "input", "aws", "spec", "bootstrap", "constructs"], packages: [] },
  init: { folders: ["text", "input", "spec"], packages: ["node:"] },
  show: { folders: ["text", "report", "aws", "kubernetes", "spec"], packages: [] },
  cloud: { folders: ["text", "aws"], packages: ["node:", "@aws-sdk/", "@smithy/core/"] },
  review: { folders: ["text", "input", "report", "aws", "kubernetes"], packages: ["node:", "yaml"] },
  account: { folders: ["text", "input", "report", "aws", "kubernetes", "spec"], packages: ["node:", "zod"] },
  capacity: { folders: ["text", "input", "report", "kubernetes"], packages: ["node:"] },
};
const folders = [...Object.keys(borders), "cli"];

const unknownFolder = {
  files: ["src/**"],
  ignores: ["src/index.ts", ...folders.map((name) => `src/${name}/**`)],
  rules: {
    "no-restricted-syntax": [
      "error",
      {
        selector: "Program",
        message: "This file is in no folder that `borders` in eslint.config.mjs knows. Add a row.",
      },
    ],
  },
};

const border = (files, name, allowed) => ({
  files,
  rules: {
    "@typescript-eslint/no-restricted-imports": [
      "error",
      {
        patterns: [
          {
            regex: `^(?!${["\\.", ...allowed.packages].join("|")})`,
            message: `${name}/ may import only these packages: ${allowed.packages.join(", ") || "none"}.`,
          },
          ...folders
            .filter((other) => other !== name && !allowed.folders.includes(other))
            .map((other) => ({
              regex: `^(\\.\\./)+${other}(/|$)`,
              // The records that cloud/ returns are plain types, which load nothing.
              allowTypeImports: other === "cloud" && folders.indexOf(name) > folders.indexOf(other),
              message: `${name}/ may not import ${other}/.`,
            })),
        ],
      },
    ],
  },
});

export default tseslint.config(
  { ignores: ["dist", ".tools", "cdktf.out"] },
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    files: ["**/*.js"],
    languageOptions: { sourceType: "commonjs" },
  },
  {
    files: ["src/**/*.ts", "stacks/**/*.ts"],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { project: "./tsconfig.json" } },
    rules: { "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }] },
  },
  {
    files: ["templates/report/*.js"],
    languageOptions: { sourceType: "script", globals: { document: "readonly", window: "readonly" } },
  },
  unknownFolder,
  ...Object.entries(borders).map(([name, allowed]) => border([`src/${name}/**`], name, allowed)),
  border(["src/cli/**"], "cli", { folders, packages: ["node:", "commander", "yaml"] }),
);
