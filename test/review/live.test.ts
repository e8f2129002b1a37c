import type { LiveInstance } from "../../src/cloud/records";
import { judge, parseFailOn } from "../../src/review/gate";
import { parsePlan } from "../../src/review/plan/plan";
import { reviewJson } from "../../src/review/report/json";
import { review } from "../../src/review/review";
import { brief, changeOf, constructPlan, fixture, hclPlan, slice } from "./plans";

const GROUP = "autoscaling_group.db";

const RETAINING = [false, false, false];

/** A group's instances, each with one data volume that has this flag. */
const running = (group: string, flags: boolean[], more = {}) =>
  flags.map((deleteOnTermination, index) => ({
    id: `i-${index}`,
    type: "m5.large",
    autoScalingGroup: group,
    tags: {},
    volumes: [
      {
        id: `vol-${index}`,
        device: "/dev/xvdd",
        root: false,
        deleteOnTermination,
        sizeGiB: 800,
        type: "gp3",
        tags: {},
        ...more,
      },
    ],
  })) as unknown as LiveInstance[];

async function live(documents: object | object[], instances: LiveInstance[], answer = {}) {
  const asked: unknown[] = [];
  const plans = [documents].flat().map((document, index) => parsePlan({ ...document }, `plan${index}`));
  const account = "123456789012";
  const reviewed = await review(plans, {
    instances: async (...question) => (asked.push(question), { account, instances, ending: [], ...answer }),
    storage: async () => ({ account, found: new Map(), ...answer }),
    inRegion: async () => [] as never,
  });
  const json = JSON.parse(reviewJson(judge(reviewed, parseFailOn(), [])));
  return { ...json, asked, briefs: json.findings.map(brief) };
}

test("each instance's own flag and size decide", async () => {
  const { briefs, findings } = await live(
    hclPlan("second_pull_request"),
    running("second_pull_request", [true, false, true]),
  );
  expect(briefs).toEqual([
    `FAIL data-loss ${GROUP} /dev/xvdd 2×800`,
    `FAIL disruption ${GROUP} /dev/xvdd 1×800`,
    `pass orphan ${GROUP} /dev/xvdd 1×800`,
  ]);
  expect(findings.map(({ volumeIds }) => volumeIds)).toEqual([["vol-0", "vol-2"], ["vol-1"], ["vol-1"]]);
});

test("instances that were protected lose no volume, though their template still says true", async () => {
  const { passed, briefs } = await live(hclPlan("refresh"), running("refresh", [false, false, false]));
  expect([passed, briefs]).toEqual([
    false,
    [`FAIL disruption ${GROUP} /dev/xvdd 3×800`, `pass orphan ${GROUP} /dev/xvdd 3×800`],
  ]);
});

test("a scale-in among unlike instances gives a bound for each fate", async () => {
  const { briefs } = await live(hclPlan("scale_in"), running("scale_in", [true, false, false]));
  expect(briefs).toEqual([`FAIL data-loss ${GROUP} /dev/xvdd ≤1×800`, `pass orphan ${GROUP} /dev/xvdd ≤2×800`]);
});

test("instances that were launched since the plan count", async () => {
  const { briefs } = await live(hclPlan("destroy_empty"), running("destroy_empty", [true]));
  expect(briefs).toEqual([`FAIL data-loss ${GROUP} /dev/xvdd 1×800`]);
});

test("a template outside the plan no longer matters", async () => {
  const { briefs } = await live(slice(fixture("other-stack"), /^module\.outside\./), running("outside", RETAINING));
  expect(briefs).toEqual([`pass orphan ${GROUP} /dev/xvdd 3×800`]);
});

test("a slot's volume is no orphan", async () => {
  const plan = constructPlan("slotpause");
  const { name } = changeOf(plan, "aws_autoscaling_group").before;
  expect(await live(plan, running(name, [false]))).toMatchObject({ briefs: [], notes: [] });
  expect((await live(plan, running(name, [true]))).passed).toBe(false);
});

test.each(["kubernetes.io/created-for/pv/name", "ebs.csi.aws.com/cluster", "CSIVolumeName", "k8s.io/etcd/main"])(
  "a volume tagged %s is no orphan of its group",
  async (key) => {
    expect((await live(hclPlan("refresh"), running("refresh", RETAINING, { tags: { [key]: "a" } }))).briefs).toEqual(
      [],
    );
  },
);

describe("for lack of an answer, no loss turns into a pass:", () => {
  const starting = { id: "i-9", autoScalingGroup: "destroy", tags: {}, volumes: [] } as unknown as LiveInstance;

  test.each([
    ["instances that AWS does not list", "destroy", running("destroy", [false])],
    ["those that a scale-in may choose", "scale_in", running("scale_in", [false])],
    ["one that shows no volumes yet", "destroy", [...running("destroy", RETAINING), starting]],
  ])("%s", async (_, name, instances) => {
    const { findings } = await live(hclPlan(name), instances);
    expect(findings[0]).toMatchObject({
      kind: "unknown",
      fails: true,
      message: expect.stringContaining("does not show"),
    });
  });

  test("a lone instance that shows no volumes", async () => {
    const plan = hclPlan("instance_tainted");
    const { id } = changeOf(plan, "aws_instance").before;
    expect((await live(plan, [{ ...starting, id }])).briefs).toEqual(["FAIL data-loss instance.db root 1×8"]);
  });

  test("a volume that only its instance lists", async () => {
    const undescribed = running("destroy", [true, true, true], { described: false, sizeGiB: null, type: null });
    expect((await live(hclPlan("destroy"), undescribed)).briefs).toEqual([`FAIL data-loss ${GROUP} /dev/xvdd 3×?`]);
  });
});

test("an instance that is ending anyway is not missed", async () => {
  const [last, ...others] = running("destroy", RETAINING);
  expect((await live(hclPlan("destroy"), others, { ending: [last] })).passed).toBe(true);
});

test("credentials for another account than the plan's are refused", async () => {
  await expect(live(hclPlan("destroy"), running("destroy", RETAINING), { account: "210987654321" })).rejects.toThrow(
    "is in the account 123456789012, and --live has credentials for 210987654321",
  );
});

test("a group that AWS does not show keeps the plan's findings, with a note", async () => {
  const { passed, notes } = await live(hclPlan("destroy"), []);
  expect([passed, notes]).toEqual([false, [expect.stringContaining("AWS shows no instance of")]]);
});

test("instances from other templates clear the plan's findings only if the plan names their account", async () => {
  const others = running("destroy", RETAINING).map((each) => ({ ...each, template: { id: "lt-other", version: "1" } }));
  const plan = hclPlan("destroy");
  expect((await live(plan, others)).passed).toBe(true);
  delete changeOf(plan, "aws_autoscaling_group").before.arn;
  const { findings } = await live(plan, others);
  expect(findings[0]).toMatchObject({
    kind: "unknown",
    fails: true,
    message: expect.stringContaining("another account"),
  });
});

test("an EKS node group's instances are its own, though they come from the copy that EKS makes of its template", async () => {
  const plan = hclPlan("eks_destroy");
  changeOf(plan, "aws_eks_node_group").before.resources = [{ autoscaling_groups: [{ name: "eks-db-1" }] }];
  const nodes = running("eks-db-1", RETAINING).map((each) => ({ ...each, template: { id: "lt-copy", version: "1" } }));
  expect((await live(plan, nodes)).briefs).toEqual(["pass orphan eks_node_group.db /dev/xvdd 3×800"]);
});

test("only what terminates is asked for, once for each region, and a remedy then names its region", async () => {
  const west = JSON.parse(JSON.stringify(hclPlan("rename")).replaceAll("us-east-1", "us-west-2"));
  const { asked, findings } = await live([hclPlan("destroy", "scale_in", "resize"), west], []);
  expect(asked).toMatchObject([
    ["us-east-1", { groups: ["destroy", "scale_in"], instanceIds: [] }],
    ["us-west-2", { groups: ["rename"], instanceIds: [] }],
  ]);
  expect(findings[2].command).toBe("ivol protect --group rename --device /dev/xvdd --region us-west-2 --yes");
});

test("plans of two accounts are refused", async () => {
  const other = JSON.parse(JSON.stringify(hclPlan("destroy")).replaceAll("123456789012", "210987654321"));
  await expect(live([hclPlan("destroy"), other], [])).rejects.toThrow("--live reads one account");
});

test("what the plan marks as sensitive stays hidden when AWS reports it", async () => {
  const { findings } = await live(
    hclPlan("secrets"),
    running("secret-group", [true], { device: "/dev/xvdq", sizeGiB: 777 }),
  );
  expect(findings[0]).toMatchObject({ kind: "data-loss", volumeIds: ["vol-0"] });
  expect(JSON.stringify(findings)).not.toMatch(/777|xvdq|secret-/);
});
