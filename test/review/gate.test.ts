import { ivol } from "../testbed/cli";
import { scratchFile } from "../testbed/files";
import { hclPlan, jsonOf, reviewOf } from "./plans";

const GROUP = "module.destroy.aws_autoscaling_group.db";

test.each([
  ["destroy", "none", 0],
  ["destroy", "orphan", 0],
  ["destroy", "orphan,default", 1],
  ["destroy_retained", "default", 0],
  ["destroy_retained", "Orphan, change", 1],
  ["unretain", "data-loss", 0],
  ["resize", "change", 1],
  ["flag_unknown", "default", 0],
  ["flag_unknown", "unknown", 1],
  ["image_update", "data-loss", 0],
])("%s with --fail-on %s exits %d", async (name, kinds, code) => {
  expect((await reviewOf(hclPlan(name), "--fail-on", kinds)).code).toBe(code);
});

test.each(["dataloss", "", "orphan,"])("--fail-on %j is refused, so that a slip can't open the gate", async (kinds) => {
  expect(await reviewOf(hclPlan("destroy"), "--fail-on", kinds)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--fail-on takes data-loss,"),
  });
});

test.each([
  [GROUP, 0],
  [`${GROUP}:/dev/xvdd`, 0],
  [`${GROUP}:sdd`, 0],
  [`${GROUP}:root`, 1],
  [`${GROUP}:/dev/xvde`, 1],
  [`${GROUP}:`, 1],
  ["module.destroy", 1],
  ["aws_autoscaling_group.db", 1],
])("--allow %s exits %d", async (allowance, code) => {
  expect((await reviewOf(hclPlan("destroy"), "--allow", allowance)).code).toBe(code);
});

test("an allowance accepts one loss, which is still shown", async () => {
  const { code, json } = await jsonOf(
    hclPlan("instance_replace"),
    "--allow",
    "module.instance_replace.aws_instance.db:root",
  );
  expect(code).toBe(1);
  expect(json.findings.filter(({ kind }) => kind === "data-loss")).toMatchObject([
    { device: "/dev/sdg", fails: true, accepted: null },
    { root: true, kind: "data-loss", fails: false, accepted: "allowed" },
  ]);
});

test("an address with a colon in its key can be allowed", async () => {
  const plan = hclPlan("hostile");
  expect((await reviewOf(plan, "--allow", plan.resource_changes[0].address)).code).toBe(0);
});

test("an allowance that matches nothing is noted, with what was likely meant", async () => {
  const { json } = await jsonOf(hclPlan("destroy"), "--allow", `${GROUP}s`);
  expect(json.notes).toEqual([`--allow ${GROUP}s matches no finding. Did you mean ${GROUP}?`]);
});

test("an allowance meant for one stack does not excuse another with the same addresses", async () => {
  const [staging, prod] = [1, 2].map(() => scratchFile("plan.json", JSON.stringify(hclPlan("destroy"))));
  const review = (allowance: string) => ivol(["review", staging!, prod!, "--format", "json", "--allow", allowance]);
  expect(await review(GROUP)).toMatchObject({ code: 2, stderr: expect.stringContaining("Name the plan") });
  const { findings } = (await review(`${staging}:${GROUP}`)).json;
  expect(findings.filter(({ fails }) => fails).map(({ plan }) => plan)).toEqual([prod]);
});

test("--profile without --live is refused, lest the review be taken for a live one", async () => {
  expect(await reviewOf(hclPlan("destroy"), "--profile", "prod")).toMatchObject({ code: 2, stdout: "" });
});
