/** An audit of an organisation, with each role under its published policy and its trust policy. */
import {
  CloseAccountCommand,
  CreateAccountCommand,
  CreateOrganizationCommand,
  OrganizationsClient,
} from "@aws-sdk/client-organizations";
import { RunInstancesCommand, TerminateInstancesCommand } from "@aws-sdk/client-ec2";
import { ivol, spawnIvol } from "../testbed/cli";
import { type Emulator, IMAGE, startEmulator } from "../testbed/emulator";
import { scratch } from "../testbed/files";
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

describe("backups", () => {
  const allowing = (...Action: string[]) => ({
    Version: "2012-10-17",
    Statement: [{ Effect: "Allow", Action, Resource: "*" }],
  });
  const inRegion = (...args: string[]) => spawnIvol(["audit", "--region", "us-east-1", ...args], { env });
  const lasting = async (...args: string[]) =>
    (await inRegion("--format", "json", ...args)).json.snapshots.flatMap(({ idle, cluster, group, backup }) =>
      idle === "abandoned-backup" ? `${cluster} ${group} ${backup.lasting}` : [],
    );
  let [instanceId, policyId] = ["", ""];

  // Two sets of an instance whose volume has no tags, so that only the policy's tell whose they are.
  beforeAll(async () => {
    const target = { Key: "ivol:backup-target", Value: "prod/db" };
    const launch = new RunInstancesCommand({
      ...{ ImageId: IMAGE, MinCount: 1, MaxCount: 1 },
      BlockDeviceMappings: [{ DeviceName: "/dev/xvdd", Ebs: { VolumeSize: 10 } }],
      TagSpecifications: [{ ResourceType: "instance", Tags: [target] }],
    });
    instanceId = (await aws.ec2.send(launch)).Instances![0]!.InstanceId!;
    const schedule = {
      ...{ Name: "db", CreateRule: { Interval: 6 }, RetainRule: { Interval: 14 } },
      TagsToAdd: [{ Key: "ivol:backup-of", Value: "prod/db" }],
      VariableTags: [
        { Key: "ivol:backup", Value: "$(timestamp)" },
        { Key: "ivol:instance", Value: "$(instance-id)" },
      ],
    };
    ({ PolicyId: policyId } = await aws.rest("dlm", "POST", "/policies", {
      ...{ Description: "db", State: "ENABLED", Tags: { "ivol:group": "db" } },
      ExecutionRoleArn: await aws.iam.createRole("backups", allowing("ec2:*")),
      PolicyDetails: {
        ResourceTypes: ["INSTANCE"],
        TargetTags: [target],
        Parameters: { ExcludeBootVolume: true },
        Schedules: [schedule],
      },
    }));
    for (const hours of [6, 0]) await aws.runPolicies(new Date(Date.now() - hours * 3_600_000));
  });

  test("the audit shows the sets that no policy will expire, and why", async () => {
    expect(await lasting()).toEqual([]);
    await aws.ec2.send(new TerminateInstancesCommand({ InstanceIds: [instanceId] }));
    expect(await lasting()).toEqual(["prod db instance-gone"]);
    await aws.rest("dlm", "DELETE", `/policies/${policyId}`);
    expect(await lasting("--cluster", "prod")).toEqual(["prod db policy-gone", "prod db policy-gone"]);
    expect((await inRegion()).stdout).toMatch(/Backups that never expire: 2 snapshots[^]*its policy is deleted/);
  });

  test("under a policy that lacks permissions it is partial, and says how to print its policy", async () => {
    const released = allowing(
      "autoscaling:DescribeAutoScalingGroups",
      ...["Instances", "Regions", "Snapshots", "Volumes"].map((noun) => `ec2:Describe${noun}`),
    );
    const keys = asEnvironment(await aws.iam.assumeNewRole("released", released));
    const { code, json } = await spawnIvol(["audit", "--format", "json"], { env: { ...env, ...keys } });
    expect([code, json.partial]).toEqual([2, true]);
    for (const action of ["ec2:DescribeImages", "dlm:GetLifecyclePolicies", "ec2:ListVolumesInRecycleBin"]) {
      expect(json.failures).toContainEqual(expect.stringMatching(`${action} failed.*ivol schema iam audit`));
    }
  });
});

test("the caller has used every permission of its policy", async () => {
  // With no cache, since a member's role may have filled it.
  await spawnIvol(["audit", "--prices", "live"], { env: { ...env, XDG_CACHE_HOME: scratch() } });
  expect(await aws.iam.unusedGrants(["caller"])).toEqual({ caller: [] });
});
