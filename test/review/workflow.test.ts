import { chmodSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { parse } from "yaml";
import { ivol, run } from "../testbed/cli";
import { ROOT, scratch } from "../testbed/files";
import { findTool, tool } from "../testbed/tools";
import { hclPlan, reviewOf } from "./plans";

const WORKFLOW = join(ROOT, "templates/github/review.yml");
const { steps } = parse(readFileSync(WORKFLOW, "utf8")).jobs.review;

/** Runs a step as GitHub does, with `npx` and `gh` standing in as programs that record their arguments. */
async function runStep(name: string, env: Record<string, string>, files = {}) {
  const recorder = '#!/bin/sh\nprintf "%s\\n" "$@" > called\nprintf "%s" "$ANSWER"\n';
  const cwd = scratch({ "bin/npx": recorder, "bin/gh": recorder, "plans/prod.json": "", ...files });
  for (const program of ["npx", "gh"]) chmodSync(join(cwd, "bin", program), 0o755);
  const script = steps.find((step) => step.name === name).run;
  const { code } = await run("bash", ["-eo", "pipefail", "-c", script], {
    cwd,
    env: { PATH: join(cwd, "bin") + delimiter + process.env.PATH, GITHUB_STEP_SUMMARY: "summary", ...env },
  });
  const file = (path: string) => readFileSync(join(cwd, path), "utf8");
  return { code, file, called: file("called").trimEnd().split("\n") };
}

(process.env.CI || findTool("actionlint") ? test : test.skip)("the workflow passes actionlint", async () => {
  const { code, stdout } = await run(tool("actionlint"), ["-shellcheck", tool("shellcheck"), WORKFLOW]);
  expect({ code, stdout }).toEqual({ code: 0, stdout: "" });
});

test("it reviews with --live, and passes the description's allowances as they are written", async () => {
  const address = 'aws_instance.db["a $(b)"]:root';
  const { called } = await runStep("Review", { DESCRIPTION: `Why.\r\nivol-allow: ${address} \r\nivol-allow:\r\n` });
  expect(called.slice(2)).toEqual([
    "ivol",
    "review",
    "plans/prod.json",
    "--live",
    "--format",
    "markdown",
    "--allow",
    address,
  ]);
});

describe("the report's ivol-allow lines", () => {
  const plan = hclPlan("refresh_and_retain", "flag_unknown_refresh", "unretain", "instance_tainted");
  // Markdown has to escape all of this outside code.
  plan.resource_changes.find(({ type }) => type === "aws_instance").address = 'aws_instance.a_b["@x:https://y #1 <z>"]';
  const allowedBy = async (DESCRIPTION: string) => (await runStep("Review", { DESCRIPTION })).called.slice(8);

  test.each([
    ["one plan", ["prod.json"]],
    ["two plans with the same addresses", ["prod.json", "staging.json"]],
  ])("accept what fails in %s, and allow nothing while they are in the report", async (_, names) => {
    const folder = scratch(Object.fromEntries(names.map((name) => [name, JSON.stringify(plan)])));
    const review = (...args: string[]) => ivol(["review", ...names.map((name) => join(folder, name)), ...args]);
    const { code, stdout: report } = await review("--format", "markdown");
    expect([code, await allowedBy(report)]).toEqual([1, []]);
    const copied = report.match(/(?<=^ {4})ivol-allow: .*/gm)!.join("\r\n");
    expect(copied).toContain("module.refresh_and_retain.aws_autoscaling_group.db:/dev/xvdd");
    expect((await review("--format", "json", ...(await allowedBy(copied)))).json).toMatchObject({
      passed: true,
      notes: [],
    });
  });

  test("are read from the description, and never from a comment", () => {
    expect(steps.find(({ name }) => name === "Review").env).toEqual({
      DESCRIPTION: "${{ github.event.pull_request.body }}",
    });
  });
});

describe("its comment", () => {
  const env = { GITHUB_REPOSITORY: "o/r", PULL_REQUEST: "7" };

  test("is found by the marker that the review prints", async () => {
    const [marker] = (await reviewOf(hclPlan("destroy"), "--format", "markdown")).stdout.split("\n");
    expect(steps.at(-1).run).toContain(`startswith("${marker}")`);
  });

  test("is made once and then updated", async () => {
    const files = { "review.md": "verdict" };
    expect((await runStep("Comment", env, files)).called).toContain("repos/o/r/issues/7/comments");
    expect((await runStep("Comment", { ...env, ANSWER: "42" }, files)).called).toContain(
      "repos/o/r/issues/comments/42",
    );
  });

  test("says so when there is no review", async () => {
    expect((await runStep("Comment", env)).file("review.md")).toContain("could not be reviewed");
  });
});
