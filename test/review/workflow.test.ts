import { chmodSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { parse } from "yaml";
import { run } from "../testbed/cli";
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
