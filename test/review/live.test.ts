import type { LiveInstance } from "../../src/cloud/records";
import { judge, parseFailOn } from "../../src/review/gate";
import { parsePlan } from "../../src/review/plan/plan";
import { reviewJson } from "../../src/review/report/json";
import { review } from "../../src/review/review";
import { brief, changeOf, constructPlan, fixture, hclPlan, slice } from "./plans";

const GROUP = "autoscaling_group.db";

/** A group's instances, each with one data volume that has this flag. */
const running = (group: string, flags: boolean[], more = {}) =>
  flags.map((deleteOnTermination, index) => ({
    id: `i-${index}`,
    autoScalingGroup: group,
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

async function live(documents: object | object[], instances: LiveInstance[]) {
  const asked: unknown[] = [];
  const plans = [documents].flat().map((document, index) => parsePlan({ ...document }, `plan${index}`));
  const reviewed = await review(
    plans,
    async (...question) => (asked.push(question), { account: "123456789012", instances, ending: [] }),
  );
  const json = JSON.parse(reviewJson(judge(reviewed, parseFailOn(), [])));
  return { ...json, asked, briefs: json.findings.map(brief) };
}

test("each instance's own flag and size decide", async () => {
  const { briefs, findings } = await live(
    hclPlan("second_pull_request"),
    running("second_pull_request", [true, false, true]),
  );
  expect(briefs).toEqual([`FAIL data-loss ${GROUP} /dev/xvdd 2×800`, `pass orphan ${GROUP} /dev/xvdd 1×800`]);
  expect(findings.map(({ volumeIds }) => volumeIds)).toEqual([["vol-0", "vol-2"], ["vol-1"]]);
});

test("instances that were protected pass, though their template still says true", async () => {
  const { passed, briefs } = await live(hclPlan("refresh"), running("refresh", [false, false, false]));
  expect([passed, briefs]).toEqual([true, [`pass orphan ${GROUP} /dev/xvdd 3×800`]]);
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
  const { briefs } = await live(slice(fixture("other-stack"), /^module\.outside\./), running("outside", [false]));
  expect(briefs).toEqual([`pass orphan ${GROUP} /dev/xvdd 1×800`]);
});

test("a slot's volume and a Kubernetes volume are no orphans", async () => {
  const plan = constructPlan("slotpause");
  const { name } = changeOf(plan, "aws_autoscaling_group").before;
  expect(await live(plan, running(name, [false]))).toMatchObject({ briefs: [], notes: [] });
  expect((await live(plan, running(name, [true]))).passed).toBe(false);
  const tags = { "kubernetes.io/created-for/pv/name": "pvc-1" };
  expect((await live(hclPlan("refresh"), running("refresh", [false], { tags }))).briefs).toEqual([]);
});

test("a group that AWS does not show keeps the plan's findings, with a note", async () => {
  const { passed, notes } = await live(hclPlan("destroy"), []);
  expect([passed, notes]).toEqual([false, [expect.stringContaining("AWS shows no instance of")]]);
});

test("a group of the same name on other templates can't clear the plan's findings", async () => {
  const strangers = running("destroy", [false]).map((each) => ({
    ...each,
    template: { id: "lt-other", version: "1" },
  }));
  const { findings } = await live(hclPlan("destroy"), strangers);
  expect(findings[0]).toMatchObject({
    kind: "unknown",
    fails: true,
    message: expect.stringContaining("another account"),
  });
});

test("an EKS node group's instances are its own, though they come from the copy that EKS makes of its template", async () => {
  const plan = hclPlan("eks_destroy");
  changeOf(plan, "aws_eks_node_group").before.resources = [{ autoscaling_groups: [{ name: "eks-db-1" }] }];
  const nodes = running("eks-db-1", [false]).map((each) => ({ ...each, template: { id: "lt-copy", version: "1" } }));
  expect((await live(plan, nodes)).briefs).toEqual(["pass orphan eks_node_group.db /dev/xvdd 1×800"]);
});

test("only what terminates is asked for, once for each region, and a remedy then names its region", async () => {
  const west = JSON.parse(JSON.stringify(hclPlan("rename")).replaceAll("us-east-1", "us-west-2"));
  const { asked, findings } = await live([hclPlan("destroy", "scale_in", "resize"), west], []);
  expect(asked).toEqual([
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
