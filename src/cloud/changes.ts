/** The calls that retain, tag, snapshot and delete. */
import { TerminateInstanceInAutoScalingGroupCommand } from "@aws-sdk/client-auto-scaling";
import {
  CreateSnapshotCommand,
  CreateTagsCommand,
  DeleteSnapshotCommand,
  DeleteVolumeCommand,
  ModifyInstanceAttributeCommand,
  type Tag,
} from "@aws-sdk/client-ec2";
import type { Tags } from "../aws/tags";
import { attempt, attemptIfThere, chunks, type Clients, errorCode } from "./clients";
import type { Deletion, Region } from "./records";
import { BEFORE_RETRYING, repeatOnlyIfRefused, Unanswered } from "./replies";
import { toSnapshots } from "./translate";

type Changes = Pick<Region, "retain" | "tag" | "startSnapshot" | "deleteVolume" | "deleteSnapshot" | "replaceInstance">;

const MAX_TAGGED_AT_ONCE = 200;

export function changesIn(clients: Clients): Changes {
  const { ec2 } = clients;

  const remove = async (action: string, call: () => Promise<unknown>): Promise<Deletion> => {
    const inUse = (error: unknown): Deletion => {
      if (errorCode(error).endsWith("InUse")) return "in-use";
      throw error;
    };
    return (await attemptIfThere(clients, action, () => call().then((): Deletion => "deleted", inUse))) ?? "gone";
  };

  const tag = async (ids: readonly string[], tags: Tags): Promise<void> => {
    for (const Resources of chunks(ids, MAX_TAGGED_AT_ONCE)) {
      const done = await attemptIfThere(clients, "ec2:CreateTags", () =>
        ec2.send(new CreateTagsCommand({ Resources, Tags: tagList(tags) })),
      );
      // One vanished id fails the call for all of them.
      if (done === null && Resources.length > 1) for (const id of Resources) await tag([id], tags);
    }
  };

  return {
    tag,
    async retain(InstanceId, volumes) {
      // Each mapping states its flag, since AWS takes a missing one for true.
      const BlockDeviceMappings = volumes.map(({ device, volumeId }) => ({
        DeviceName: device,
        Ebs: { VolumeId: volumeId, DeleteOnTermination: false },
      }));
      await attemptIfThere(clients, "ec2:ModifyInstanceAttribute", () =>
        ec2.send(new ModifyInstanceAttributeCommand({ InstanceId, BlockDeviceMappings })),
      );
    },
    async startSnapshot(VolumeId, Description, tags) {
      const TagSpecifications = [{ ResourceType: "snapshot" as const, Tags: tagList(tags) }];
      const command = new CreateSnapshotCommand({ VolumeId, Description, TagSpecifications });
      command.middlewareStack.add(repeatOnlyIfRefused, BEFORE_RETRYING);
      try {
        const reply = await attemptIfThere(clients, "ec2:CreateSnapshot", () => ec2.send(command));
        return reply === null ? { kind: "volume-gone" } : { kind: "started", snapshot: toSnapshots([reply])[0]! };
      } catch (error) {
        const { cause, message } = error as Error;
        if (cause instanceof Unanswered) return { kind: "unanswered", failure: message };
        throw error;
      }
    },
    async replaceInstance(InstanceId) {
      const command = new TerminateInstanceInAutoScalingGroupCommand({
        InstanceId,
        ShouldDecrementDesiredCapacity: false,
      });
      await attempt(clients, "autoscaling:TerminateInstanceInAutoScalingGroup", () =>
        clients.autoScaling.send(command),
      );
    },
    deleteVolume: (VolumeId) => remove("ec2:DeleteVolume", () => ec2.send(new DeleteVolumeCommand({ VolumeId }))),
    deleteSnapshot: (SnapshotId) =>
      remove("ec2:DeleteSnapshot", () => ec2.send(new DeleteSnapshotCommand({ SnapshotId }))),
  };
}

export function tagList(tags: Tags): Tag[] {
  return Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
}
