/**
 * The AWS account that the lifecycle suite runs on: the emulator, or with `IVOL_REAL_AWS=yes-and-bill-me` the caller's
 * own. There it needs AWS_REGION, and takes:
 *
 * - IVOL_AWS_SUBNET: a subnet's id. Otherwise one of the default VPC's.
 * - IVOL_AWS_IMAGE: an x86-64 image with a root of at most 10 GiB. Otherwise Amazon Linux 2023.
 * - IVOL_AWS_LAUNCH_CONFIGURATIONS=yes: test those too. Accounts made since October 2024 can't create one.
 */
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import * as scaling from "@aws-sdk/client-auto-scaling";
import * as ec2 from "@aws-sdk/client-ec2";
import { ivol, succeed } from "./cli";
import { IMAGE, offlineEnvironment, startEmulator } from "./emulator";
import { ROOT } from "./files";
import { asEnvironment } from "./iam";
import { eventually } from "./servers";

const OPT_IN = "yes-and-bill-me";
const AMAZON_LINUX = "ssm:/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64";

/** Any other value is an error, so that nobody takes a run on the emulator for one on AWS. */
export function wantsRealAccount(env = process.env) {
  if (!env.IVOL_REAL_AWS) return false;
  if (env.CI) throw new Error("IVOL_REAL_AWS is refused where CI is set.");
  if (env.IVOL_REAL_AWS !== OPT_IN) throw new Error(`To run on your account, at your cost: IVOL_REAL_AWS=${OPT_IN}`);
  if (!env.AWS_REGION) throw new Error("Set AWS_REGION to the region to run in.");
  return true;
}

export const hasLaunchConfigurations = () =>
  !wantsRealAccount() || process.env.IVOL_AWS_LAUNCH_CONFIGURATIONS === "yes";

async function emulated(cluster: string) {
  const emulator = await startEmulator();
  const sessions = new Map<string, NodeJS.ProcessEnv>();
  /** The environment of a role that has the command's published policy, and is named after the command. */
  async function envFor(command: string) {
    if (!sessions.has(command)) {
      const policy = (await ivol(["schema", "iam", command, "--cluster", cluster])).json;
      sessions.set(command, { ...emulator.env, ...asEnvironment(await emulator.iam.assumeNewRole(command, policy)) });
    }
    return sessions.get(command)!;
  }
  return { ...emulator, envFor, image: IMAGE, subnet: emulator.subnets[0]!, seconds: 30, pause: 0 };
}

const PRINT_CREDENTIALS = `new (require("@aws-sdk/client-ec2").EC2Client)().config.credentials()
  .then((found) => console.log(JSON.stringify(found)))`;

async function real() {
  const ownTools = Object.entries(offlineEnvironment()).filter(([name]) => !name.startsWith("AWS_"));
  const env = { ...process.env, ...Object.fromEntries(ownTools) };
  // Jest can't do the dynamic imports by which the SDK reads a profile.
  const credentials = async () => {
    const { json } = await succeed(process.execPath, ["-e", PRINT_CREDENTIALS], { cwd: ROOT, env });
    return { ...json, expiration: json.expiration && new Date(json.expiration) };
  };
  const settings = { credentials, maxAttempts: 8 };
  const clients = { ec2: new ec2.EC2Client(settings), autoScaling: new scaling.AutoScalingClient(settings) };
  return {
    ...clients,
    env,
    envFor: async () => env,
    iam: undefined,
    image: process.env.IVOL_AWS_IMAGE ?? AMAZON_LINUX,
    subnet: process.env.IVOL_AWS_SUBNET ?? (await defaultSubnet(clients.ec2)),
    seconds: 900,
    pause: 5000,
    stop: async () => Object.values(clients).forEach((client) => client.destroy()),
  };
}

async function defaultSubnet(client: ec2.EC2Client) {
  const Filters = [{ Name: "default-for-az", Values: ["true"] }];
  const { Subnets = [] } = await client.send(new ec2.DescribeSubnetsCommand({ Filters }));
  // That zone has no Nitro instances.
  const subnet = Subnets.find(({ AvailabilityZoneId }) => AvailabilityZoneId !== "use1-az3");
  if (!subnet) throw new Error("This region has no default VPC. Set IVOL_AWS_SUBNET to a subnet's id.");
  return subnet.SubnetId!;
}

/** Opens the account, with a cluster name that nothing in it has. */
export async function openAccount() {
  const cluster = `ivol-test-${randomBytes(5).toString("hex")}`;
  const aws = await (wantsRealAccount() ? real() : emulated(cluster));
  const ofCluster = { Name: "tag:ivol:cluster", Values: [cluster] };
  /** Every volume that the suite is known to have made. A launch configuration's have no tag to find them by. */
  const made = new Set<string>();
  const byId = (Name: string) => ({ Name, Values: [...made] });

  const account = {
    ...aws,
    cluster,

    /** Polls for as long as this account may take to do something, or to show it. */
    until: <Value>(what: string, probe: () => Promise<Value>) =>
      eventually(what, async () => (await sleep(aws.pause), probe()), aws.seconds),

    /** The cluster's instances that are not terminated. */
    async instances() {
      const { Reservations = [] } = await aws.ec2.send(new ec2.DescribeInstancesCommand({ Filters: [ofCluster] }));
      const instances = Reservations.flatMap(({ Instances = [] }) => Instances);
      for (const { Ebs } of instances.flatMap(({ BlockDeviceMappings = [] }) => BlockDeviceMappings)) {
        made.add(Ebs!.VolumeId!);
      }
      return instances.filter(({ State }) => State?.Name !== "terminated");
    },

    /** The suite's volumes that still exist. */
    async volumes() {
      const list = async (filter: ec2.Filter) =>
        (await aws.ec2.send(new ec2.DescribeVolumesCommand({ Filters: [filter] }))).Volumes ?? [];
      for (const { VolumeId } of await list(ofCluster)) made.add(VolumeId!);
      const volumes = made.size > 0 ? await list(byId("volume-id")) : [];
      return volumes.filter(({ State }) => State !== "deleting" && State !== "deleted");
    },

    /** The snapshots of the suite's volumes. */
    async snapshots() {
      if (made.size === 0) return [];
      const command = new ec2.DescribeSnapshotsCommand({ OwnerIds: ["self"], Filters: [byId("volume-id")] });
      return (await aws.ec2.send(command)).Snapshots ?? [];
    },

    /** A detached volume of 1 GiB. */
    async createVolume(tags: Record<string, string>) {
      const { Subnets } = await aws.ec2.send(new ec2.DescribeSubnetsCommand({ SubnetIds: [aws.subnet] }));
      const Tags = Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
      const { VolumeId } = await aws.ec2.send(
        new ec2.CreateVolumeCommand({
          AvailabilityZone: Subnets![0]!.AvailabilityZone,
          Size: 1,
          TagSpecifications: [{ ResourceType: "volume", Tags }],
        }),
      );
      made.add(VolumeId!);
      return VolumeId!;
    },

    /** Removes all that the suite made, without the commands under test. `destroy` is Terraform's part of that. */
    async close(destroy: () => Promise<unknown>) {
      const faults: unknown[] = [];
      for (const step of [account.instances, account.volumes, destroy, removeGroups, removeData, aws.stop]) {
        await step().catch((fault) => faults.push(fault));
      }
      if (faults.length === 0) return;
      throw new Error(`Look for leftovers tagged ivol:cluster=${cluster}. Cleaning up failed:\n${faults.join("\n")}`);
    },
  };

  async function removeGroups() {
    const found = await aws.autoScaling.send(new scaling.DescribeAutoScalingGroupsCommand({ Filters: [ofCluster] }));
    for (const { AutoScalingGroupName } of (found.AutoScalingGroups ?? []).filter(({ Status }) => !Status)) {
      await aws.autoScaling.send(
        new scaling.DeleteAutoScalingGroupCommand({ AutoScalingGroupName, ForceDelete: true }),
      );
    }
    await account.until("the instances to end", async () => (await account.instances()).length === 0);
  }

  async function removeData() {
    await account.until("the volumes and snapshots to be deleted", async () => {
      const [volumes, snapshots] = [await account.volumes(), await account.snapshots()];
      await Promise.allSettled([
        ...volumes.map(({ VolumeId }) => aws.ec2.send(new ec2.DeleteVolumeCommand({ VolumeId }))),
        ...snapshots.map(({ SnapshotId }) => aws.ec2.send(new ec2.DeleteSnapshotCommand({ SnapshotId }))),
      ]);
      return volumes.length + snapshots.length === 0;
    });
  }

  return account;
}

export type Account = Awaited<ReturnType<typeof openAccount>>;
