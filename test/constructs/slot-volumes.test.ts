import { App, TerraformStack, TerraformVariable } from "cdktf";
import { addGroup, newStack, synthesize, terraformOf } from "../testbed/synth";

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

test("neither the account's default encryption nor a rotated alias counts as an edit of a slot's volume", () => {
  const volume = (fields) => resources({ volumes: [{ ...DISK, ...fields }] }).aws_ebs_volume.ivol_db__a__d;
  const checked = (key) => volume({ key }).lifecycle.postcondition[0].condition;
  expect(volume({ encrypted: false })).not.toHaveProperty("encrypted");
  expect(checked("alias/db")).not.toContain("kms_key_id");
  expect(checked("arn:aws:kms:us-east-1:111122223333:key/a")).toContain("kms_key_id");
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
  expect(paused.aws_ebs_volume.ivol_db__a__d).toEqual(resources({}).aws_ebs_volume.ivol_db__a__d);
});

test("no edit replaces a slot's volume, also while the slot is paused", () => {
  const volumes = [{ device: "/dev/xvdd", snapshotId: "snap-1" }];
  const origin = ["availability_zone", "encrypted", "kms_key_id", "snapshot_id"];
  for (const slot of [A, { ...A, paused: true }]) {
    const { lifecycle } = resources({ slots: [{ ...slot, volumes }] }).aws_ebs_volume.ivol_db__a__d;
    expect(lifecycle.ignore_changes).toEqual(expect.arrayContaining(origin));
  }
});

test.each([
  [{}, { volumeMounts: [{ device: "/dev/sdd", path: "/var/lib/data", filesystem: "xfs" }] }, "xfs /var/lib/data"],
  [{}, { volumeMounts: [{ device: "/dev/xvdd", path: "/data" }] }, "ext4 /data"],
  [{ persistentVolume: {} }, { storageClasses: [{ name: "ivol", fsType: "xfs" }] }, "xfs PersistentVolume"],
  [{ persistentVolume: { mode: "Block" } }, {}, "block"],
  [{}, {}, "none"],
])("a plan shows how the guest uses a volume with %j in a group with %j", (fields, props, expected) => {
  const { tags } = resources({ volumes: [{ ...DISK, ...fields }], ...props }).aws_ebs_volume.ivol_db__a__d;
  expect(tags["ivol:mounts"]).toBe(expected);
});

test("a volume's own tags win over cloudLabels, and the Recycle Bin rule still finds it under another Name", () => {
  const slots = (tags) => [{ ...A, volumes: [{ device: "/dev/xvdd", volumeId: "vol-1", tags }] }];
  const { aws_ebs_volume, aws_rbin_rule } = resources({
    slots: slots({ Name: "old ${x}", team: "b" }),
    cloudLabels: { team: "a" },
    undelete: "1d",
  });
  expect(aws_ebs_volume.ivol_db__a__d.tags).toMatchObject({ Name: "old $${x}", team: "b" });
  expect(aws_rbin_rule.ivol_db.resource_tags).toEqual([{ resource_tag_key: "ivol:group", resource_tag_value: "db" }]);
  expect(() => resources({ slots: slots({ "ivol:slot": "b" }) })).toThrow("reserved");
});

describe("a restored slot", () => {
  const first = { generation: 1, subnet: A.subnet, volumes: [{ device: "/dev/xvdd", volumeId: "vol-1" }] };
  const restored = { ...A, generation: 2, volumes: [{ device: "/dev/xvdd", snapshotId: "snap-1" }], previous: [first] };

  test("loads its new volumes at the declared rate, which a blank volume can't have", () => {
    const volumes = resources({ slots: [restored, B], volumes: [{ ...DISK, initializationRate: 300 }] }).aws_ebs_volume;
    expect(volumes.ivol_db__a__gen2__d.volume_initialization_rate).toBe(300);
    expect(volumes.ivol_db__b__d).not.toHaveProperty("volume_initialization_rate");
  });

  test("tells its previous generations in the order in which it left them, for a program's undo", () => {
    const previous = [{ generation: 2, subnet: A.subnet, volumes: [] }, first];
    const { tag } = resources({ slots: [{ ...restored, generation: 3, previous }] }).aws_autoscaling_group.ivol_db__a;
    expect(tag).toContainEqual(expect.objectContaining({ key: "ivol:previous", value: "2 1" }));
  });

  test("may attach only its current volumes", () => {
    const { policy } = resources({ slots: [restored] }).aws_iam_role_policy.ivol_db;
    expect(policy.match(/aws_ebs_volume\.\w+\.arn/g)).toEqual(["aws_ebs_volume.ivol_db__a__gen2__d.arn"]);
  });

  test("can't use a number or a previous volume twice", () => {
    expect(() => resources({ slots: [{ ...restored, generation: 1 }] })).toThrow("generation 1 twice");
    expect(() => resources({ slots: [restored, { ...B, volumes: first.volumes }] })).toThrow("vol-1 is named twice");
  });

  test("under a launch configuration has its group replaced by a new name", () => {
    const { aws_autoscaling_group } = resources({ launch: "LaunchConfiguration", slots: [restored] });
    expect(aws_autoscaling_group.ivol_db__a.name).toBe("db_a_2.prod");
    expect(aws_autoscaling_group.ivol_db__a.lifecycle).not.toHaveProperty("ignore_changes");
  });

  test("is moved back to its own address when the old subnet's entry is removed, also with subnets of another stack", () => {
    const synthesised = (hasPrevious: boolean) => {
      const stack = newStack();
      const network = new TerraformStack(App.of(stack), "network");
      const [old, now] = ["old", "now"].map((name) => new TerraformVariable(network, name, {}).stringValue);
      const previous = hasPrevious ? [{ ...first, subnet: old! }] : undefined;
      addGroup(stack, "db", { slots: [{ ...restored, subnet: now!, previous }], volumes: [DISK] });
      stack.prepareStack();
      return terraformOf(stack);
    };
    const groups = Object.entries<{ max_size }>(synthesised(true).resource.aws_autoscaling_group);
    const [running] = groups.find(([, { max_size }]) => max_size === 1)!;
    expect(synthesised(false).moved).toContainEqual({
      from: `aws_autoscaling_group.${running}`,
      to: "aws_autoscaling_group.ivol_db__a",
    });
  });

  test("has the same addresses in each synthesis when its subnets are tokens", () => {
    const addresses = () => {
      const stack = newStack();
      const [old, now] = ["old", "now"].map((name) => new TerraformVariable(stack, name, {}));
      const previous = [1, 2].map((generation) => ({ generation, subnet: old!.stringValue, volumes: [] }));
      addGroup(stack, "db", {
        slots: [{ ...restored, subnet: now!.stringValue, generation: 3, previous }],
        volumes: [DISK],
      });
      return Object.keys(terraformOf(stack).resource.aws_autoscaling_group);
    };
    expect(addresses()).toHaveLength(2);
    expect(addresses()).toEqual(addresses());
  });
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
  expect(() => group.autoScalingGroup).toThrow("Use slot(name), or autoScalingGroups");
});

test("a persistent volume's device can't be a token, since its address is made from it", () => {
  const stack = newStack();
  const device = new TerraformVariable(stack, "device", {}).stringValue;
  expect(() => addGroup(stack, "db", { slots: [A], volumes: [{ ...DISK, device }] })).toThrow("volumes[0].device");
});
