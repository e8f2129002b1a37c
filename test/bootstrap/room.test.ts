// The guest program is always whole: it fits in the user data, or the error names guest.bucket.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import type { InstanceGroupSpec } from "../../src";
import { taggingContext } from "../../src/bootstrap/tagging";
import { userDataFor } from "../../src/bootstrap/user-data";
import { ivol } from "../testbed/cli";
import { ROOT, scratch } from "../testbed/files";
import { exampleUserData } from "./examples";
import { unpack } from "./unpack";

const script = (bytes: number) => [{ name: "mine.sh", type: "text/x-shellscript", content: "#".repeat(bytes) }];
const MIXED = parse(readFileSync(join(ROOT, "test/cases/healing-left-out.yaml"), "utf8"));

/** The exit code of `ivol synth`, followed by its problems. */
async function synth(more: InstanceGroupSpec) {
  const stdin = JSON.stringify({ ...MIXED, spec: { ...MIXED.spec, ...more } });
  const { code, json } = await ivol(["synth", "-", "--out", scratch(), "--format", "json"], { stdin });
  return [code, ...json.problems.map(({ message, fix }) => `${message} ${fix}`)];
}

test("a group with many kinds of volume gets retries, growth, fsck and its status, with no warning", async () => {
  expect(await synth({})).toEqual([0]);
  const program = unpack(userDataFor(MIXED.spec, { tagVolumes: true }).script!);
  for (const part of ["heal_volumes", "grow_filesystem", "e2fsck", "ivol:status"]) expect(program).toContain(part);
});

test("the program is the same up to the last byte of user data, and one byte more is an error that names guest.bucket", async () => {
  const beside = (bytes: number) =>
    userDataFor(
      { ...MIXED.spec, additionalUserData: script(bytes) },
      taggingContext({ name: "db", cluster: "prod", spec: MIXED.spec }),
    );
  const room = 16_384 - beside(0).text!.length;
  expect(beside(room).script).toBe(beside(0).script);
  expect(await synth({ additionalUserData: script(room) })).toEqual([0]);
  const tooLong = { additionalUserData: script(room + 1) };
  expect(await synth(tooLong)).toEqual([1, expect.stringContaining("Set guest.bucket")]);
  expect(await synth({ ...tooLong, guest: { bucket: "mine" } })).toEqual([0]);
});

const DEVICES = [..."defghijk"].map((letter) => `/dev/xvd${letter}`);
const persistent = DEVICES.map((device) => ({ device, size: 100, persistent: true }));
const modeAt = (index: number) => (index % 2 ? ("Block" as const) : ("Filesystem" as const));

test.each([
  [
    "PersistentVolumes",
    { volumes: persistent.map((each, at) => ({ ...each, persistentVolume: { mode: modeAt(at) } })) },
  ],
  [
    "mounts",
    {
      volumes: persistent,
      volumeMounts: DEVICES.map((device, at) => ({ device, path: `/data/${at}`, filesystem: "xfs" })),
    },
  ],
])("a slot with eight %s fits beside 3 KB of the user's own script", (_, spec) => {
  const slotVolumeIds = Object.fromEntries(DEVICES.map((device, at) => [device, `vol-0123456789abcdef${at}`]));
  const deferred = (value: unknown) => (/^vol-/.test(`${value}`) ? `${value}` : undefined);
  const context = { ...taggingContext({ name: "db", cluster: "prod", spec: {} }), slotVolumeIds, deferred };
  expect(userDataFor({ ...spec, additionalUserData: script(3072) }, context).problems).toEqual([]);
});

test("every example's user data, with its own scripts, leaves 3 KB to spare", async () => {
  const examples = Object.entries(await exampleUserData());
  expect(examples.map(([name]) => name)).toEqual(expect.arrayContaining(["eks", "from-manifest", "init", "postgres"]));
  expect(examples.filter(([, text]) => Buffer.byteLength(text) > 16_384 - 3072).map(([name]) => name)).toEqual([]);
});
