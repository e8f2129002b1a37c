// Rules only loosen: what a release accepted, every later one accepts. A release that accepts more adds files to
// accepted/, with one input on each line. No line there is ever changed or removed.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { checkMountOptions } from "../../src/mount-options";
import { manifest } from "./groups";
import { rulesBrokenBy } from "./verdicts";

const FOLDER = join(__dirname, "accepted");

const filesOf = (kind: string) => readdirSync(FOLDER).filter((name) => name.endsWith(`.${kind}.jsonl`));
const inputsIn = (name: string) =>
  readFileSync(join(FOLDER, name), "utf8")
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));

test.each(filesOf("groups"))("the groups of %s are still valid", (name) => {
  expect(inputsIn(name).filter((spec) => rulesBrokenBy(manifest(spec)).length > 0)).toEqual([]);
});

test.each(filesOf("mount-options"))("the options of %s are still valid", (name) => {
  const problems = inputsIn(name).flatMap(([filesystem, ...options]) =>
    checkMountOptions({ source: "local", filesystem }, options),
  );
  expect(problems).toEqual([]);
});
