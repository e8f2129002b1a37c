// What a plan does to slots, in plans written by hand. test/e2e/review-slots.test.ts has real ones.
import { briefsOf, changed, expectFindings, jsonOf, planOf } from "./plans";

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
