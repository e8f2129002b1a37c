import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ivol, succeed } from "../testbed/cli";
import { ROOT } from "../testbed/files";
import { changeOf, constructPlan, fixture, hclPlan, jsonOf, reviewOf } from "./plans";

const FORMATS = ["text", "markdown", "json"];
const markdownOf = async (plan) => (await reviewOf(plan, "--format", "markdown")).stdout;

test("the report in the docs is a real one", async () => {
  const { stdout } = await reviewOf(
    JSON.parse(JSON.stringify(constructPlan("late")).replace(/(?<=ivol_|")late\b/g, "db")),
  );
  expect(readFileSync(join(ROOT, "docs/review.md"), "utf8")).toContain(`\n${stdout}\`\`\``);
});

test("a device has one entry, which leads with its gravest finding and says each sentence once", async () => {
  const plan = hclPlan("flag_unknown_refresh");
  const text = (await reviewOf(plan)).stdout;
  expect(text.match(/^\S+ {2}\S+$/gm)).toEqual(["disruption  module.flag_unknown_refresh.aws_autoscaling_group.db"]);
  const sentences = text.replace(/\s+/g, " ");
  expect(sentences.split("The instance refresh replaces the running instances.")).toHaveLength(2);
  expect(sentences).toMatch(/Also unknown \(\S+aws_launch_template.db\): .*Also orphan: These volumes stay behind/);
  expect((await jsonOf(plan)).json.findings.filter(({ root }) => !root)).toHaveLength(3);
});

test.each([
  ["destroy", "This plan destroys 3 volumes (1,500 GiB). It destroys 3 disposable volumes (60 GiB)."],
  ["mixed_override", "This plan destroys up to 3 volumes (1,500 GiB)."],
  ["pinned", "This plan may destroy an unknown number of volumes."],
  [
    "flag_unknown_refresh",
    "This plan puts blank disks in the place of 3 retained volumes (1,500 GiB). It leaves 3 volumes (1,500 GiB) behind, at $120.00 a month. It leaves 1 change unknown.",
  ],
  ["unretain", "This plan stops retaining 1 device."],
  ["volume_forget", "This plan leaves 1 volume (200 GiB) behind, at $16.00 a month."],
  ["image_root", "This plan may destroy 3 disposable volumes."],
  ["volume_grow", "This plan changes 1 device, which adds $13.00 a month."],
  [
    "storage_record_replaced",
    "This plan touches no volume that the review could read. Not read: 1 aws_route53_record.",
  ],
  ["quiet_create", "This plan touches no existing volume."],
])("the verdict on %s is no more exact than its findings", async (name, verdict) => {
  expect((await jsonOf(hclPlan(name))).json.verdict.slice(0, verdict.length)).toBe(verdict);
});

test.each([
  ["a tag on a subnet", "storage_subnet_tag"],
  ["a DNS record replaced", "storage_record_replaced"],
  ["a scale-out", "quiet_scale_out"],
  ["a Helm upgrade", "kube_release_upgraded"],
  ["a node upgrade with no data disk", "eks_upgrade"],
  ["a new image for nodes with local disks", "storage_local_refresh"],
])("%s passes in three lines or fewer", async (_, name) => {
  expect(hclPlan(name).resource_changes.some(({ change }) => change.actions[0] !== "no-op")).toBe(true);
  for (const format of ["text", "markdown"]) {
    const { code, stdout } = await reviewOf(hclPlan(name), "--format", format);
    expect(code).toBe(0);
    expect(stdout.split("\n").filter(Boolean).length).toBeLessThanOrEqual(3);
  }
});

test.each([
  [
    ["--allow", "module.destroy.aws_autoscaling_group.db"],
    /\(1,500 GiB\), which is accepted[^]*accepted loss \(allowed\)/,
  ],
  [["--fail-on", "none"], /^loss {2}module/m],
])("a review that passes with %j does not say data-loss", async (args, reads) => {
  const { code, stdout } = await reviewOf(hclPlan("destroy"), ...args);
  expect([code, stdout]).toEqual([0, expect.stringMatching(reads)]);
  expect(stdout).not.toContain("data-loss");
});

test("a change shows what it adds to the monthly cost", async () => {
  const [grown, added] = (await jsonOf(hclPlan("resize"))).json.findings;
  expect([grown.addedMonthlyUsd, added.addedMonthlyUsd]).toEqual([3 * (600 * 0.125 + 5000 * 0.065 - 500 * 0.08), 24]);
  expect((await reviewOf(hclPlan("resize"))).stdout).toContain("\n  adds $24.00 a month\n");
});

test("text fits 80 columns, but for addresses and commands, which people copy", async () => {
  const lines = (await reviewOf(fixture("hcl"))).stdout.split("\n");
  expect(lines.length).toBeGreaterThan(300);
  expect(lines.filter((line) => line.length > 80 && !/^ {2}`|^\S.* {2}module\./.test(line))).toEqual([]);
});

test("colour comes only on a terminal that wants it", async () => {
  const stdin = JSON.stringify(hclPlan("destroy"));
  expect((await ivol(["review", "-"], { stdin, color: true })).stdout).toContain("\u001b[31mdata-loss");
  expect((await ivol(["review", "-"], { stdin })).stdout).not.toContain("\u001b");
});

test.each(FORMATS)("%s holds no user data and nothing sensitive", async (format) => {
  const plan = hclPlan("secrets");
  const secrets = [btoa("password=hunter2"), "777", "888", "xvdq", "secret-"];
  for (const secret of secrets) expect(JSON.stringify(plan)).toContain(secret);
  const { code, stdout } = await reviewOf(plan, "--format", format);
  expect(code).toBe(1);
  for (const secret of [...secrets, "hunter2"]) expect(stdout).not.toContain(secret);
});

test("a plan that is sensitive throughout gets the same verdicts, and shows only addresses", async () => {
  const plan = structuredClone(fixture("hcl"));
  for (const { change } of plan.resource_changes) change.before_sensitive = true;
  const [hidden, open] = [await jsonOf(plan), await jsonOf(fixture("hcl"))];
  const verdicts = ({ json }) => json.findings.map(({ kind, address, fails }) => `${kind} ${address} ${fails}`).sort();
  expect(verdicts(hidden)).toEqual(verdicts(open));
  expect(hidden.stdout).not.toMatch(/\/dev\/|vol-|\bi-\w|gp3|500|ivol protect|from 3 to/);
});

describe("names from the plan stay text", () => {
  const NAME = "a|b\u001b[31m\u009b<img src=x>\n```\n@team `x` $(id) 'q' </details>";
  const plan = hclPlan("destroy", "resize");
  plan.resource_changes.find(({ type }) => type === "aws_autoscaling_group").address = NAME;
  changeOf(plan, "aws_launch_template").before.block_device_mappings[1].ebs[0].volume_type = NAME;

  test.each(FORMATS)("%s sends no terminal escape", async (format) => {
    const { stdout } = await reviewOf(plan, "--format", format);
    expect([stdout.includes("\u001b"), stdout.includes("\u009b")]).toEqual([false, false]);
  });

  test("Markdown keeps its cells and folds, and mentions nobody", async () => {
    const markdown = await markdownOf(plan);
    const rows = markdown.split("\n").filter((line) => line.startsWith("|"));
    expect(rows.map((row) => row.split(/(?<!\\)\|/).length)).toEqual(Array(7).fill(7));
    // Indented lines after a blank one are a code block, in which nothing is markup.
    const outsideCode = markdown.replace(/(?<=\n\n)( {4}.*\n)+/g, "");
    expect(outsideCode.match(/<\/details>/g)).toHaveLength(2);
    expect(outsideCode).not.toMatch(/<img|@team/);
  });

  test("a shell reads the remedy's words as they are", async () => {
    const named = hclPlan("destroy");
    const name = (changeOf(named, "aws_autoscaling_group").before.name = "it's $(a) `b` {c,d} *");
    const { command } = (await jsonOf(named)).json.findings[0];
    const { stdout } = await succeed("bash", ["-c", `ivol() { printf '%s\\n' "$@"; }; ${command}`]);
    expect(stdout.split("\n")).toEqual(["protect", "--group", name, "--device", "/dev/xvdd", "--yes", ""]);
  });
});

test("Markdown opens with its marker and verdict, shows what fails, and folds the rest", async () => {
  const [open] = (await markdownOf(hclPlan("refresh_and_retain"))).split("<details>");
  expect(open).toMatch(/^<!-- ivol-review -->\n### ❌ This plan destroys 3 volumes \(1,500 GiB\)\.\n/);
  expect(open!.match(/^\| [a-z].*/gm)).toEqual([expect.stringMatching(/data-loss .* 3 × 500 GiB gp3 \| \\\$120\.00/)]);
});

test("a comment that would be too long keeps the gravest findings, and counts the others", async () => {
  const plan = hclPlan("volume_grow", "volume_snapshot");
  const [mild, grave] = plan.resource_changes;
  plan.resource_changes = [...Array.from({ length: 900 }, (_, index) => ({ ...mild, address: `a.v${index}` })), grave];
  const markdown = await markdownOf(plan);
  expect(markdown.length).toBeLessThanOrEqual(65_536);
  expect(markdown.length).toBeGreaterThan(64_000);
  expect(markdown).toContain("| data-loss |");
  const leftOut = Number(/(\d+) more findings did not fit/.exec(markdown)![1]);
  expect(markdown.match(/^\| change /gm)!.length + leftOut).toBe(900);
});

test("one endless name can't fill the comment", async () => {
  const plan = hclPlan("volume_snapshot");
  plan.resource_changes[0].address = "<".repeat(100_000);
  const markdown = await markdownOf(plan);
  expect(markdown).toContain("| data-loss |");
  expect(markdown.length).toBeLessThanOrEqual(65_536);
});
