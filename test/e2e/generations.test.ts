// A restore creates, and never deletes. Each story is told in order: a test starts from the state that the last one left.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DeleteVolumeCommand } from "@aws-sdk/client-ec2";
import { CreateKeyCommand, KMSClient } from "@aws-sdk/client-kms";
import { parse } from "yaml";
import { spawnIvol } from "../testbed/cli";
import { type Emulator, startEmulator } from "../testbed/emulator";
import { type DeployedGroup, deployedGroup, DEVICES, tagsOf } from "./deployed-group";

jest.setTimeout(600_000);

let aws: Emulator;
beforeAll(async () => void (aws = await startEmulator()));
afterAll(() => aws?.stop());

const volumesOf = (size: number) => DEVICES.map((device) => ({ device, size, persistent: true }));
const onVolumes = (actions: Record<string, string>) =>
  Object.fromEntries(Object.entries(actions).filter(([address]) => address.startsWith("aws_ebs_volume.")));

describe("a slot that is restored in its own subnet", () => {
  let db: DeployedGroup;
  let original, first, second;
  const ids: Record<number, string[]> = {};
  const declare = (slot, size = 10) => db.declare({ slots: [slot], volumes: volumesOf(size) });

  beforeAll(async () => {
    db = deployedGroup(aws, "same-subnet");
    original = { name: "a", subnet: aws.subnets[0] };
    await declare(original);
    await db.terraform.apply();
    ids[1] = await db.boot("a");
    first = await db.restored(original);
  }, 600_000);

  test("goes back to its volumes by a plain revert, when one of the two new ones could not be created", async () => {
    await aws.setOutages({ unusableSnapshots: [first.volumes[1].snapshotId] });
    await declare(first);
    await expect(db.terraform.apply()).rejects.toThrow("VolumeLimitExceeded");
    await aws.setOutages({});
    expect((await db.volumes("a")).map(({ generation }) => generation)).toEqual([1, 1, 2]);

    await declare(original);
    await db.terraform.apply();
    expect(await db.boot("a")).toEqual(ids[1]);
    expect(await db.volumes("a")).toHaveLength(2);
  });

  test("comes up on new volumes in one apply, which changes nothing about the old ones", async () => {
    await declare(first);
    const actions = await db.plan();
    expect(onVolumes(actions)).toEqual({
      "aws_ebs_volume.ivol_db__a__gen2__d": "create",
      "aws_ebs_volume.ivol_db__a__gen2__e": "create",
    });
    expect(actions["aws_autoscaling_group.ivol_db__a"]).toBe("delete,create");
    await db.terraform.apply("tfplan");

    ids[2] = await db.boot("a");
    expect((await db.volumes("a")).map(({ VolumeId, State }) => [VolumeId, State])).toEqual([
      ...ids[1]!.map((id) => [id, "available"]),
      ...ids[2].map((id) => [id, "in-use"]),
    ]);
    const [group] = await db.scalingGroups("a");
    expect(group!.AutoScalingGroupName).toBe("db_a.same-subnet");
    expect(tagsOf(group)).toMatchObject({ "ivol:generation": "2", "ivol:previous": "1" });
  });

  test("fails the plan of a plain revert", async () => {
    await declare(original);
    expect(await db.planError()).toMatch(/would delete vol-\w+, vol-\w+ of slot a of db, .* `ivol restore --undo`/);
  });

  test("goes back by an undo, which deletes nothing", async () => {
    const undone = await db.undone(first);
    await declare(undone);
    await db.terraform.apply();
    expect(await db.boot("a")).toEqual(ids[1]);
    expect(await db.volumes("a")).toHaveLength(4);
    first = await db.undone(undone);
  });

  test("leaves its previous volumes alone when it is restored again and the group's volumes grow", async () => {
    await declare(first);
    await db.terraform.apply();
    expect(await db.boot("a")).toEqual(ids[2]);
    second = await db.restored(first);
    await declare(second, 20);
    await db.terraform.apply();
    ids[3] = await db.boot("a");
    expect((await db.volumes("a")).map(({ Size }) => Size)).toEqual([10, 10, 10, 10, 20, 20]);
  });

  test("after two restores, fails a plain revert even while paused, and goes back by an undo", async () => {
    await declare({ ...second, paused: true }, 20);
    await db.terraform.apply();
    await declare({ ...first, paused: true }, 20);
    expect(await db.planError()).toContain("would delete the generation that slot a of db is using");

    second = await db.undone(second);
    await declare(second, 20);
    await db.terraform.apply();
    expect(await db.boot("a")).toEqual(ids[2]);
    expect(await db.volumes("a")).toHaveLength(6);
  });

  test("never creates a previous volume again, and deletes those whose entry is removed", async () => {
    await aws.ec2.send(new DeleteVolumeCommand({ VolumeId: ids[1]![0] }));
    expect(await db.planError()).toContain(
      `${ids[1]![0]} is listed under previous as /dev/xvdd of slot a in generation 1`,
    );

    await declare({ ...second, previous: undefined }, 20);
    expect(await db.plan()).toEqual({
      "aws_autoscaling_group.ivol_db__a": "update",
      "aws_ebs_volume.ivol_db__a__e": "delete",
      "aws_ebs_volume.ivol_db__a__gen3__d": "delete",
      "aws_ebs_volume.ivol_db__a__gen3__e": "delete",
    });
  });
});

test("a group gets a new key by the steps that the refusal gives, with its last write and its old volumes", async () => {
  const db = deployedGroup(aws, "rekeyed");
  const slots = ["a", "b"].map((name) => ({ name, subnet: aws.subnets[0] }));
  const paused = slots.map((slot) => ({ ...slot, paused: true }));
  const credentials = { accessKeyId: "testing", secretAccessKey: "testing" };
  const kms = new KMSClient({ endpoint: aws.endpoint, region: "us-east-1", credentials });
  const key = (await kms.send(new CreateKeyCommand({}))).KeyMetadata!.Arn;
  const volumes = [{ device: DEVICES[0], size: 10, persistent: true }];
  const rekeyed = [{ ...volumes[0], key }];
  const run = (...args: string[]) =>
    spawnIvol([...args, "--group", "db", "--yes", "--format", "json"], { env: aws.env });

  await db.declare({ slots: paused, volumes });
  await db.terraform.apply();
  await db.declare({ slots: paused, volumes: rekeyed });
  expect(await db.planError()).toContain("pause every slot and apply, run `ivol backup`, make the edit");

  const file = join(db.terraform.folder, "db.yaml");
  expect(await run("backup", "--cluster", "rekeyed")).toMatchObject({ code: 0 });
  const restore = await run("restore", file);
  expect(restore).toMatchObject({ code: 0, json: { slots: [{ givenUpSeconds: 0 }, { givenUpSeconds: 0 }] } });
  await db.declare(parse(readFileSync(file, "utf8")).spec);
  await db.terraform.apply();
  for (const { name } of slots) {
    const [old, current] = await db.volumes(name);
    expect([old!.KmsKeyId === key, current!.KmsKeyId, await db.boot(name)]).toEqual([false, key, [current!.VolumeId]]);
  }
});
