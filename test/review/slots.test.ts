// What a plan does to slots, in plans written by hand. test/e2e/review-slots.test.ts has real ones.
import { briefsOf, changed, expectFindings, jsonOf, planOf, reviewOf } from "./plans";

const tagsOf = (slot: string, more = {}) => ({
  "ivol:cluster": "prod",
  "ivol:group": "db",
  "ivol:slot": slot,
  ...more,
});
const group = (slot: string, size = 1, more = {}) => ({
  name: `db_${slot}.prod`,
  ...{ min_size: size, max_size: size, desired_capacity: size },
  launch_template: [{ id: "lt-1", version: "1" }],
  tag: Object.entries(tagsOf(slot, { "ivol:persistent": "xvdd", ...more })).map(([key, value]) => ({ key, value })),
});
const volume = (more = {}, values = {}) => ({
  ...{ id: "vol-1", size: 500, type: "gp3", ...values },
  tags: tagsOf("a", { "ivol:device": "/dev/xvdd", ...more }),
});
const TEMPLATE = changed("aws_launch_template.db", { id: "lt-1", latest_version: 1 });
const REPLACE = { actions: ["delete", "create"] };
const failing = async (...changes: object[]) =>
  (await briefsOf(TEMPLATE, ...changes)).filter((line) => line.startsWith("FAIL"));

describe("slots that go down at once", () => {
  /** One letter for each slot: it is replaced, paused, deleted, kept, or idle already. */
  const slots = (fates: string) =>
    [...fates].map((fate, index) => {
      const [address, before] = [`aws_autoscaling_group.s${index}`, group(`s${index}`, fate === "i" ? 0 : 1)];
      if (fate === "r") return changed(address, before, before, REPLACE);
      return changed(address, before, { p: group(`s${index}`, 0), d: null, k: before, i: before }[fate]);
    });

  test.each([
    ["rr", 2],
    ["rrk", 2],
    ["rpkk", 2],
    ["ddk", 2],
    ["ppp", 3],
    ["rrkiii", 2],
  ])("are a disruption as %s", async (fates, count) => {
    expect(await failing(...slots(fates))).toEqual([`FAIL disruption autoscaling_group.s0 - ${count}×?`]);
  });

  test.each(["r", "rk", "rii", "rrkkk", "ddd"])("are none as %s", async (fates) => {
    expect(await failing(...slots(fates))).toEqual([]);
  });

  test("lead the verdict", async () => {
    const { json } = await jsonOf(planOf(TEMPLATE, ...slots("rrk")));
    expect(json.verdict).toMatch(/^This plan takes 2 slots down at once\./);
    expect(json.findings[0].message).toMatch(/^2 of the 3 running slots of db go down at once/);
  });
});

test.each([
  ["xfs /data", "ext4 /data", 1],
  ["xfs /data", "xfs /srv", 1],
  ["xfs /data", "none", 1],
  ["block", "ext4 PersistentVolume", 1],
  ["none", "xfs /data", 0],
  [undefined, "xfs /data", 0],
])("a volume that goes from %s to %s has %d disruptions", async (before, after, count) => {
  const remounted = changed("aws_ebs_volume.a", volume({ "ivol:mounts": before }), volume({ "ivol:mounts": after }));
  expect(await briefsOf(remounted)).toEqual(Array(count).fill("FAIL disruption ebs_volume.a /dev/xvdd 1×500"));
});

describe("a slot's volume that the plan creates", () => {
  const created = (more = {}) => changed("aws_ebs_volume.a", null, volume(more, { id: undefined }));
  const VANISHED: [string[], RegExp] = [
    ["FAIL disruption ebs_volume.a /dev/xvdd 1×500"],
    /`ivol undelete`.*`ivol restore`/,
  ];

  test("has vanished if the refresh found it deleted", () =>
    expectFindings({ ...planOf(created()), resource_drift: [changed("aws_ebs_volume.a", volume(), null)] }, VANISHED));

  test("has vanished if the slot's group had its device, though the state has lost it", () =>
    expectFindings(planOf(TEMPLATE, created(), changed("aws_autoscaling_group.a", group("a"))), VANISHED));

  test("is new if its slot or its device is", async () => {
    expect(await failing(created(), changed("aws_autoscaling_group.a", null, group("a")))).toEqual([]);
    expect(
      await failing(created({ "ivol:device": "/dev/xvde" }), changed("aws_autoscaling_group.a", group("a"))),
    ).toEqual([]);
  });
});

describe("a slot on volumes from a backup", () => {
  const SECOND = { "ivol:generation": "2", "ivol:restore-point": "2026-03-01T06:00:00Z" };
  const restored = changed("aws_ebs_volume.gen2", null, volume(SECOND, { id: undefined, snapshot_id: "snap-1" }));
  const old = changed("aws_ebs_volume.gen1", volume());
  const created = changed("aws_autoscaling_group.new", null, group("a", 1, SECOND));
  const retired = (size: number) =>
    changed("aws_autoscaling_group.a", group("a", size), group("a", 0, { "ivol:retired": "true" }));
  const RESTORE = ["FAIL disruption autoscaling_group.new /dev/xvdd 1×500"];

  test("is a restore if it was running when it moved, or had lost its group", async () => {
    expect(await failing(old, restored, retired(1), created)).toEqual(RESTORE);
    expect((await reviewOf(planOf(old, restored, created))).stdout).toMatch(/^restore {2}aws_autoscaling_group\.new$/m);
  });

  test("is promised an undo only if every device has a previous volume", async () => {
    const second = changed(
      "aws_ebs_volume.e",
      null,
      volume({ ...SECOND, "ivol:device": "/dev/xvde" }, { id: undefined }),
    );
    const said = async (...more: object[]) =>
      (await reviewOf(planOf(old, restored, created, ...more))).stdout.replace(/\s+/g, " ");
    expect(await said()).toContain("`ivol restore --undo` goes back");
    expect(await said(second)).toContain("this can't be undone");
  });

  test("passes if it was paused when it moved, or had no data before", async () => {
    expect(await failing(old, restored, retired(0), created)).toEqual([]);
    await expectFindings(planOf(restored, created), [
      ["pass change autoscaling_group.new /dev/xvdd 1×500"],
      /fills slot a/,
    ]);
  });

  test("names a load balancer that only its old group had", () => {
    const balanced = (...target_group_arns: string[]) => ({ ...group("a", 0), target_group_arns });
    const replaced = changed(
      "aws_autoscaling_group.a",
      balanced("arn:ours", "arn:by-hand"),
      balanced("arn:ours"),
      REPLACE,
    );
    return expectFindings(planOf(TEMPLATE, replaced), [
      ["FAIL disruption autoscaling_group.a - ?×?"],
      /without arn:by-hand\./,
    ]);
  });
});

describe("a slot that starts on a volume which it takes over", () => {
  const imported = changed("aws_ebs_volume.a", { id: "vol-1", size: 500, type: "gp3" }, volume(), {
    importing: { id: "vol-1" },
  });
  const server = { id: "i-1", ebs_block_device: [{ volume_id: "vol-1", device_name: "/dev/sdf" }] };
  const attachment = { volume_id: "vol-1", instance_id: "i-1" };
  const HELD = ["FAIL disruption ebs_volume.a /dev/xvdd 1×500"];
  const starting = (size: number) => changed("aws_autoscaling_group.a", null, group("a", size));

  test.each([
    ["an instance's state", changed("aws_instance.old", server)],
    ["an attachment", changed("aws_volume_attachment.old", attachment)],
  ])("fails while %s holds it, unless the slot is paused", async (_, holder) => {
    expect(await failing(imported, starting(1), holder)).toEqual(HELD);
    expect(await failing(imported, starting(0), holder)).toEqual([]);
  });

  test("passes if the same plan detaches it", async () => {
    const old = [changed("aws_instance.old", server), changed("aws_volume_attachment.old", attachment, null)];
    expect(await briefsOf(imported, starting(1), ...old)).toEqual(["pass change ebs_volume.a /dev/xvdd 1×500"]);
  });
});
