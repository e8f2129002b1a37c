import { chmodSync, readFileSync, realpathSync, truncateSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { ivol, run } from "../testbed/cli";
import { publicCases, ROOT, scratch, scratchFile } from "../testbed/files";
import { brief, changeOf, fixture, hclPlan, jsonOf, reviewOf } from "./plans";

const wrong = fixture("wrong");
const text = JSON.stringify(hclPlan("destroy"));
const pretty = JSON.stringify(hclPlan("destroy"), null, 2);
const reviewText = (stdin: string | Buffer) => ivol(["review", "-"], { stdin });

describe("what is not a plan is refused, with what it is and how to make one", () => {
  test.each([
    ["a state file", wrong.state, "is a state file"],
    ["a shown state", wrong.shownState, "is a state, which"],
    ["an empty state", wrong.emptyState, "is an empty state"],
    ["the log", wrong.log, "is the log that `terraform plan -json` prints"],
    ["a log that is cut off", wrong.log.slice(0, -20), "is the log"],
    ["the text", wrong.human, "is a plan's text for people"],
    ["the text in colour", wrong.coloured, "is a plan's text for people"],
    ["the text of no changes", wrong.unchanged, "is a plan's text for people"],
    ["HCL", 'resource "aws_instance" "a" {\n}\n', "is Terraform configuration"],
    ["cdktf's output", '{"resource":{},"terraform":{}}', "is Terraform configuration"],
    ["an encrypted plan", '{"meta":{},"encrypted_data":"AA=="}', "is encrypted by OpenTofu"],
    ["an empty file", " \n", "is empty"],
    ["a cut-off file", text.slice(0, 4000), "is cut off"],
    ["an error after a plan", `${wrong.empty}\nError: Failed to read the given file\n`, "holds an error"],
    ["a boxed error before one", `\u001b[31m│\u001b[0m \u001b[1mError: \u001b[0mNo\n${wrong.empty}`, "holds an error"],
    ["other JSON", '{"a":1}', "is JSON, but not a plan"],
    ["a list", "[]", "is JSON, but not a plan"],
    ["prose", "hello", "is not JSON"],
  ])("%s", async (_, input, what) => {
    const { code, stdout, stderr } = await reviewText(input);
    expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
    expect(stderr).toContain(what);
    expect(stderr).toContain("`terraform show -json tfplan > plan.json`");
  });
});

test("no cut of a plan passes for a plan", async () => {
  for (let end = 1; end < pretty.length; end += 397) expect((await reviewText(pretty.slice(0, end))).code).toBe(2);
});

test("an errored plan is never safe, whatever the gate", async () => {
  const { code, stdout, stderr } = await ivol(["review", "-", "--fail-on", "none"], { stdin: wrong.errored });
  expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
  expect(stderr).toContain("is an errored plan");
});

test.each([
  ["a later format", (plan) => (plan.format_version = "2.0"), "has plan format 2.0"],
  ["an unheard-of action", (plan) => (changeOf(plan, "aws_autoscaling_group").actions = ["melt"]), "[melt]"],
  ["a change with no actions", (plan) => delete changeOf(plan, "aws_autoscaling_group").actions, "has no actions"],
  ["a deletion with no values", (plan) => (changeOf(plan, "aws_autoscaling_group").before = null), "has no values"],
  ["changes that are no list", (plan) => (plan.resource_changes = {}), "is not a list"],
  ["a change that is no object", (plan) => plan.resource_changes.push(null), "has no address"],
])("%s is refused, not skipped", async (_, spoil, message) => {
  const plan = hclPlan("destroy");
  spoil(plan);
  expect(await reviewOf(plan)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});

test("a syntax error quotes nothing of the plan", async () => {
  const { code, stderr } = await reviewText('{"format_version":"1.2","password":hunter2}');
  expect(code).toBe(2);
  expect(stderr).not.toContain("hunter2");
});

test("a plan with no resources passes", async () => {
  expect(await reviewText(wrong.empty)).toMatchObject({ code: 0, stdout: "This plan touches no existing volume.\n" });
});

test.each([
  ["a byte order mark", `\uFEFF${text}`],
  ["UTF-16, as PowerShell redirects", Buffer.from(`\uFEFF${text}\r\n`, "utf16le")],
  ["big-endian UTF-16", Buffer.from(`\uFEFF${text}`, "utf16le").swap16()],
  ["indentation and CRLF", pretty.replaceAll("\n", "\r\n")],
  ["the lines of a CI wrapper", `[command]terraform-bin show -json tfplan\n${text}\n::debug::exitcode: 0\n`],
])("%s changes nothing", async (_, input) => {
  expect((await reviewText(input)).stdout).toBe((await reviewText(text)).stdout);
});

test("plans printed one after another are all reviewed", async () => {
  const stdin = `${JSON.stringify(hclPlan("quiet_move"))}\n${text}\n`;
  const { json } = await ivol(["review", "-", "--format", "json"], { stdin });
  expect(json.findings[0]).toMatchObject({ kind: "data-loss", plan: "(standard input)#2" });
});

test("a second plan after a byte order mark is reviewed too", async () => {
  const { code, json } = await ivol(["review", join(ROOT, "test/cases/both-plans-bom.json"), "--format", "json"]);
  expect([code, json.findings[0]]).toMatchObject([1, { kind: "data-loss", address: "aws_ebs_volume.x", sizeGiB: 500 }]);
});

test("a stack that Terragrunt failed to plan is exit 2, though another's plan is there", async () => {
  expect(await ivol(["review", join(ROOT, "test/cases/terragrunt-error.json")])).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining("terragrunt-error.json:2: this holds an error"),
  });
});

test("a line that is not understood is refused by its number, and is not quoted", async () => {
  const { code, stderr } = await reviewText(`${wrong.empty.trim()}\npassword = hunter2\n`);
  expect([code, stderr.includes("(standard input):2: "), stderr.includes("hunter2")]).toEqual([2, true, false]);
});

describe("a plan that has resources and lists no changes", () => {
  const inModule = (mode: string) => ({
    root_module: { child_modules: [{ resources: [{ mode, type: "a", address: "a.b" }] }] },
  });
  const reviewWith = (fields: object) => reviewOf({ format_version: "1.2", planned_values: {}, ...fields });

  test.each([
    ["in its state", { prior_state: { values: inModule("managed") } }],
    ["in its state, with an empty list", { prior_state: { values: inModule("managed") }, resource_changes: [] }],
    ["in its planned values", { planned_values: inModule("managed"), resource_changes: null }],
  ])("%s is refused", async (_, fields) => {
    expect(await reviewWith(fields)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("does not say what happens"),
    });
  });

  test("passes if they are all data sources", async () => {
    expect((await reviewWith({ prior_state: { values: inModule("data") } })).code).toBe(0);
  });
});

test("appending any text or plan to a failing plan never makes it pass", async () => {
  const lone = readFileSync(join(ROOT, "test/cases/both-plans-bom.json"), "utf8").trim().split("\n").at(-1)!;
  const failing = fc.constantFrom(text, pretty, lone);
  const plan = fc.oneof(
    failing,
    fc.constantFrom(wrong.empty, wrong.errored, wrong.shownState, JSON.stringify(hclPlan("quiet_move"))),
  );
  const piece = fc.oneof(
    plan,
    fc
      .tuple(plan, fc.nat(300), fc.boolean())
      .map(([whole, cut, head]) => (head ? whole.slice(0, cut) : whole.slice(-cut))),
    fc.constantFrom("\n", "\r\n", "\uFEFF", "\u001b[0m", "\0", "$ ", "::debug::stdout: ", "Warning: ", ",", "}", "[]"),
    fc.constant(',"resource_changes":[]}'),
    fc.string({ unit: "binary" }),
    fc.json(),
  );
  const codes = new Set<number | null>();
  await fc.assert(
    fc.asyncProperty(failing, fc.array(piece, { maxLength: 4 }), async (first, rest) => {
      const { code, stderr } = await reviewText(first + rest.join(""));
      codes.add(code);
      return code !== 0 && !stderr.includes("fault in ivol");
    }),
    { seed: Number(process.env.IVOL_SEED ?? 1), numRuns: 500 },
  );
  expect(codes).toEqual(new Set([1, 2]));
});

test("a file named twice is counted once", async () => {
  const path = scratchFile("plan.json", text);
  expect((await ivol(["review", path, path])).stdout).toContain("This plan destroys 3 volumes");
});

test("a file above the limit is refused unread", async () => {
  const path = scratchFile("plan.json", "");
  truncateSync(path, 500 * 2 ** 20 + 1);
  expect(await ivol(["review", path])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("larger than 500 MB"),
  });
});

describe("a saved plan", () => {
  const ZIP = "PK\u0003\u0004";
  const { PATH } = process.env;
  afterEach(() => void (process.env.PATH = PATH));

  function withPrograms(programs: Record<string, string>) {
    const scripts = Object.entries(programs).map(([name, body]) => [name, `#!/bin/sh\n${body}\n`]);
    const folder = scratch({ ...Object.fromEntries(scripts), "stack/plan": ZIP, "stack/.terraform/lock": "" });
    for (const name of Object.keys(programs)) chmodSync(join(folder, name), 0o755);
    process.env.PATH = folder;
    return folder;
  }

  test("is shown in its own folder, by tofu if terraform can't", async () => {
    const folder = withPrograms({ terraform: "exit 1", tofu: `pwd -P > where; echo '${wrong.empty}'` });
    expect((await ivol(["review", join(folder, "stack/plan")])).code).toBe(0);
    expect(readFileSync(join(folder, "stack/where"), "utf8").trim()).toBe(realpathSync(join(folder, "stack")));
  });

  test("that no program shows is refused with each one's reason", async () => {
    const folder = withPrograms({ terraform: "echo 'Error: no provider' >&2; exit 1" });
    const { code, stderr } = await ivol(["review", join(folder, "stack/plan")]);
    expect(code).toBe(2);
    expect(stderr).toContain("terraform: Error: no provider\n  tofu: not found on the PATH");
  });

  test("on standard input is refused", async () => {
    expect(await reviewText(ZIP)).toMatchObject({ code: 2, stderr: expect.stringContaining("is a saved plan") });
  });
});

test("without --live, neither the AWS SDK nor cdktf is loaded", async () => {
  const report = 'process.on("exit", () => console.error(Object.keys(require.cache).join("\\n")));';
  const args = ["--require", scratchFile("report.js", report), "--import", "tsx", "src/cli/bin.ts", "review", "-"];
  const { code, stderr } = await run(process.execPath, args, { cwd: ROOT, stdin: text });
  expect(code).toBe(1);
  expect(stderr).toContain("review/gate");
  expect(stderr).not.toMatch(/node_modules\/(@aws-sdk|@smithy|@?cdktf)/);
});

for (const path of publicCases(14, "plans", /\.json$/)) {
  test(`${path.split("/").at(-1)} gets findings that agree with its actions`, async () => {
    const plan = JSON.parse(readFileSync(path, "utf8"));
    const { code, json } = await jsonOf(plan);
    const destroyed = (plan.resource_changes ?? [])
      .filter(({ type, change }) => /^aws_(instance|ebs_volume)$/.test(type) && change.actions.includes("delete"))
      .map(({ address }) => address);
    const failing = json.findings.filter(({ fails }) => fails).map(({ address }) => address);
    expect([path, code, failing]).toEqual([path, Number(destroyed.length > 0), destroyed]);
    const acted = (plan.resource_changes ?? []).filter(({ change }) => /update|delete/.test(change.actions.join()));
    for (const finding of json.findings) {
      expect([brief(finding), acted.some(({ address }) => address === finding.address)]).toEqual([
        brief(finding),
        true,
      ]);
    }
  });
}

test("a line of a plan's text is not taken for a shell's prompt", async () => {
  const stdin = `${JSON.stringify(hclPlan("quiet_tags"))}\n  # aws_ebs_volume.db will be destroyed\n`;
  expect(await ivol(["review", "-"], { stdin })).toMatchObject({ code: 2, stdout: "" });
});
