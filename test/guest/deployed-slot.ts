import {
  DescribeAutoScalingGroupsCommand,
  TerminateInstanceInAutoScalingGroupCommand,
} from "@aws-sdk/client-auto-scaling";
import { DescribeInstanceAttributeCommand } from "@aws-sdk/client-ec2";
import type { InstanceGroupProps } from "../../src";
import { spawnIvol } from "../testbed/cli";
import { startEmulator } from "../testbed/emulator";
import { type Disk, type Guest, newDisk, startMetadata } from "../testbed/guest";
import { synthesize } from "../testbed/synth";
import { workspace } from "../testbed/terraform";
import { startGateway } from "./ec2-gateway";
import { environment } from "./host";

interface SlotHardware {
  /** The guest that plays the slot's instance at present. */
  running: () => Guest;
  /** The size of the disk that stands for the volume at a device. */
  mibOf: (device: string) => number;
}

async function createBucket(endpoint: string, bucket: string) {
  const authorization = "AWS4-HMAC-SHA256 Credential=testing/20000101/us-east-1/s3/aws4_request";
  expect((await fetch(`${endpoint}/${bucket}`, { method: "PUT", headers: { authorization } })).status).toBe(200);
}

/** Applies a group on the emulator: slot a, beside any paused ones. A volume that its instance attaches is plugged into the guest. */
export async function deploySlot(props: Partial<InstanceGroupProps>, { running, mibOf }: SlotHardware) {
  const emulator = await startEmulator();
  const [gateway, metadata] = await Promise.all([startGateway(emulator.endpoint), startMetadata({ instanceId: "" })]);
  const stop = () => Promise.all([gateway, metadata, emulator].map((part) => part.stop()));
  const disks = new Map<string, Disk>();
  const attached: Record<string, Disk> = {};

  async function plugAttached({ Action, VolumeId, Device }: Record<string, string>) {
    if (Action !== "AttachVolume") return;
    if (!disks.has(VolumeId)) disks.set(VolumeId, newDisk(mibOf(Device), { volumeId: VolumeId }));
    attached[Device] = disks.get(VolumeId)!;
    await running().plug(attached[Device], { wait: false });
  }
  gateway.hooks.after = plugAttached;

  async function currentInstance() {
    const { AutoScalingGroups } = await emulator.autoScaling.send(new DescribeAutoScalingGroupsCommand({}));
    return AutoScalingGroups!.flatMap(({ Instances }) => Instances!)[0].InstanceId!;
  }

  /** The options of a guest that is the slot's instance, with the user data that EC2 has for it. */
  async function instance(settings = {}) {
    const instanceId = (metadata.instance.instanceId = await currentInstance());
    const { UserData } = await emulator.ec2.send(
      new DescribeInstanceAttributeCommand({ InstanceId: instanceId, Attribute: "userData" }),
    );
    const endpoints = {
      IVOL_METADATA_ENDPOINT: metadata.guestUrl,
      IVOL_EC2_ENDPOINT: gateway.guestUrl,
      IVOL_S3_ENDPOINT: gateway.guestUrl,
    };
    return {
      instanceId,
      userData: Buffer.from(UserData!.Value!, "base64"),
      ports: [metadata.port, gateway.port],
      files: { "/etc/ivol/env": environment({ ...endpoints, ...settings }) },
    };
  }

  async function replaceInstance() {
    const InstanceId = await currentInstance();
    await emulator.autoScaling.send(
      new TerminateInstanceInAutoScalingGroupCommand({ InstanceId, ShouldDecrementDesiredCapacity: false }),
    );
  }

  /** The instance's line in `ivol status`, with the command's exit code. */
  async function status() {
    const { code, json } = await spawnIvol(["status", "--cluster", "prod", "--format", "json"], { env: emulator.env });
    return { code, ...json.instances.find(({ instanceId }) => instanceId !== null) };
  }

  /** The values that instances have sent for a tag, in order. */
  const reported = (key = "ivol:status") =>
    gateway.calls.filter((call) => call["Tag.1.Key"] === key).map((call) => call["Tag.1.Value"]);

  const terraform = workspace(emulator.env);
  const given = props.slots ?? [];
  const slots = (given.some(({ name }) => name === "a") ? given : [{ name: "a" }, ...given]).map((slot) => ({
    ...slot,
    subnet: emulator.subnets[0],
  }));
  let configuration: ReturnType<typeof synthesize>;
  try {
    configuration = synthesize({ db: { ...props, slots } });
    if (props.guest?.bucket) await createBucket(emulator.endpoint, props.guest.bucket);
    terraform.write("main.tf.json", JSON.stringify(configuration));
    await terraform.apply();
  } catch (error) {
    await stop();
    throw error;
  }
  return {
    emulator,
    gateway,
    attached,
    plugAttached,
    instance,
    replaceInstance,
    status,
    reported,
    terraform,
    configuration,
    stop,
  };
}

export type DeployedSlot = Awaited<ReturnType<typeof deploySlot>>;
