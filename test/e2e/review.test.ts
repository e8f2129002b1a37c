// Holds the review to the facts: apply the plan, and see which volumes are gone.
import { join } from "node:path";
import { CreateSnapshotCommand, DescribeSnapshotsCommand, DescribeVolumesCommand } from "@aws-sdk/client-ec2";
import {
  data,
  ebsDevice,
  group,
  instance,
  mapping,
  NEW_IMAGE,
  REFRESH,
  ROOT,
  rootDevice,
  template,
  uses,
  volume,
  writeModules,
} from "../review/hcl";
import { spawnIvol } from "../testbed/cli";
import { type Emulator, startEmulator } from "../testbed/emulator";
import { scratch } from "../testbed/files";
import { workspace } from "../testbed/terraform";

const BOTH = template(ROOT + data(true) + mapping("/dev/xvde", 100, false));
const DISKS = rootDevice(30, true) + ebsDevice("/dev/sdg", 70, true) + ebsDevice("/dev/sdh", 50, false);
const REFRESHED = group(uses() + REFRESH);
const twice = (text: string) => [text, text];
const CASES = {
  destroy: [...twice(BOTH + group()), ""],
  scale_in: [...twice(BOTH + group()), BOTH + group(uses(), { desired: 1 })],
  replace: [...twice(instance(DISKS)), instance(DISKS, NEW_IMAGE)],
  two_pull_requests: [
    template(ROOT + data(true)) + group(),
    template(ROOT + data(false)) + group(),
    template(ROOT + data(false), { image: NEW_IMAGE }) + REFRESHED,
  ],
  gp2: [...twice(volume().replace("gp3", "gp2")), ""],
  retagged: [
    ...twice(template(ROOT + data(true)) + REFRESHED),
    template(`${ROOT}${data(true)}tags = { a = "b" }`) + REFRESHED,
  ],
};

let emulator: Emulator;
let offline;
let live;
let before: Awaited<ReturnType<typeof volumes>>;
let after: typeof before;

async function volumes() {
  const { Volumes = [] } = await emulator.ec2.send(new DescribeVolumesCommand({}));
  return new Map(Volumes.map((volume) => [volume.VolumeId!, volume]));
}

beforeAll(async () => {
  emulator = await startEmulator();
  const terraform = workspace(emulator.env);
  const write = (step: number) =>
    writeModules(
      terraform.folder,
      Object.fromEntries(Object.entries(CASES).map(([name, steps]) => [name, steps[step]!])),
    );
  for (const step of [0, 1]) {
    write(step);
    await terraform.apply("-parallelism=50", "-refresh=false");
  }
  write(2);
  const plan = JSON.stringify(await terraform.plan());
  const { env } = emulator;
  const findings = async (args: string[], options) => {
    const { code, stderr, stdout } = await spawnIvol(["review", "--format", "json", ...args], { env, ...options });
    expect({ code, stderr }).toEqual({ code: 1, stderr: "" });
    return JSON.parse(stdout).findings;
  };
  offline = await findings(["-"], { stdin: plan });
  // The saved plan itself, named from another folder.
  live = await findings([join(terraform.folder, "tfplan"), "--live"], { cwd: scratch() });
  before = await volumes();
  const [, VolumeId] = /^aws ec2 create-snapshot --volume-id (\S+)$/.exec(of(offline, "gp2", "data-loss")[0].command)!;
  await emulator.ec2.send(new CreateSnapshotCommand({ VolumeId }));
  await terraform.apply("-parallelism=50", "tfplan");
  after = await volumes();
}, 600_000);

afterAll(() => emulator?.stop());

const of = (findings, name: string, kind: string) =>
  findings.filter((finding) => finding.kind === kind && finding.address.startsWith(`module.${name}.`));
const idsOf = (findings): string[] => findings.flatMap(({ volumeIds }) => volumeIds).sort();
/** Each volume that some findings count, as its device and size. */
const counted = (findings) =>
  findings.flatMap(({ count, device, sizeGiB }) => Array(count).fill(`${device} ${sizeGiB}`)).sort();
const described = (ids: string[]) =>
  ids.map((id) => `${before.get(id)!.Attachments![0]!.Device} ${before.get(id)!.Size}`).sort();
const isGone = (id: string) => !after.has(id);
const isLeft = (id: string) => after.get(id)?.State === "available";

test.each([
  ["destroy", 6, 3],
  ["scale_in", 4, 2],
  ["replace", 2, 1],
])("%s: the volumes that go and that stay behind are those that both reviews count", (name, lost, kept) => {
  const gone = idsOf(of(live, name, "data-loss")).filter(isGone);
  const left = idsOf(of(live, name, "orphan")).filter(isLeft);
  expect([gone.length, left.length]).toEqual([lost, kept]);
  for (const findings of [offline, live]) {
    expect(counted(of(findings, name, "data-loss"))).toEqual(described(gone));
    expect(counted(of(findings, name, "orphan"))).toEqual(described(left));
  }
});

test("a flag that an earlier pull request set is unknown from the plan, and a loss with --live", () => {
  const data = (findings, kind) => of(findings, "two_pull_requests", kind).filter(({ root }) => !root);
  expect(data(offline, "data-loss")).toEqual([]);
  expect(data(offline, "unknown")).toMatchObject([{ device: "/dev/xvdd", fails: true }]);
  expect([...data(live, "unknown"), ...data(live, "orphan")]).toEqual([]);
  expect(idsOf(data(live, "data-loss")).map(isGone)).toEqual([true, true, true]);
});

test("no volume goes that the review did not name, and each that it named goes unless a scale-in spares it", () => {
  const named = idsOf(live.filter(({ kind }) => kind === "data-loss"));
  const spared = idsOf(of(live, "scale_in", "data-loss")).filter((id) => !isGone(id));
  expect([...before.keys()].filter(isGone).sort()).toEqual(named.filter((id) => !spared.includes(id)));
  expect(spared).toHaveLength(2);
});

test("the advice for a gp2 volume leaves a snapshot of it", async () => {
  const ids = idsOf(of(offline, "gp2", "data-loss"));
  const { Snapshots } = await emulator.ec2.send(
    new DescribeSnapshotsCommand({ Filters: [{ Name: "volume-id", Values: ids }] }),
  );
  expect([ids.map(isGone), Snapshots]).toMatchObject([[true], [{ State: "completed", VolumeSize: 200 }]]);
});

test("new tags on a template start no refresh, and the review reports none", () => {
  expect(of(offline, "retagged", "data-loss")).toEqual([]);
  // Its six volumes, and those of the instance that the scale-in spares.
  expect([...before.keys()].filter((id) => after.get(id)?.State === "in-use")).toHaveLength(6 + 3);
});
