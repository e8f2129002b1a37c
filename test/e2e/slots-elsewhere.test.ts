// Generations, takeovers and longer backups after an upgrade, and in a child module. Each story is told in order.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { CreateSnapshotCommand, CreateVolumeCommand } from "@aws-sdk/client-ec2";
import { type Emulator, startEmulator } from "../testbed/emulator";
import { type DeployedGroup, deployedGroup } from "./deployed-group";

jest.setTimeout(600_000);

const device = "/dev/xvdd";
const volumes = [{ device, size: 10, persistent: true }];

let aws: Emulator;
beforeAll(async () => void (aws = await startEmulator()));
afterAll(() => aws?.stop());

async function newVolume() {
  const request = new CreateVolumeCommand({ AvailabilityZone: "us-east-1a", Size: 10, VolumeType: "gp3" });
  return (await aws.ec2.send(request)).VolumeId!;
}

describe("slots that c189d14 restored and took over", () => {
  let db: DeployedGroup;
  let slots, instances;
  const backup = { every: "6h", keep: "14d" };
  const running = () => Promise.all(["a", "b"].map(async (slot) => (await db.instances(slot))[0]!.InstanceId));
  const booted = async () => [await db.boot("a"), await db.boot("b")];

  beforeAll(async () => {
    const volumeId = await newVolume();
    const { SnapshotId: snapshotId } = await aws.ec2.send(new CreateSnapshotCommand({ VolumeId: volumeId }));
    slots = [
      { name: "a", subnet: aws.subnets[0], restorePoint: "2026-01-01T00:00:00Z", volumes: [{ device, snapshotId }] },
      { name: "b", subnet: aws.subnets[0], volumes: [{ device, volumeId }] },
    ];
    db = deployedGroup(aws, "upgraded");
    await db.declare({ slots, volumes, backup }, "c189d14");
    await db.terraform.apply();
    instances = await running();
  }, 600_000);

  test("keep their policy and their instances when copy, weekly and monthly are added", async () => {
    const longer = { ...backup, weekly: "84d", monthly: "365d", copy: { region: "eu-west-1", keep: "30d" } };
    await db.declare({ slots, volumes, backup: longer });
    const actions = await db.plan();
    expect(Object.entries(actions).filter(([, action]) => action !== "update")).toEqual([
      ["aws_dlm_lifecycle_policy.ivol_db__monthly", "create"],
      ["aws_dlm_lifecycle_policy.ivol_db__weekly", "create"],
    ]);
    expect(actions["aws_dlm_lifecycle_policy.ivol_db"]).toBe("update");
    await db.terraform.apply("tfplan");
    expect(await running()).toEqual(instances);
    expect(await db.plan()).toEqual({});
  });

  test("can be restored, and keep the volumes that they had", async () => {
    const before = await booted();
    slots = [await db.restored(slots[0]), await db.restored(slots[1])];
    await db.declare({ slots, volumes, backup });
    await db.terraform.apply();
    const after = await booted();
    for (const [index, slot] of ["a", "b"].entries()) {
      expect((await db.volumes(slot)).map(({ VolumeId }) => VolumeId)).toEqual([...before[index]!, ...after[index]!]);
    }
  });
});

describe("a child module under OpenTofu", () => {
  let db: DeployedGroup;
  let slot, volumeId: string, printed: string;

  beforeAll(async () => {
    db = deployedGroup(aws, "child", { program: "tofu", module: "groups" });
    volumeId = await newVolume();
    slot = { name: "a", subnet: aws.subnets[0], volumes: [{ device, volumeId }] };
    printed = await db.declare({ slots: [slot], volumes, stableAddress: {} });
  }, 600_000);

  test("fails the plan of a takeover without the root's import blocks, also under Terraform", async () => {
    const other = deployedGroup(aws, "child", { module: "groups" });
    await other.declare({ slots: [slot], volumes });
    for (const each of [db, other])
      expect(await each.planError()).toContain("put the import blocks that `ivol synth` prints");
  });

  test("takes the volume over with the blocks that synth printed, and has the slot among its outputs", async () => {
    db.terraform.write("imports.tf", printed.slice(printed.indexOf("import {")));
    db.terraform.write("outputs.tf", 'output "a" {\n  value = module.groups.slots.db.a\n}\n');
    await db.terraform.apply();
    expect(await db.boot("a")).toEqual([volumeId]);
    expect((await db.terraform.call("output", "-json", "a")).json).toMatchObject({
      address: (await db.instances("a"))[0]!.PrivateIpAddress,
      volume_ids: { [device]: volumeId },
    });
    rmSync(join(db.terraform.folder, "imports.tf"));
  });

  test("moves the slot to another zone, and back to its volume and address by an undo", async () => {
    const { PrivateIpAddress } = (await db.instances("a"))[0]!;
    slot = await db.restored(slot, "--subnet", aws.subnets[1]!, "--accept-lost-writes");
    await db.declare({ slots: [slot], volumes, stableAddress: {} });
    await db.terraform.apply();
    expect(await db.instances("a")).toMatchObject([{ SubnetId: aws.subnets[1] }]);
    expect(await db.boot("a")).not.toEqual([volumeId]);

    await db.declare({ slots: [await db.undone(slot)], volumes, stableAddress: {} });
    await db.terraform.apply();
    expect(await db.instances("a")).toMatchObject([{ PrivateIpAddress }]);
    expect(await db.boot("a")).toEqual([volumeId]);
    expect(await db.volumes("a")).toHaveLength(2);
    expect(await db.plan()).toEqual({});
  });
});
