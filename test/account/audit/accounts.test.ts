import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { BIN, ivol, run, spawnIvol } from "../../testbed/cli";
import { scratch, scratchFile } from "../../testbed/files";
import { ACCOUNT, badReply, usePagingServer } from "../../testbed/paging";
import { byId, database, flowed, PROD } from "../clusters";

const aws = usePagingServer();
const idOf = (number: number) => String(number).padStart(12, "0");
const [A, B] = [idOf(1), idOf(2)];
const ORG = ["audit", "--org", "--role", "audit"];
const org = (...args: string[]) => ivol([...ORG, "--format", "json", ...args]);
const organize = (count: number) =>
  (aws.organization = Array.from({ length: count }, (_, at) => ({ id: idOf(at + 1), name: `team-${at + 1}` })));

describe("--org", () => {
  test("reads each active account, over every page of them, in the regions that each has enabled", async () => {
    organize(25);
    aws.organization[2]!.state = "SUSPENDED";
    aws.region("us-east-1", idOf(3)).volume();
    const [first, last] = [aws.region("us-east-1", A).volume(), aws.region("ap-east-1", idOf(25)).volume()];
    const { code, json } = await org("--all-regions");
    expect(byId(json, "account")).toEqual({ [first.id]: A, [last.id]: idOf(25) });
    expect([code, json.accounts.length, json.regions]).toEqual([1, 24, ["us-east-1", "ap-east-1"]]);
  });

  test("reads regions side by side, and never more than --parallel", async () => {
    organize(6);
    let [now, most] = [0, 0];
    aws.before("DescribeVolumes", async () => {
      most = Math.max(most, ++now);
      // The first are held until as many are in flight as may be.
      while (most < 3) await sleep(5);
      await sleep(20);
      now--;
    });
    await org("--region", "us-east-1,eu-west-1", "--parallel", "3");
    expect([most, aws.count("DescribeVolumes")]).toEqual([3, 12]);
  });

  test("names an account whose listing fails, and still shows the others", async () => {
    organize(2);
    const { id } = aws.region("us-east-1", A).volume();
    aws.refuse("DescribeVolumes", "UnauthorizedOperation", ({ key }) => key === B);
    const { code, stdout, stderr } = await ivol(ORG);
    expect(flowed(stdout)).toContain(`The errors say why. Could not read all of ${B} (team-2).`);
    expect(stdout).toMatch(new RegExp(`${id} +${A} `));
    expect([code, stderr]).toEqual([
      2,
      expect.stringContaining(`${B} (team-2): us-east-1: ec2:DescribeVolumes failed`),
    ]);
  });

  test("does not take an empty page of accounts for the last", async () => {
    organize(25);
    aws.before("ListAccounts", (_, count) => count === 2 && badReply("")());
    expect(await org()).toMatchObject({ code: 2, stderr: expect.stringContaining("the reply has no Accounts") });
  });

  test.each([
    [["--org"], "--org needs --role"],
    [["--role", "a"], "--role needs --org"],
    [["--org", "--role", "arn:aws:iam::1:role/a"], "not an ARN"],
    [["--org", "--role", "a", "--profile", "x", "--profile", "y"], "one --profile"],
    [["--parallel", "0"], "from 1 to 200"],
  ])("%j is refused", async (args, message) => {
    const { code, stderr } = await ivol(["audit", ...args]);
    expect([code, aws.calls, stderr]).toEqual([2, [], expect.stringContaining(message)]);
  });
});

describe("a saved audit of many accounts", () => {
  let file: string;
  let lost;
  beforeEach(async () => {
    organize(2);
    file = join(scratch(), "before.json");
    database(aws.region("us-east-1", A));
    lost = database(aws.region("us-east-1", B)).data;
    await org("--cluster", "prod", "--save", file);
    aws.region("us-east-1", B).remove(lost);
  });

  test("misses a volume once, and only in its own account", async () => {
    expect((await org("--since", file)).json.missing).toMatchObject([{ id: lost.id, account: B }]);
  });

  test("that names no accounts, as the last release's, misses a volume once", async () => {
    const released = scratchFile("before.json", readFileSync(file, "utf8").replace(/"account": "\d+"/g, '"other": 0'));
    expect((await org("--since", released)).json.missing.map(({ id, account }) => [id, account])).toEqual([
      [lost.id, undefined],
    ]);
  });

  test("calls nothing gone in an account that was not entered", async () => {
    aws.refuse("AssumeRole", "AccessDenied", ({ params }) => params.get("RoleArn")!.includes(B));
    expect(await org("--since", file)).toMatchObject({ code: 2, json: { missing: [] } });
  });

  test("is neither checked against another account nor replaced by its audit", async () => {
    const before = readFileSync(file, "utf8");
    expect(await ivol(["audit", "--since", file])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(`in the account ${A}, which was not read`),
    });
    expect((await ivol(["audit", "--cluster", "prod", "--save", file])).stderr).toContain("which this audit left out");
    expect(readFileSync(file, "utf8")).toBe(before);
  });
});

test("a lone account is audited even if STS does not answer", async () => {
  aws.region().volume();
  aws.before("GetCallerIdentity", badReply());
  expect(await ivol(["audit", "--format", "json"])).toMatchObject({ code: 1, json: { volumes: [{ account: null }] } });
});

// In a process of their own, since the SDK reads its files once.
describe("profiles", () => {
  const keys = (name: string, key: string) => `[profile ${name}]\naws_access_key_id=${key}\naws_secret_access_key=x\n`;
  const guarded = (name: string, account: string) =>
    `[profile ${name}]\nsource_profile=a\nrole_arn=arn:aws:iam::${account}:role/r\nmfa_serial=arn:aws:iam::${A}:mfa/me\n`;
  const config = [keys("a", A), keys("also-a", A), keys("b", B), guarded("mfa", B), guarded("mfa-too", idOf(3))].join(
    "",
  );
  const env = () => ({ ...aws.env, PATH: process.env.PATH, AWS_CONFIG_FILE: scratchFile("config", config) });
  const named = (...names: string[]) => names.flatMap((name) => ["--profile", name]);

  test("each is read, one account only once, and one that fails is named", async () => {
    const [a, b] = [A, B].map((account) => aws.region("us-east-1", account).volume());
    const args = ["audit", "--format", "json", ...named("a", "also-a", "b", "typo")];
    const { code, json, stderr } = await spawnIvol(args, { env: env() });
    expect(json.volumes).toMatchObject([
      { id: a!.id, account: A },
      { id: b!.id, account: B },
    ]);
    expect([code, stderr]).toEqual([2, expect.stringMatching(/^error: profile typo: There is no AWS profile/)]);
  });

  test("a second profile for an account is not shown as one that costs nothing", async () => {
    aws.region("us-east-1", A).volume();
    const { stdout } = await spawnIvol(["audit", ...named("a", "also-a", "b")], { env: env() });
    expect(stdout.match(/\(profile [\w-]+\)/g)).toEqual(["(profile a)", "(profile b)"]);
  });

  test("on a terminal, each that needs an MFA code asks once, and progress shows", async () => {
    const { id } = aws.region("eu-west-1", B).volume();
    const answering = `import os, pty, sys
codes = [b"123 456\\n", b"654321\\n"]
def read(terminal):
    text = os.read(terminal, 65536)
    if b"MFA code for" in text: os.write(terminal, codes.pop(0))
    return text
pty.spawn(sys.argv[1:], read)`;
    const args = ["audit", "--region", "us-east-1,eu-west-1", ...named("mfa", "mfa-too")];
    const { stdout } = await run("python3", ["-c", answering, process.execPath, BIN, ...args], { env: env() });
    const codes = aws.calls.flatMap(({ params }) => params.get("TokenCode") ?? []);
    expect(codes.sort()).toEqual(["123456", "654321"]);
    for (const text of [
      `MFA code for arn:aws:iam::${A}:mfa/me (profile mfa): `,
      "read 2 of 2 accounts, 4 regions",
      id,
    ]) {
      expect(stdout).toContain(text);
    }
  });

  test("off a terminal, that is an error with a way out", async () => {
    expect(await spawnIvol(["drift", "--cluster", "prod", ...named("mfa")], { env: env() })).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/needs an MFA code.*export-credentials/),
    });
  });
});

test.each([
  [["--profile", "a", "--profile", "b"], "It is already a"],
  [["--org"], "unknown option"],
  [["--account", A], `for the account ${ACCOUNT}, not ${A}`],
])("cleanup stays within one account, and refuses %j", async (args, message) => {
  aws.region().volume(PROD);
  const { code, stderr } = await ivol(["cleanup", "--cluster", "prod", "--yes", ...args]);
  expect([code, aws.changes, stderr]).toEqual([2, [], expect.stringContaining(message)]);
});

test.each([["cleanup", "--yes"], ["undelete"]])("%s refuses another account's saved audit", async (...command) => {
  organize(1);
  aws.region("us-east-1", A).volume(PROD);
  const namesake = aws.region().volume(PROD);
  const saved = join(scratch(), "audit.json");
  await org("--cluster", "prod", "--save", saved);
  const { code, stderr } = await ivol([...command, "--since", saved]);
  expect(aws.region().volumes).toEqual([namesake]);
  expect([code, stderr]).toEqual([2, expect.stringContaining(`account ${ACCOUNT}, not ${A}`)]);
});
