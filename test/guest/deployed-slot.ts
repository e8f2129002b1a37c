import {
  DescribeAutoScalingGroupsCommand,
  TerminateInstanceInAutoScalingGroupCommand,
} from "@aws-sdk/client-auto-scaling";
import { DescribeInstanceAttributeCommand } from "@aws-sdk/client-ec2";
import type { InstanceGroupProps } from "../../src";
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

/** Applies a group of one slot on the emulator. A volume that its instance attaches is plugged into the guest. */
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
    return AutoScalingGroups![0].Instances![0].InstanceId!;
  }

  /** The options of a guest that is the slot's instance, with the user data that EC2 has for it. */
  async function instance(settings = {}) {
    const instanceId = (metadata.instance.instanceId = await currentInstance());
    const { UserData } = await emulator.ec2.send(
      new DescribeInstanceAttributeCommand({ InstanceId: instanceId, Attribute: "userData" }),
    );
    const endpoints = { IVOL_METADATA_ENDPOINT: metadata.guestUrl, IVOL_EC2_ENDPOINT: gateway.guestUrl };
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

  try {
    const terraform = workspace(emulator.env);
    const db = { ...props, slots: [{ name: "a", subnet: emulator.subnets[0] }] };
    terraform.write("main.tf.json", JSON.stringify(synthesize({ db })));
    await terraform.apply();
  } catch (error) {
    await stop();
    throw error;
  }
  return { emulator, gateway, attached, plugAttached, instance, replaceInstance, stop };
}

export type DeployedSlot = Awaited<ReturnType<typeof deploySlot>>;
