export type Tags = Readonly<Record<string, string>>;

/** Tag keys. They are stored in users' accounts, so none changes without a migration. */
export const TAG = {
  cluster: "ivol:cluster",
  group: "ivol:group",
  /** On a slot's Auto Scaling group, instance and persistent volumes: the slot's name. */
  slot: "ivol:slot",
  /** On a volume: the device as it was declared. */
  device: "ivol:device",
  /** On a volume: `true` if it is meant to outlive its instance, otherwise `false`. */
  retain: "ivol:retain",
  /** On an Auto Scaling group: the devices whose loss is expected. See {@link formatDevices}. */
  disposable: "ivol:disposable",
  /** On a slot's Auto Scaling group and volumes: the slot's persistent devices. See {@link formatDevices}. */
  persistent: "ivol:persistent",
  /** On a slot's volumes, Auto Scaling group and instances: the number that each restore raises. Absent means 1. */
  generation: "ivol:generation",
  /** On a slot's current Auto Scaling group: the generations under `previous`, such as `1 2`. Absent if there are none. */
  previous: "ivol:previous",
  /** On an Auto Scaling group that is kept at size 0 in a subnet that its slot has left: `true`. */
  retired: "ivol:retired",
  /** On a slot's Auto Scaling group under `stableAddress`: `stable`, or `pending` until the slot has been paused once. */
  address: "ivol:address",
  /** On a slot's Auto Scaling group whose instance is a Kubernetes node: `true`. */
  kubernetes: "ivol:kubernetes",
  /** On a slot's volumes, and so on their backups: the group's DNS name, which a clone may not share. */
  dnsName: "ivol:dns-name",
  /** On an instance that `ivol roll` is about to terminate: until when no other roll may take down another slot. */
  roll: "ivol:roll",
  /** On a slot's volumes: how the guest uses it. `xfs /var/lib/data`, `ext4 PersistentVolume`, `block` or `none`. */
  mounts: "ivol:mounts",
  /** On an instance, from its guest: how full each filesystem is, in percent, such as `xvdd=42 xvde=91,ro`. */
  usage: "ivol:usage",
  /** On an instance, from its guest: `starting`, `ready`, or `failed: REASON`. */
  status: "ivol:status",
  /** On a slot's persistent volumes: the time of the backup that the slot was last restored to. */
  restorePoint: "ivol:restore-point",
  /** On a slot's persistent volume that would be deleted with no snapshot: `false`. Others have no such tag. */
  finalSnapshot: "ivol:final-snapshot",
  /** On a group with a backup, and on its instances: the one tag that its policy targets. See {@link groupPath}. */
  backupTarget: "ivol:backup-target",
  /** The same for the policy of `backup.weekly`, since two policies may not share a target tag. */
  weeklyBackupTarget: "ivol:weekly-backup-target",
  /** The same for the policy of `backup.monthly`. */
  monthlyBackupTarget: "ivol:monthly-backup-target",
  /** On each snapshot of a backup: a value that only its set has, among those of its instance. */
  backup: "ivol:backup",
  /** On such a snapshot: its group, as a {@link groupPath}. Its volume may have had no tags to pass on. */
  backupOf: "ivol:backup-of",
  /** On such a snapshot, and on its copies: the region of the original. */
  backupRegion: "ivol:backup-region",
  /** On such a snapshot: the instance that had its volume. A paused slot's have none. */
  instance: "ivol:instance",
  /** Set by a person on a volume that `cleanup` must leave alone. */
  keep: "ivol:keep",
  /** On a snapshot that `cleanup` took: the volume's id. */
  cleanup: "ivol:cleanup",
  /** On such a snapshot: `false` at first, and `true` once `cleanup` has deleted the volume. */
  volumeDeleted: "ivol:volume-deleted",
  /** Only read. Version 0.1.0 put it on such a snapshot once its volume had been used again. */
  superseded: "ivol:superseded",
} as const;

/** The tags by which a group's backup policies find its instances. */
export const BACKUP_TARGET_TAGS: readonly string[] = [
  TAG.backupTarget,
  TAG.weeklyBackupTarget,
  TAG.monthlyBackupTarget,
];

export const KUBERNETES_CLUSTER_TAG_PREFIX = "kubernetes.io/cluster/";

/** Stands for the root volume in a list of devices, since only the image knows the root's name. */
export const ROOT = "root";

/** The tags that say whose an instance or volume is. */
export function ownershipTags(cluster: string, group: string): Record<string, string> {
  return { [TAG.cluster]: cluster, [TAG.group]: group, [KUBERNETES_CLUSTER_TAG_PREFIX + cluster]: "owned" };
}

/** Cluster and group as one tag's value, for a service that matches any one of several tags. */
export function groupPath(cluster: string, group: string): string {
  return `${cluster}/${group}`;
}

/** A list of devices as a tag value. `/dev/` is left off, because a value holds only 256 characters. */
export function formatDevices(devices: readonly string[]): string {
  return devices.map((device) => device.replace(/^\/dev\//, "")).join(" ");
}

/** Reads {@link formatDevices}, and the forms that people write by hand: commas, and full device names. */
export function parseDevices(value: string): string[] {
  return value
    .split(/[\s,]+/)
    .filter((word) => word !== "")
    .map((word) => (word === ROOT || word.startsWith("/") ? word : `/dev/${word}`));
}
