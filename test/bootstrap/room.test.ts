// What the user data holds when room is short.
import fc from "fast-check";
import { fittedUserData } from "../../src/bootstrap/user-data";
import { ivol } from "../testbed/cli";
import { scratch } from "../testbed/files";
import { inRelease } from "../testbed/release";
import { BASE_PROPS } from "../testbed/synth";
import { unpack } from "./unpack";

const release = {
  ...jest.requireActual(inRelease("dist/bootstrap/script.js")),
  ...jest.requireActual(inRelease("dist/bootstrap/user-data.js")),
};

const part = (bytes: number) => [{ name: "mine.sh", type: "text/x-shellscript", content: "#".repeat(bytes) }];
const ONE = { volumes: [{ device: "/dev/xvdd", size: 1, persistentVolume: {} }] };

const specs = fc.record({
  volumes: fc.subarray([
    { device: "/dev/xvdd", size: 1, persistentVolume: {} },
    { device: "/dev/xvde", size: 1, persistentVolume: { mode: "Block" as const } },
    { device: "/dev/xvdf", size: 1, adopt: true, persistentVolume: {} },
    { device: "/dev/xvdg", size: 1, deleteOnTermination: false },
  ]),
  volumeMounts: fc.subarray([
    { device: "/dev/xvdg", path: "/var/lib/kubelet" },
    { device: "/dev/nvme1n1", path: "/data" },
  ]),
  localVolumes: fc.subarray([
    { name: "a", sparseLoopDevice: { size: "1Gi" } },
    { name: "b", rawBlockDevice: { devicePath: "/dev/sdz" }, persistentVolume: { mode: "Block" as const } },
    { name: "c", lvmLogicalVolume: { vgName: "vg", size: "1Gi" } },
  ]),
});

function filled(spec, context) {
  const used = release.composeUserData(release.guestScript(spec, context), part(0)).text.length;
  return fittedUserData({ ...spec, additionalUserData: part(16_384 - used) }, { ...context, reportState: true });
}

test("user data that the last release filled to its last byte still fits", () => {
  const contexts = fc.constantFrom(
    { tagVolumes: true },
    { tagVolumes: false },
    { tagVolumes: true, ownership: { a: "b" } },
  );
  fc.assert(
    fc.property(specs, contexts, (spec, context) => {
      expect(filled(spec, context).text).toBeDefined();
    }),
    { seed: 1, numRuns: 25 },
  );
});

test("beside a part whose size only the apply knows, the script keeps to the release's budget", () => {
  const everything = {
    volumes: [..."defg"].map((letter, at) => ({
      ...{ device: `/dev/xvd${letter}`, size: 1, adopt: true, deleteOnTermination: false },
      ...(at > 0 && { persistentVolume: { mode: at > 1 ? ("Block" as const) : ("Filesystem" as const) } }),
    })),
    volumeMounts: [
      { device: "/dev/xvdd", path: "/var/lib/kubelet", filesystem: "xfs" as const },
      { device: "/dev/nvme1n1", path: "/data" },
    ],
    localVolumes: [
      { name: "a", sparseLoopDevice: { size: "1Gi" } },
      { name: "b", rawBlockDevice: { devicePath: "/dev/sdz" } },
      { name: "c", lvmLogicalVolume: { vgName: "vg", size: "1Gi" } },
    ],
    additionalUserData: part(1),
  };
  const fitted = (isToken: boolean) =>
    fittedUserData(everything, { tagVolumes: true, ownership: { a: "b" } }, () => isToken);
  expect([false, true].map((isToken) => fitted(isToken).text!.length > 10_240)).toEqual([true, false]);
  expect(fitted(true).problems).toMatchObject([{ message: expect.stringContaining("its state") }]);
});

test("a full launch configuration that mounts a kernel name fits, and still checks whose disk that is", () => {
  const spec = { volumes: [{ device: "/dev/xvdd", size: 1 }], volumeMounts: [{ device: "/dev/nvme1n1", path: "/a" }] };
  const { script, problems } = filled(spec, { tagVolumes: false });
  expect(problems).toMatchObject([{ severity: "warning", message: expect.stringContaining("asking EC2") }]);
  expect(unpack(script!)).toContain("nvme id-ctrl");
  expect(unpack(script!)).not.toContain("DescribeVolumes");
  expect(unpack(fittedUserData(spec, { tagVolumes: false }).script!)).toContain("DescribeVolumes");
});

test.each([
  ["mount", { volumeMounts: [{ device: "/dev/xvdd", path: "/a", filesystem: "xfs" as const }] }],
  ["class", { ...ONE, storageClasses: [{ name: "ivol", fsType: "xfs" as const }] }],
])("the commands for xfs come only with a %s that has it", (_, spec) => {
  const program = (each: object) => unpack(fittedUserData(each, { tagVolumes: true }).script!);
  expect(program(spec)).toContain("xfs_growfs");
  expect(program(ONE)).not.toContain("xfs_");
});

test("healing goes before the state, each with a warning, and the error's way out works", async () => {
  const { cluster, ...placement } = BASE_PROPS;
  async function synth(bytes: number, more = {}) {
    const spec = { ...placement, ...ONE, ...more, additionalUserData: part(bytes) };
    const stdin = JSON.stringify({
      apiVersion: "ivol.dev/v1alpha1",
      kind: "InstanceGroup",
      metadata: { name: "db" },
      spec,
    });
    const { code, json } = await ivol(["synth", "-", "--cluster", cluster, "--out", scratch(), "--format", "json"], {
      stdin,
    });
    return [code, ...json.problems.map(({ message, fix }) => `${message} ${fix}`)];
  }
  const room = (context: object) =>
    16_384 - fittedUserData({ ...ONE, additionalUserData: part(0) }, { tagVolumes: true, ...context }).text!.length;

  expect(await synth(room({}))).toEqual([0]);
  expect(await synth(room({}) + 1)).toEqual([
    0,
    expect.stringMatching(/no room for the guest's healing \([^)]*\)\. Set guest.bucket/),
  ]);
  expect(await synth(room({ heal: false }) + 1)).toEqual([0, expect.stringMatching(/healing .* or its state/)]);
  expect(await synth(13_000)).toEqual([1, expect.stringContaining("Set guest.bucket")]);
  expect(await synth(13_000, { guest: { bucket: "mine" } })).toEqual([0]);
});
