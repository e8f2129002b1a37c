/** An audit of an organisation, with each role under its published policy and its trust policy. */
import {
  CloseAccountCommand,
  CreateAccountCommand,
  CreateOrganizationCommand,
  OrganizationsClient,
} from "@aws-sdk/client-organizations";
import { ivol, spawnIvol } from "../testbed/cli";
import { type Emulator, startEmulator } from "../testbed/emulator";
import { asEnvironment, OWN_ACCOUNT } from "../testbed/iam";

const REGIONS = ["eu-west-1", "us-east-1"];
let aws: Emulator;
let env: NodeJS.ProcessEnv;
let [payments, locked] = ["", ""];
const made: string[] = [];

const policy = async (...args: string[]) => (await ivol(["schema", "iam", "audit", ...args])).json;
const audit = (...args: string[]) => spawnIvol(["audit", "--all-regions", "--format", "json", ...args], { env });

/** A detached volume, and a snapshot of one that is gone. */
async function leaveBehind(account: string, region: string) {
  const call = (action: string, parameters) => aws.iam.administer("ec2", action, parameters, account, region);
  const volume = async () =>
    (await call("CreateVolume", { AvailabilityZone: `${region}a`, Size: "100", VolumeType: "gp3" }))("volumeId");
  const [kept, VolumeId] = [await volume(), await volume()];
  const snapshot = (await call("CreateSnapshot", { VolumeId }))("snapshotId");
  await call("DeleteVolume", { VolumeId });
  made.push(...[kept, snapshot].map((id) => `${account} ${region} ${id}`));
}

beforeAll(async () => {
  aws = await startEmulator();
  const credentials = { accessKeyId: "testing", secretAccessKey: "testing" };
  const organizations = new OrganizationsClient({ endpoint: aws.endpoint, region: "us-east-1", credentials });
  await organizations.send(new CreateOrganizationCommand({}));
  const join = async (AccountName: string) =>
    (await organizations.send(new CreateAccountCommand({ AccountName, Email: `${AccountName}@example.com` })))
      .CreateAccountStatus!.AccountId!;
  [payments, locked] = [await join("payments"), await join("locked")];
  await organizations.send(new CloseAccountCommand({ AccountId: await join("closed") }));
  organizations.destroy();

  env = { ...aws.env, ...asEnvironment(await aws.iam.assumeNewRole("caller", await policy("--role", "ivol-audit"))) };
  await aws.iam.createRole("ivol-audit", await policy(), payments, { AWS: `arn:aws:iam::${OWN_ACCOUNT}:role/caller` });
  await aws.iam.createRole("ivol-audit", await policy(), locked, { AWS: "arn:aws:iam::999999999999:root" });
  for (const account of [OWN_ACCOUNT, payments]) for (const region of REGIONS) await leaveBehind(account, region);
});
afterAll(() => aws?.stop());

test("of three accounts in two regions, the one that refuses the role is named, and the others are whole", async () => {
  const { code, json, stderr } = await audit("--org", "--role", "ivol-audit", "--prices", "live");
  const rows = [...json.volumes, ...json.snapshots];
  expect(rows.map(({ account, region, id }) => `${account} ${region} ${id}`).sort()).toEqual(made.sort());
  expect(json.accounts).toMatchObject([
    { id: OWN_ACCOUNT, regions: REGIONS, partial: false },
    { id: payments, name: "payments", regions: REGIONS, partial: false },
    { id: locked, name: "locked", regions: [], partial: true },
  ]);
  expect(json.totals).toMatchObject({ monthlyUsd: 2 * (8 + 8.8), otherSnapshotsMonthlyUsd: 2 * (5 + 5.5) });
  expect([code, json.partial, json.notes]).toEqual([2, true, []]);
  expect(stderr).toMatch(new RegExp(`^error: ${locked} \\(locked\\): .*sts:AssumeRole failed \\(AccessDenied.*\n$`));
  // The management account has no such role, and is read with the caller's own rights.
  expect(
    aws.iam
      .refusals()
      .map(({ resource }) => resource.split(":")[4])
      .sort(),
  ).toEqual([OWN_ACCOUNT, locked].sort());
});

test("the caller's policy opens no other role, such as the administrator's that each account trusts", async () => {
  const { code, json } = await audit("--org", "--role", "OrganizationAccountAccessRole");
  expect([code, json.accounts.map(({ partial }) => partial)]).toEqual([2, [false, true, true]]);
});

test("without --role, the policy does not even list the accounts", async () => {
  const plain = asEnvironment(await aws.iam.assumeNewRole("plain", await policy()));
  const { code, stderr } = await spawnIvol(["audit", "--org", "--role", "ivol-audit"], { env: { ...env, ...plain } });
  expect([code, stderr]).toEqual([2, expect.stringContaining("organizations:ListAccounts failed (AccessDenied")]);
});
