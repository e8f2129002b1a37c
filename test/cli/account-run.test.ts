import { AWS_COMMANDS } from "../../src/schema/iam";
import { ivol } from "../testbed/cli";
import { badReply, usePagingServer } from "../testbed/paging";

const aws = usePagingServer();
const GROUP = ["--cluster", "prod", "--group", "db"];
const ARGUMENTS = {
  restore: ["main.ts", ...GROUP, "--slot", "a"],
  rebind: [...GROUP, "--slot", "a"],
  audit: [],
  undelete: [],
  prune: ["--cluster", "prod"],
};
// `import` prints a manifest, and `review` a verdict on a plan.
const REPORTING = AWS_COMMANDS.filter((name) => name !== "import" && name !== "review");

describe.each(REPORTING)("%s", (name) => {
  const run = (...more: string[]) => ivol([name, ...(ARGUMENTS[name] ?? GROUP), ...more]);

  test("gives the common headline, and partial JSON, when AWS can't be reached", async () => {
    process.env.AWS_MAX_ATTEMPTS = "1";
    aws.before("*", badReply());
    const [text, json] = [await run(), await run("--format", "json")];
    expect([text.code, text.stdout.split("\n")[0]]).toEqual([
      2,
      "This result is partial: ivol could not finish. The errors say why.",
    ]);
    expect([json.code, json.json.partial, json.json.failures.length > 0]).toEqual([2, true, true]);
  });

  test("names the command that prints its policy when a permission is missing", async () => {
    aws.refuse("*", "UnauthorizedOperation");
    expect(await run()).toMatchObject({ code: 2, stderr: expect.stringContaining(`\`ivol schema iam ${name}\``) });
  });
});
