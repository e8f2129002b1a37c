import { DescribeScalingActivitiesCommand } from "@aws-sdk/client-auto-scaling";
import type { LifecyclePolicy } from "@aws-sdk/client-dlm";
import { CreateSnapshotsCommand } from "@aws-sdk/client-ec2";
import { TAG } from "../aws/tags";
import { tagList } from "./changes";
import { attempt, attemptIfThere, type Clients } from "./clients";
import type { BackupPolicy, Region } from "./records";
import { BEFORE_RETRYING, repeatOnlyIfRefused, required } from "./replies";
import { dateOrNow, toSnapshots } from "./translate";

export function backupsIn(clients: Clients): Pick<Region, "backupPolicies" | "startSnapshots" | "lastScaledAt"> {
  return {
    backupPolicies: () => backupPolicies(clients),
    async startSnapshots(InstanceId, Description, tags) {
      const command = new CreateSnapshotsCommand({
        InstanceSpecification: { InstanceId, ExcludeBootVolume: true },
        Description,
        CopyTagsFromSource: "volume",
        TagSpecifications: [{ ResourceType: "snapshot", Tags: tagList(tags) }],
      });
      // A repeated call would put two instants under one set's tag.
      command.middlewareStack.add(repeatOnlyIfRefused, BEFORE_RETRYING);
      const { Snapshots } = await attempt(clients, "ec2:CreateSnapshots", () => clients.ec2.send(command));
      return toSnapshots(Snapshots);
    },
    async lastScaledAt(AutoScalingGroupName) {
      // The newest come first.
      const command = new DescribeScalingActivitiesCommand({ AutoScalingGroupName, MaxRecords: 100 });
      const { Activities = [] } = await attempt(clients, "autoscaling:DescribeScalingActivities", () =>
        clients.autoScaling.send(command),
      );
      const times = Activities.map(({ StartTime }) => dateOrNow(StartTime).getTime());
      return times.length > 0 ? new Date(Math.max(...times)) : null;
    },
  };
}

async function backupPolicies(clients: Clients): Promise<BackupPolicy[]> {
  const { DLMClient, GetLifecyclePoliciesCommand, GetLifecyclePolicyCommand } = await import("@aws-sdk/client-dlm");
  const dlm = new DLMClient(clients.settings);
  try {
    const summaries = await attempt(clients, "dlm:GetLifecyclePolicies", async () =>
      required(await dlm.send(new GetLifecyclePoliciesCommand({})), "Policies"),
    );
    const policies: BackupPolicy[] = [];
    for (const { PolicyId } of summaries.filter(({ Tags = {} }) => TAG.group in Tags)) {
      const policy = await attemptIfThere(clients, "dlm:GetLifecyclePolicy", async () =>
        required(await dlm.send(new GetLifecyclePolicyCommand({ PolicyId })), "Policy"),
      );
      if (policy) policies.push(toPolicy(policy));
    }
    return policies;
  } finally {
    dlm.destroy();
  }
}

function toPolicy({ PolicyDetails: details, ...policy }: LifecyclePolicy): BackupPolicy {
  const intervals = details?.Schedules?.flatMap(({ CreateRule }) => CreateRule?.Interval ?? []) ?? [];
  return {
    id: policy.PolicyId ?? "",
    state: policy.State ?? "unknown",
    statusMessage: policy.StatusMessage ?? "",
    targetTags: details?.TargetTags?.map(({ Key = "", Value = "" }) => [Key, Value] as const) ?? [],
    everyHours: intervals.length > 0 ? Math.min(...intervals) : null,
    copyRegions: (details?.Schedules ?? [])
      .flatMap(({ CrossRegionCopyRules = [] }) => CrossRegionCopyRules)
      .flatMap(({ Target, TargetRegion }) => Target ?? TargetRegion ?? []),
    createdAt: dateOrNow(policy.DateCreated),
    modifiedAt: dateOrNow(policy.DateModified ?? policy.DateCreated),
  };
}
