import js from "@eslint/js";
import tseslint from "typescript-eslint";

// Each folder of src/, with the folders and packages that it may import. Imports point one way: cli → features → spec.
const borders = {
  "mount-options": { folders: [], packages: [] },
  spec: { folders: ["mount-options"], packages: [] },
  input: { folders: ["spec"], packages: ["node:", "yaml"] },
  report: { folders: ["spec"], packages: ["node:"] },
  manifest: { folders: ["spec", "input", "mount-options"], packages: ["node:", "yaml"] },
  schema: { folders: ["spec", "mount-options"], packages: ["node:", "yaml"] },
  bootstrap: { folders: ["spec", "mount-options"], packages: ["node:", "yaml", "fflate"] },
  constructs: {
    folders: ["spec", "manifest", "bootstrap"],
    packages: ["node:", "cdktf", "constructs", "@cdktf/provider-aws/lib/"],
  },
  init: { folders: ["spec", "input"], packages: ["node:"] },
  cloud: { folders: ["spec"], packages: ["node:", "@aws-sdk/"] },
  review: { folders: ["spec", "input", "report"], packages: ["node:"] },
  audit: { folders: ["spec", "input", "report"], packages: ["node:"] },
  capacity: { folders: ["spec", "input", "report"], packages: ["node:"] },
};
const folders = [...Object.keys(borders), "cli"];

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
              allowTypeImports: other === "cloud" && name !== "spec",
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
  ...Object.entries(borders).map(([name, allowed]) => border([`src/${name}/**/*.ts`], name, allowed)),
  border(["src/cli/**/*.ts"], "cli", { folders, packages: ["node:", "commander", "yaml"] }),
);
