/** The weekly workflow's scripts, with the real `ivol` and a `gh` that records its arguments. */
import { chmodSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { parse } from "yaml";
import { BIN, run } from "../../testbed/cli";
import { ROOT, scratch } from "../../testbed/files";
import { usePagingServer } from "../../testbed/paging";
import { tool } from "../../testbed/tools";

const aws = usePagingServer();
const WORKFLOW = join(ROOT, "templates/github/audit.yml");
const { steps } = parse(readFileSync(WORKFLOW, "utf8")).jobs.audit;

function job(files = {}) {
  const npx = '#!/bin/sh\nshift 3\nexec "$NODE" "$IVOL" "$@"\n';
  const gh = '#!/bin/sh\necho "$*" > called\nprintf "%s" "$ISSUE"\n';
  const cwd = scratch({ "bin/npx": npx, "bin/gh": gh, ...files });
  for (const program of ["npx", "gh"]) chmodSync(join(cwd, "bin", program), 0o755);
  const env = {
    ...aws.env,
    ...{ PATH: join(cwd, "bin") + delimiter + process.env.PATH, NODE: process.execPath, IVOL: BIN },
    ...{ XDG_CACHE_HOME: cwd, GITHUB_OUTPUT: "output", GITHUB_REPOSITORY: "o/r" },
  };
  const file = (path: string) => readFileSync(join(cwd, path), "utf8");
  const step = async (name: string, more = {}) => {
    const script = steps.find((each) => each.name === name).run;
    return (await run("bash", ["-eo", "pipefail", "-c", script], { cwd, env: { ...env, ...more } })).code;
  };
  return { file, step };
}

test("it passes actionlint", async () => {
  const { code, stdout } = await run(tool("actionlint"), ["-shellcheck", tool("shellcheck"), WORKFLOW]);
  expect({ code, stdout }).toEqual({ code: 0, stdout: "" });
});

test("a finding passes the job and opens the issue, cut to what an issue holds", async () => {
  const account = "000000000001";
  aws.organization = [{ id: account, name: "payments" }];
  for (let count = 0; count < 1000; count++) aws.region("eu-west-1", account).volume({ "cost centre": "42" });
  const { file, step } = job();
  expect([await step("Audit", { MEMBER_ROLE: "audit", TAG: "cost centre" }), file("output")]).toEqual([0, "code=1\n"]);
  expect(file("audit.html")).toContain("$8,800.00");
  expect(await step("Update the issue", { CODE: "1" })).toBe(0);
  expect(file("called")).toMatch(/^api --silent repos\/o\/r\/issues --raw-field title=/);
  expect(file("issue.md")).toMatch(/^<!-- ivol-audit -->[^]*\| 42 \| \\\$8,800.00 \|[^]*\|\n\nThe rest is only in/);
  expect(file("issue.md").length).toBeLessThan(65_536);
});

test("an audit that can't run fails the job, and the issue says so", async () => {
  aws.refuse("DescribeRegions", "UnauthorizedOperation");
  const { file, step } = job();
  expect([await step("Audit"), await step("Update the issue", { CODE: "2" })]).toEqual([1, 0]);
  expect(file("issue.md")).toContain("ivol could not finish");
});

test.each([
  ["0", ""],
  ["1", " --raw-field state=open"],
  ["", " --raw-field state=open"],
])("after exit %j the same issue is updated, with %j", async (CODE, reopening) => {
  const { file, step } = job({ "audit.md": "verdict" });
  await step("Update the issue", { CODE, ISSUE: "7" });
  expect(file("called")).toBe(`api --silent --method PATCH repos/o/r/issues/7 --field body=@issue.md${reopening}\n`);
});
