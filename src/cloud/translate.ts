/** The SDK's shapes, in which every field is optional, as records. */
import type * as scaling from "@aws-sdk/client-auto-scaling";
import type * as ec2 from "@aws-sdk/client-ec2";
import { TAG, type Tags } from "../aws/tags";
import type { AutoScalingGroup, Instance, LaunchSource, Snapshot, EbsVolume } from "./records";

export const GROUP_NAME_TAG = "aws:autoscaling:groupName";

/** An answer with no date counts as new, so that no limit on age takes it for old. */
export const dateOrNow = (date: Date | undefined): Date => date ?? new Date();

export function toTags(tags: readonly ec2.Tag[] = []): Tags {
  return Object.fromEntries(tags.map(({ Key = "", Value = "" }) => [Key, Value]));
}

export function toVolumes(volumes: readonly ec2.Volume[] = []): EbsVolume[] {
  return volumes
    .filter(({ State }) => State !== "deleting" && State !== "deleted")
    .map(({ VolumeId: id = "", Attachments = [], ...volume }) => ({
      id,
      zone: volume.AvailabilityZone ?? "",
      state: volume.State ?? "unknown",
      sizeGiB: volume.Size ?? 0,
      type: volume.VolumeType ?? "unknown",
      iops: volume.Iops ?? null,
      throughput: volume.Throughput ?? null,
      createdAt: dateOrNow(volume.CreateTime),
      snapshotId: volume.SnapshotId || null,
      keyId: volume.KmsKeyId || null,
      encrypted: volume.Encrypted === true,
      multiAttach: volume.MultiAttachEnabled === true,
      attachments: Attachments.filter(({ State }) => State !== "detached").map((attachment) => ({
        instanceId: attachment.InstanceId ?? "",
        volumeId: id,
        device: attachment.Device ?? "",
        deleteOnTermination: attachment.DeleteOnTermination !== false,
      })),
      tags: toTags(volume.Tags),
    }));
}

/** Terminated instances too. */
export function toInstances(reservations: readonly ec2.Reservation[] = []): Instance[] {
  return reservations
    .flatMap(({ Instances = [] }) => Instances)
    .map(({ InstanceId: id = "", BlockDeviceMappings = [], ...instance }) => {
      const tags = toTags(instance.Tags);
      const [template, version] = [tags["aws:ec2launchtemplate:id"], tags["aws:ec2launchtemplate:version"]];
      return {
        id,
        state: instance.State?.Name ?? "unknown",
        type: instance.InstanceType ?? "unknown",
        imageId: instance.ImageId ?? null,
        launchedAt: dateOrNow(instance.LaunchTime),
        endingSince: timeOfTransition(instance.StateTransitionReason),
        privateDnsName: instance.PrivateDnsName || null,
        managed: instance.Operator?.Managed === true,
        rootDevice: instance.RootDeviceName ?? null,
        autoScalingGroup: tags[GROUP_NAME_TAG] ?? null,
        template: template && version ? { id: template, version } : null,
        attachments: BlockDeviceMappings.flatMap(({ DeviceName: device = "", Ebs }) =>
          Ebs?.VolumeId === undefined
            ? []
            : {
                instanceId: id,
                volumeId: Ebs.VolumeId,
                device,
                deleteOnTermination: Ebs.DeleteOnTermination !== false,
              },
        ),
        tags,
      };
    });
}

/** EC2 gives it only in words, such as `User initiated (2026-03-01 12:00:00 GMT)`. */
function timeOfTransition(reason = ""): Date | null {
  const [, day, clock] = /\((\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d) (GMT|UTC)\)/.exec(reason) ?? [];
  return day ? new Date(`${day}T${clock}Z`) : null;
}

export function toSnapshots(snapshots: readonly ec2.Snapshot[] = [], region?: string): Snapshot[] {
  return snapshots.map((snapshot) => ({
    id: snapshot.SnapshotId ?? "",
    volumeId: snapshot.VolumeId ?? "",
    state: snapshot.State ?? "unknown",
    sizeGiB: snapshot.VolumeSize ?? 0,
    fullSizeGiB: snapshot.FullSnapshotSizeInBytes === undefined ? null : snapshot.FullSnapshotSizeInBytes / 2 ** 30,
    startedAt: dateOrNow(snapshot.StartTime),
    percentDone: parseInt(snapshot.Progress ?? "") || 0,
    archived: snapshot.StorageTier === "archive",
    isCopy: /^vol-f+$/.test(snapshot.VolumeId ?? "") || isFromAnotherRegion(snapshot, region),
    keyId: snapshot.KmsKeyId || null,
    description: snapshot.Description ?? "",
    tags: toTags(snapshot.Tags),
  }));
}

function isFromAnotherRegion({ Tags = [] }: ec2.Snapshot, region: string | undefined): boolean {
  return region !== undefined && Tags.some(({ Key, Value }) => Key === TAG.backupRegion && Value !== region);
}

export function toGroups(groups: readonly scaling.AutoScalingGroup[] = []): AutoScalingGroup[] {
  return groups.map(({ MixedInstancesPolicy, LaunchConfigurationName: name, Instances = [], ...group }) => {
    const { LaunchTemplateSpecification = group.LaunchTemplate, Overrides = [] } =
      MixedInstancesPolicy?.LaunchTemplate ?? {};
    const configuration: LaunchSource | null = name ? { kind: "configuration", name } : null;
    return {
      name: group.AutoScalingGroupName ?? "",
      createdAt: dateOrNow(group.CreatedTime),
      desiredCapacity: group.DesiredCapacity ?? 0,
      instanceIds: Instances.flatMap(({ InstanceId: id, LifecycleState = "" }) =>
        id === undefined || /Terminat|Detach/.test(LifecycleState) ? [] : id,
      ),
      protectedInstanceIds: Instances.flatMap(({ InstanceId: id, ProtectedFromScaleIn }) =>
        id && ProtectedFromScaleIn ? id : [],
      ),
      unhealthyInstanceIds: Instances.flatMap(({ InstanceId: id, HealthStatus = "" }) =>
        id && HealthStatus.toLowerCase() === "unhealthy" ? id : [],
      ),
      targetGroupArns: group.TargetGroupARNs ?? [],
      suspendedProcesses: (group.SuspendedProcesses ?? []).flatMap(({ ProcessName }) => ProcessName ?? []),
      source: LaunchTemplateSpecification ? toTemplate(LaunchTemplateSpecification) : configuration,
      sourceByType: new Map(
        Overrides.flatMap(({ InstanceType: type, LaunchTemplateSpecification: own }) =>
          type && own ? [[type, toTemplate(own)]] : [],
        ),
      ),
      configurationByInstance: new Map(
        Instances.flatMap(({ InstanceId: id, LaunchConfigurationName: from }) => (id && from ? [[id, from]] : [])),
      ),
      tags: toTags(group.Tags),
    };
  });
}

function toTemplate(template: scaling.LaunchTemplateSpecification): LaunchSource {
  const { LaunchTemplateId: id, LaunchTemplateName: name, Version } = template;
  return { kind: "template", id, name, version: Version || "$Default" };
}
