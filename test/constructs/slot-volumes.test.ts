import { TerraformVariable } from "cdktf";
import { addGroup, newStack, synthesize } from "../testbed/synth";

const DISK = { device: "/dev/xvdd", size: 10, persistent: true };
const [A, B] = [
  { name: "a", subnet: "subnet-1" },
  { name: "b", subnet: "private-b" },
];
const resources = (props) => synthesize({ db: { slots: [A], volumes: [DISK], ...props } }).resource;

test("a slot's volume leaves a snapshot, unless that is switched off", () => {
  expect(resources({}).aws_ebs_volume.ivol_db__a__d.final_snapshot).toBe(true);
  expect(resources({ volumes: [{ ...DISK, finalSnapshot: false }] }).aws_ebs_volume.ivol_db__a__d.final_snapshot).toBe(
    false,
  );
});

test("only a volume that leaves no snapshot is tagged so", () => {
  const tagsOf = (fields) => resources({ volumes: [{ ...DISK, ...fields }] }).aws_ebs_volume.ivol_db__a__d.tags;
  expect(tagsOf({ finalSnapshot: false })).toEqual({ ...tagsOf({}), "ivol:final-snapshot": "false" });
  expect(tagsOf({})).not.toHaveProperty(["ivol:final-snapshot"]);
});

test("nothing that can change without an edit replaces a slot's volume", () => {
  const volume = (fields) =>
    resources({ slots: [{ ...A, paused: true }], volumes: [{ ...DISK, ...fields }] }).aws_ebs_volume.ivol_db__a__d;
  expect(volume({ encrypted: false })).not.toHaveProperty("encrypted");
  expect(volume({ key: "alias/db" }).lifecycle).toEqual({ ignore_changes: ["kms_key_id"] });
  expect(volume({ key: "arn:aws:kms:us-east-1:111122223333:key/a" })).not.toHaveProperty("lifecycle");
});

test("deleting a slot's volume has time for its final snapshot", () => {
  expect(resources({}).aws_ebs_volume.ivol_db__a__d.timeouts.delete).toBe("6h");
});

test.each([
  [0, "at least one subnet or slot"],
  [28, "Split the slots"],
])("%d slots of four volumes are refused", (count, fix) => {
  const slots = Array.from({ length: count }, (_, index) => ({ ...A, name: `s${index}` }));
  expect(() =>
    resources({ slots, volumes: [..."defg"].map((letter) => ({ ...DISK, device: `/dev/xvd${letter}` })) }),
  ).toThrow(fix);
});

test("respelling a device keeps its volume's address", () => {
  expect(Object.keys(resources({ volumes: [{ ...DISK, device: "/dev/sdd" }] }).aws_ebs_volume)).toEqual([
    "ivol_db__a__d",
  ]);
});

test("reordering slots changes nothing", () => {
  expect(JSON.stringify(resources({ slots: [B, A] }))).toBe(JSON.stringify(resources({ slots: [A, B] })));
});

test("a paused slot has no instance and keeps its volume", () => {
  const paused = resources({ slots: [{ ...A, paused: true }] });
  expect(paused.aws_autoscaling_group.ivol_db__a).toMatchObject({ min_size: 0, max_size: 0, desired_capacity: 0 });
  expect(resources({}).aws_ebs_volume).toMatchObject(paused.aws_ebs_volume);
});

test("of a running slot's volume, only a restore can change what would replace it, and that ends its instance", () => {
  const volumes = [{ device: "/dev/xvdd", snapshotId: "snap-1" }];
  const held = ["availability_zone", "encrypted", "kms_key_id"];
  const ignored = (slot) => resources({ slots: [slot] }).aws_ebs_volume.ivol_db__a__d.lifecycle.ignore_changes;
  expect(ignored({ ...A, volumes })).toEqual([...held, "snapshot_id"]);
  expect(ignored({ ...A, volumes, restorePoint: "2026-03-01T12:00:00Z" })).toEqual(held);
  expect(resources({}).aws_autoscaling_group.ivol_db__a.lifecycle.replace_triggered_by).toEqual([
    "aws_ebs_volume.ivol_db__a__d.id",
  ]);
});

test.each([
  [{ minSize: 3 }, { desired_capacity: 3 }],
  [{ minSize: 1, maxSize: 3 }, { wait_for_capacity_timeout: "0" }],
  [{ minSize: 3, suspendProcesses: ["Terminate"] }, { wait_for_capacity_timeout: "0" }],
])("a group with %j waits for no capacity but one that it states", (props, expected) => {
  const { desired_capacity, wait_for_capacity_timeout } = synthesize({ db: props }).resource.aws_autoscaling_group
    .ivol_db;
  expect({ desired_capacity, wait_for_capacity_timeout }).toEqual(expected);
});

test("a launch configuration maps only the volumes that are not persistent", () => {
  const { aws_launch_configuration } = resources({
    launch: "LaunchConfiguration",
    volumes: [DISK, { device: "/dev/xvde", size: 1 }],
  });
  expect(aws_launch_configuration.ivol_db__a.ebs_block_device).toMatchObject([{ device_name: "/dev/xvde" }]);
});

test("each slot's resources can be reached by its name", () => {
  const group = addGroup(newStack(), "db", { slots: [A, B], volumes: [DISK] });
  expect(group.slot("b").volumes["/dev/xvdd"]!.friendlyUniqueId).toBe("ivol_db__b__d");
  expect(() => group.slot("c")).toThrow("Its slots are: a, b.");
  expect(() => group.autoScalingGroup).toThrow("Use slot(name).");
});

test("a persistent volume's device can't be a token, since its address is made from it", () => {
  const stack = newStack();
  const device = new TerraformVariable(stack, "device", {}).stringValue;
  expect(() => addGroup(stack, "db", { slots: [A], volumes: [{ ...DISK, device }] })).toThrow("volumes[0].device");
});
