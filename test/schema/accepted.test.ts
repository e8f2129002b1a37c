// What a release accepted, every later one accepts, apart from the refusals that the changelog announces. A release
// that accepts more adds files to accepted/, with one input on each line. No line there is ever changed or removed.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { checkMountOptions } from "../../src/mount-options";
import { manifest } from "./groups";
import { rulesBrokenBy } from "./verdicts";

const FOLDER = join(__dirname, "accepted");

/** Rules that refuse what could not work, or would have lost data. Each has an upgrade step in the changelog. */
const ANNOUNCED = ["volume-fate-unstated", "image-too-old", "xfs-size"];

/** Two letters after /dev/sd, which EC2 has never taken. */
const hasImpossibleDevice = (spec: unknown) => /"\/dev\/sd[a-z]{2}"/.test(JSON.stringify(spec));

const isRefused = (spec: unknown) =>
  rulesBrokenBy(manifest(spec)).some((rule) => !ANNOUNCED.includes(rule)) && !hasImpossibleDevice(spec);

const filesOf = (kind: string) => readdirSync(FOLDER).filter((name) => name.endsWith(`.${kind}.jsonl`));
const inputsIn = (name: string) =>
  readFileSync(join(FOLDER, name), "utf8")
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));

test.each(filesOf("groups"))("the groups of %s are still valid", (name) => {
  expect(inputsIn(name).filter(isRefused)).toEqual([]);
});

test.each(filesOf("mount-options"))("the options of %s are still valid", (name) => {
  const problems = inputsIn(name).flatMap(([filesystem, ...options]) =>
    checkMountOptions({ source: "local", filesystem }, options),
  );
  expect(problems).toEqual([]);
});
