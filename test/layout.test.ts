import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import ts from "typescript";
import { run } from "./testbed/cli";
import { ROOT } from "./testbed/files";

const SOURCE = join(ROOT, "src");

test("no file of the source imports itself by way of others, not even for a type", () => {
  const files = readdirSync(SOURCE, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".ts"));
  const importsOf = (file: string) =>
    ts
      .preProcessFile(readFileSync(join(SOURCE, file), "utf8"))
      .importedFiles.filter(({ fileName }) => fileName.startsWith("."))
      .map(({ fileName }) => join(dirname(file), fileName))
      .flatMap((path) => files.filter((each) => each === `${path}.ts` || each === `${path}/index.ts`));
  const [done, cycles] = [new Set<string>(), [] as string[]];
  const visit = (file: string, trail: string[]) => {
    if (trail.includes(file)) cycles.push([...trail.slice(trail.indexOf(file)), file].join(" → "));
    else if (!done.has(file)) importsOf(file).forEach((next) => visit(next, [...trail, file]));
    done.add(file);
  };
  files.forEach((file) => visit(file, []));
  expect(importsOf("cli/bin.ts")).toContain("cli/main.ts");
  expect(cycles).toEqual([]);
});

test.each([
  ["src/extras/a.js", "export const a = 1;", "in no folder that `borders`"],
  ["src/text/a.js", 'export * from "../spec/types";', "text/ may not import spec/"],
  ["src/review/plan/a.js", 'export * from "cdktf";', "review/ may import only these packages"],
])("the lint rule refuses %s with %s", async (path, stdin, message) => {
  const eslint = join(ROOT, "node_modules/.bin/eslint");
  const { code, stdout } = await run(eslint, ["--stdin", "--stdin-filename", path], { cwd: ROOT, stdin });
  expect([code, stdout]).toEqual([1, expect.stringContaining(message)]);
});
