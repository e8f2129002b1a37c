// The review of real plans, through one slot's life. A test starts from the state that the last one left.
import * as ec2 from "@aws-sdk/client-ec2";
import { flowed } from "../account/clusters";
import { spawnIvol } from "../testbed/cli";
import { type Emulator, IMAGE, startEmulator } from "../testbed/emulator";
import { type DeployedGroup, deployedGroup } from "./deployed-group";

jest.setTimeout(600_000);

let aws: Emulator;
let db: DeployedGroup;
let slot;
let others: object[] = [];

const HOOK = `resource "aws_autoscaling_lifecycle_hook" "drain" {
  name                   = "drain"
  autoscaling_group_name = aws_autoscaling_group.ivol_db__a.name
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
}`;

const declare = (next, more = {}) =>
  db.declare({
    slots: [next, ...others],
    stableAddress: {},
    volumes: [{ device: "/dev/xvdd", size: 10, persistent: true }],
    volumeMounts: [{ device: "/dev/xvdd", path: "/data", filesystem: "xfs" }],
    ...more,
  });

/** Plans and reviews. `findings` leaves out the expected loss of a root. */
async function review(...flags: string[]) {
  const stdin = JSON.stringify(await db.terraform.plan());
  const { code, stdout } = await spawnIvol(["review", "-", "--format", "json", ...flags], { stdin, env: aws.env });
  const { verdict, findings } = JSON.parse(stdout);
  return { code, verdict, findings: findings.filter(({ accepted }) => accepted !== "disposable") };
}

const saying = (pattern: RegExp) => expect.stringMatching(pattern);

async function apply(next) {
  await db.terraform.apply("tfplan");
  slot = next;
  if (!next.paused) await db.boot("a");
}

beforeAll(async () => {
  aws = await startEmulator();
  db = deployedGroup(aws, "prod");
  slot = { name: "a", subnet: aws.subnets[0] };
  db.terraform.write("hook.tf", HOOK);
  await declare(slot);
  await db.terraform.apply();
  await db.boot("a");
}, 600_000);
afterAll(() => aws?.stop());

test("a changed filesystem fails, and new backups come with the command that running instances need", async () => {
  const volumeMounts = [{ device: "/dev/xvdd", path: "/data", filesystem: "ext4" }];
  await declare(slot, { volumeMounts, backup: { every: "6h", keep: "7d" } });
  expect(await review()).toMatchObject({
    code: 1,
    findings: [
      { kind: "disruption", differences: [{ field: "mounts", before: "xfs /data", after: "ext4 /data" }] },
      { kind: "change", command: "ivol protect --cluster prod --group db --yes" },
    ],
  });
});

test("a restore is called one, with its point in time and the hook that its new group lacks", async () => {
  const restored = await db.restored(slot);
  await declare(restored);
  const address = "aws_autoscaling_group.ivol_db__a";
  expect(await review()).toMatchObject({
    code: 1,
    verdict: expect.stringContaining(
      `This plan restores 1 volume (10 GiB) to ${restored.restorePoint}. It drops what is attached`,
    ),
    findings: [
      { kind: "disruption", address, message: saying(/without aws_autoscaling_lifecycle_hook\.drain/) },
      { kind: "disruption", address, device: "/dev/xvdd", restorePoint: restored.restorePoint },
    ],
  });
  // The advice: with the group's id, Terraform creates the hook again.
  db.terraform.write("hook.tf", HOOK.replace("__a.name", "__a.id"));
  expect(await review("--allow", address)).toMatchObject({ code: 0, findings: [{ accepted: "allowed" }] });
  await apply(restored);
  db.terraform.write("hook.tf", "");
});

test("an undo is called one, and deletes nothing", async () => {
  await declare(await db.undone(slot));
  expect(await review("--live")).toMatchObject({
    verdict: saying(/^This plan undoes the restore of 1 volume \(10 GiB\)\./),
    findings: [{ kind: "disruption", message: saying(/goes back to its volumes of generation 1/) }],
  });
});

test("removing an entry of previous is a loss of those volumes alone", async () => {
  const paused = { ...slot, previous: undefined, paused: true };
  await declare(paused);
  expect(await review()).toMatchObject({
    verdict: saying(/^This plan deletes 1 previous volume \(10 GiB\)\./),
    findings: [{ kind: "data-loss", message: saying(/no undo can go back to generation 1\. A final snapshot/) }],
  });
  await apply(paused);
});

test("the move of a paused slot passes, and reports its new address", async () => {
  const moved = { ...(await db.restored(slot, "--subnet", aws.subnets[1])), paused: undefined };
  await declare(moved);
  expect(await review()).toMatchObject({
    code: 0,
    verdict: saying(/^This plan moves 1 volume \(10 GiB\) to another subnet\. It changes or releases 1 stable address/),
    findings: [
      { kind: "change", restorePoint: moved.restorePoint },
      { kind: "change", differences: [{ field: "privateIp", before: saying(/^\d+\./), after: "(known after apply)" }] },
    ],
  });
});

test("a slot that goes on without its stable address fails", async () => {
  await declare(slot, { stableAddress: undefined });
  expect(await review()).toMatchObject({
    code: 1,
    findings: [{ kind: "disruption", message: saying(/releases the stable address of slot a/) }],
  });
});

describe("a volume of an old server", () => {
  let VolumeId: string;
  let InstanceId: string;
  const taker = (more = {}) => [
    { name: "b", subnet: aws.subnets[0], volumes: [{ device: "/dev/xvdd", volumeId: VolumeId }], ...more },
  ];

  beforeAll(async () => {
    const old = `resource "aws_ebs_volume" "old" {
      availability_zone = "us-east-1a"
      size              = 10
      type              = "gp3"
      iops              = 4000
      encrypted         = true
      tags              = { Team = "ledger" }
    }`;
    db.terraform.write("old.tf", old);
    await declare(slot);
    await db.terraform.apply();
    const Filters = [{ Name: "tag:Team", Values: ["ledger"] }];
    VolumeId = (await aws.ec2.send(new ec2.DescribeVolumesCommand({ Filters }))).Volumes![0]!.VolumeId!;
    const run = new ec2.RunInstancesCommand({ ImageId: IMAGE, MinCount: 1, MaxCount: 1, SubnetId: aws.subnets[0] });
    InstanceId = (await aws.ec2.send(run)).Instances![0]!.InstanceId!;
    await aws.ec2.send(new ec2.AttachVolumeCommand({ VolumeId, InstanceId, Device: "/dev/xvdd" }));
  }, 600_000);

  test("fails a takeover that leaves it two owners, and shows the tags and IOPS that it would lose", async () => {
    others = taker({ paused: true });
    await declare(slot);
    const { code, findings } = await review();
    expect([code, findings[0].message]).toEqual([1, saying(/aws_ebs_volume\.old would own this volume too/)]);
    expect(findings.flatMap(({ differences }) => differences)).toEqual(
      expect.arrayContaining([
        { field: "tag Team", before: "ledger", after: "(not set)" },
        { field: "iops", before: "4000", after: "3000" },
      ]),
    );
  });

  test("passes for a paused slot once the old resource is removed, and fails the slot's start while it is held", async () => {
    db.terraform.write("old.tf", "removed {\n  from = aws_ebs_volume.old\n  lifecycle {\n    destroy = false\n  }\n}");
    expect(await review("--live")).toMatchObject({ code: 0 });

    others = taker();
    await declare(slot);
    const { code, findings } = await review("--live");
    expect([code, findings[0].message]).toEqual([1, expect.stringContaining(`held by ${InstanceId}`)]);
    await aws.ec2.send(new ec2.DetachVolumeCommand({ VolumeId, InstanceId }));
    expect(await review("--live")).toMatchObject({ code: 0 });
  });
});

describe("a volume that was deleted outside Terraform", () => {
  let VolumeId: string;

  beforeAll(async () => {
    others = [];
    await db.terraform.call("state", "rm", "aws_ebs_volume.old");
    db.terraform.write("old.tf", "");
    await declare({ ...slot, paused: undefined });
    await db.terraform.apply();
    VolumeId = (await db.volumes("a"))[0]!.VolumeId!;
    await aws.ec2.send(new ec2.DeleteVolumeCommand({ VolumeId }));
  }, 600_000);

  test("fails the plan that would start the slot on a new one, but not a destroy", async () => {
    const plan = (...flags: string[]) => db.terraform.attempt("plan", "-no-color", "-input=false", ...flags);
    const { code, stderr } = await plan();
    expect([code, flowed(stderr)]).toEqual([1, saying(/xvdd of slot a of db was deleted.*undelete`.*`ivol restore`/)]);
    expect(await plan("-destroy")).toMatchObject({ code: 0 });
  });

  test("fails the review of the pause that accepts a new one, after which the slot starts", async () => {
    await declare(slot);
    expect(await review()).toMatchObject({
      code: 1,
      findings: [{ kind: "disruption", volumeIds: [VolumeId], message: saying(/`ivol undelete`.*`ivol restore`/) }],
    });
    await apply(slot);
    await declare({ ...slot, paused: undefined });
    expect(await review()).toMatchObject({ code: 0 });
  });
});
