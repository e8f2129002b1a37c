/** What is created from snapshots, and would break if one were deleted. */
import { paginateDescribeLaunchConfigurations } from "@aws-sdk/client-auto-scaling";
import {
  DescribeSnapshotAttributeCommand,
  paginateDescribeImages,
  paginateDescribeLaunchTemplates,
  paginateDescribeLaunchTemplateVersions,
} from "@aws-sdk/client-ec2";
import { attempt, attemptIfThere, type Clients, fromPages } from "./clients";
import type { Region, SnapshotUser } from "./records";

export function snapshotUsersIn(clients: Clients): Pick<Region, "images" | "launchSources" | "sharedWith"> {
  return {
    images: () => images(clients),
    launchSources: async () => [...(await templateVersions(clients)), ...(await configurations(clients))],
    async sharedWith(SnapshotId) {
      const command = new DescribeSnapshotAttributeCommand({ SnapshotId, Attribute: "createVolumePermission" });
      const reply = await attemptIfThere(clients, "ec2:DescribeSnapshotAttribute", () => clients.ec2.send(command));
      return reply?.CreateVolumePermissions?.map(({ UserId }) => UserId ?? "every account") ?? [];
    },
  };
}

function user(name: string, mappings: readonly { Ebs?: { SnapshotId?: string } }[] = []): SnapshotUser {
  return { name, snapshotIds: mappings.flatMap(({ Ebs }) => Ebs?.SnapshotId ?? []) };
}

function images(clients: Clients): Promise<SnapshotUser[]> {
  // A listing hides a disabled image, which keeps its snapshots all the same.
  const own = { Owners: ["self"], IncludeDeprecated: true, IncludeDisabled: true };
  return attempt(clients, "ec2:DescribeImages", () =>
    fromPages(paginateDescribeImages({ client: clients.ec2, pageSize: 1000 }, own), ({ Images }) =>
      Images?.map(({ ImageId = "", BlockDeviceMappings }) => user(ImageId, BlockDeviceMappings)),
    ),
  );
}

/** Every version counts, since a group may be pinned to an old one, or be rolled back to it. */
async function templateVersions(clients: Clients): Promise<SnapshotUser[]> {
  const paging = { client: clients.ec2, pageSize: 200 };
  const templates = await attempt(clients, "ec2:DescribeLaunchTemplates", () =>
    fromPages(paginateDescribeLaunchTemplates(paging, {}), (page) => page.LaunchTemplates),
  );
  const found: SnapshotUser[][] = [];
  for (const { LaunchTemplateId, LaunchTemplateName } of templates) {
    const versions = await attemptIfThere(clients, "ec2:DescribeLaunchTemplateVersions", () =>
      fromPages(paginateDescribeLaunchTemplateVersions(paging, { LaunchTemplateId }), (page) =>
        page.LaunchTemplateVersions?.map(({ VersionNumber, LaunchTemplateData }) =>
          user(`${LaunchTemplateName} version ${VersionNumber}`, LaunchTemplateData?.BlockDeviceMappings),
        ),
      ),
    );
    found.push(versions ?? []);
  }
  return found.flat();
}

function configurations(clients: Clients): Promise<SnapshotUser[]> {
  return attempt(clients, "autoscaling:DescribeLaunchConfigurations", () =>
    fromPages(paginateDescribeLaunchConfigurations({ client: clients.autoScaling, pageSize: 100 }, {}), (page) =>
      page.LaunchConfigurations?.map((each) => user(each.LaunchConfigurationName ?? "", each.BlockDeviceMappings)),
    ),
  );
}
