// Updates in place, made by editing a plan in which nothing else ends an instance.
import { casePlan, changeOf, expectFindings, hclPlan, jsonOf } from "./plans";

function updated(plan, type: string, before: object, after: object, after_unknown = {}) {
  const change = changeOf(plan, type);
  change.before = { ...change.before, ...before };
  Object.assign(change, { actions: ["update"], after: { ...change.before, ...after }, after_unknown });
  return plan;
}

const group = (before: object, after: object, unknown?: object) =>
  updated(casePlan("weights-1-to-4"), "aws_autoscaling_group", before, after, unknown);
const first = async (plan) => (await jsonOf(plan)).json.findings[0];
const MAY_END = { kind: "unknown", fails: true, device: "/dev/xvdf" };

const mixed = (...override: object[]) => {
  const [policy] = changeOf(casePlan("weights-1-to-4"), "aws_autoscaling_group").before.mixed_instances_policy;
  return { mixed_instances_policy: [{ ...policy, launch_template: [{ ...policy.launch_template[0], override }] }] };
};
const type = (instance_type: string, weighted_capacity = "") => ({ instance_type, weighted_capacity });
const suspended = (...suspended_processes: string[]) => ({ suspended_processes });
const ELB = { health_check_type: "ELB" };

test.each([
  ["an attribute of a later provider", {}, { made_up: true }, /change of made_up/],
  ["one within a block", {}, mixed({ ...type("m5.xlarge", "1"), made_up: 1 }), /override\.made_up/],
  ["the spread over zones", {}, { availability_zone_distribution: [{ a: "balanced-only" }] }, /availability_zone_dis/],
  ["the capacity's unit", {}, { desired_capacity_type: "vcpu" }, /unit of the group's capacity/],
  ["a first weight", mixed(), mixed(type("m5.large", "2")), /weights change/],
  ["a resumed process", suspended("Terminate", "Launch"), suspended("Launch"), /Resuming Terminate may/],
  ["resumed rebalancing", suspended("AZRebalance"), suspended(), /Resuming AZRebalance/],
  ["a load balancer's health check", { health_check_type: "EC2" }, ELB, /health checks change/],
  ["a new target group that checks health", ELB, { target_group_arns: ["a"] }, /health checks change/],
  ["capacity rebalancing", {}, { capacity_rebalance: true }, /Spot instances/],
  ["a smaller warm pool", { warm_pool: [{}], warm_pool_size: 2, max_size: 10 }, { max_size: 8 }, /warm pool/],
])("%s may end a group's instances", async (_, before, after, message) => {
  expect(await first(group(before, after))).toMatchObject({ ...MAY_END, message: expect.stringMatching(message) });
});

test("so may a doubtful attribute that is not known until apply, unlike a harmless one", async () => {
  expect(await first(group({}, {}, { context: true }))).toMatchObject(MAY_END);
  expect(await first(group({}, {}, { placement_group: true }))).toBeUndefined();
});

test.each([
  ["a cooldown", {}, { default_cooldown: 60, termination_policies: ["OldestInstance"] }],
  ["a default that is written out", {}, { desired_capacity_type: "units", made_up: false }],
  ["another instance type", {}, mixed(type("m6i.xlarge"), type("m5.xlarge", "1"))],
  ["weighted types in another order", mixed(type("a", "1"), type("b", "2")), mixed(type("b", "2"), type("a", "1"))],
  ["a process that is suspended", suspended(), suspended("Terminate")],
  ["rebalancing within one zone", { ...suspended("AZRebalance"), vpc_zone_identifier: ["a"] }, suspended()],
  ["fewer health checks", ELB, { health_check_type: "EC2" }],
  ["a target group whose health is ignored", {}, { target_group_arns: ["a"] }],
])("%s ends none", (_, before, after) => expectFindings(group(before, after), [[]]));

test.each([{ made_up: 1 }, { node_repair_config: [{ enabled: true }] }])(
  "%j may end a node group's nodes",
  async (after) => {
    const plan = updated(hclPlan("eks_quiet_labels"), "aws_eks_node_group", {}, after);
    expect(await first(plan)).toMatchObject({ kind: "unknown", fails: true, device: "/dev/xvdd" });
  },
);

test("switching node repair off ends no node", () => {
  const repair = (enabled: boolean) => ({ node_repair_config: [{ enabled }] });
  return expectFindings(updated(hclPlan("eks_quiet_labels"), "aws_eks_node_group", repair(true), repair(false)), [[]]);
});

describe("an instance", () => {
  const instance = (after: object, before = {}) =>
    first(updated(casePlan("user-data-stops-nvme"), "aws_instance", before, after));

  test("may not survive an attribute that is not known", async () => {
    expect(await instance({ made_up: 1 })).toMatchObject({ kind: "unknown", fails: true, root: true });
  });

  test("loses nothing to new tags, nor to a stop if it has no local disks", async () => {
    expect(await instance({ tags: { a: "b" } })).toBeUndefined();
    expect(await instance({ instance_type: "i4i.large" }, { instance_type: "m6i.large" })).toBeUndefined();
  });

  test("loses a safeguard when a shutdown starts to terminate it", async () => {
    expect(await instance({ instance_initiated_shutdown_behavior: "terminate" })).toMatchObject({
      kind: "retention-removed",
    });
  });

  test("loses its local disks when another resource stops it, which is unread if the plan lacks the instance", async () => {
    const plan = updated(casePlan("user-data-stops-nvme"), "aws_instance", {}, {});
    const change = { actions: ["create"], after: { instance_id: "i-0aa1", state: "stopped" } };
    plan.resource_changes.push({ address: "aws_ec2_instance_state.a", type: "aws_ec2_instance_state", change });
    expect(await first(plan)).toMatchObject({ subject: "instance-store", address: "aws_ec2_instance_state.a" });
    plan.resource_changes.shift();
    expect((await jsonOf(plan)).json.unread).toMatchObject([{ type: "aws_ec2_instance_state" }]);
  });
});

describe("a warm pool that reuses instances", () => {
  const scaledIn = (edit: (group, template) => void) => {
    const plan = casePlan("ok-warm-reuse");
    edit(changeOf(plan, "aws_autoscaling_group"), changeOf(plan, "aws_launch_template"));
    return first(plan);
  };

  test("may have no room for them", async () => {
    expect(await scaledIn(({ after }) => (after.max_size = 7))).toMatchObject(MAY_END);
  });

  test("saves none if its policy comes with the scale-in", async () => {
    expect(await scaledIn(({ before }) => (before.warm_pool = []))).toMatchObject({ kind: "data-loss", count: 2 });
  });

  test("stops them, which wipes their local disks", async () => {
    expect(await scaledIn((_, { before }) => (before.instance_type = "r6id.large"))).toMatchObject({
      subject: "instance-store",
      count: 2,
      fails: false,
    });
  });
});

test("a refresh that skips matching instances is a certain loss only with a new version", async () => {
  const instance_refresh = [{ preferences: [{ skip_matching: true }] }];
  const more = mixed(type("m5.xlarge", "1"), type("m6i.xlarge", "1"));
  expect(await first(group({ instance_refresh }, more))).toMatchObject(MAY_END);
  expect(await first(group({ instance_refresh: [{}] }, more))).toMatchObject({ kind: "data-loss" });
  const newImage = hclPlan("refresh");
  changeOf(newImage, "aws_autoscaling_group").after.instance_refresh = instance_refresh;
  expect(await first(newImage)).toMatchObject({ kind: "data-loss" });
});

describe("the tag of disposable devices", () => {
  const tagged = (value?: string) => ({ tag: [{ key: "ivol:disposable", value }] });

  test("may shrink, and change its spelling", () =>
    expectFindings(group(tagged("root xvdf"), tagged("/dev/sdf")), [[]]));

  test("fails the review if it is not known until apply", async () => {
    expect(await first(group(tagged("root"), tagged(), { tag: [{ value: true }] }))).toMatchObject({
      kind: "unknown",
      fails: true,
    });
  });

  test("may be unknown if no disk is left that it could take in", () =>
    expectFindings(group(tagged("root xvdf"), tagged(), { tag: [{ value: true }] }), [[]]));

  test("could be among tags that are not known at all, so their group is unread", async () => {
    const { code, json } = await jsonOf(group({}, {}, { tag: true }));
    expect([code, json.findings, json.unread]).toMatchObject([0, [], [{ type: "aws_autoscaling_group" }]]);
  });

  test("can't take in a device that only the running instances have", async () => {
    expect(await first(group({}, tagged("root xvdg")))).toMatchObject({
      kind: "retention-removed",
      device: "/dev/xvdg",
    });
  });

  test("counts too when a resource of its own sets it", async () => {
    const plan = group({}, {});
    const change = { actions: ["create"], after: { autoscaling_group_name: "db", ...tagged("root xvdf") } };
    plan.resource_changes.push({ address: "aws_autoscaling_group_tag.a", type: "aws_autoscaling_group_tag", change });
    await expectFindings(plan, [["FAIL retention-removed autoscaling_group_tag.a /dev/xvdf 8×500"]]);
  });

  test("does not excuse a root that is retained", async () => {
    const plan = hclPlan("storage_retained_root");
    const { before, after } = changeOf(plan, "aws_autoscaling_group");
    before.tag = after.tag = tagged("root").tag;
    expect(await first(plan)).toMatchObject({ kind: "retention-removed", root: true, fails: true });
  });
});

test.each([
  ["zones, while the state also has subnets", { availability_zones: ["b"] }],
  ["subnets, while the state also has zones", { vpc_zone_identifier: ["subnet-b"] }],
  ["subnets that give way to zones", { vpc_zone_identifier: [], availability_zones: ["b"] }],
])("a change of %s may terminate instances", async (_, next) => {
  const plan = hclPlan("storage_made_disposable");
  const change = changeOf(plan, "aws_autoscaling_group");
  Object.assign(change.before, { availability_zones: ["a"], vpc_zone_identifier: ["subnet-a"] });
  change.after = { ...change.before, ...next };
  expect(await first(plan)).toMatchObject({
    kind: "unknown",
    fails: true,
    message: expect.stringContaining("subnets or zones change"),
  });
});
