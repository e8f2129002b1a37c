/** Databases, tables, file systems, vaults and buckets. The review can't see what they hold, so their end is never safe. */
import { difference } from "../disks/differences";
import { UNSEEN } from "../disks/disk";
import { finding, type Finding } from "../finding";
import { destructionOf } from "../plan/destruction";
import { isDestroyed, type Resource } from "../plan/plan";
import type { PathPart, Value } from "../plan/value";
import type { EncryptedData, Reader } from "../reader";
import { BUCKET_TYPES, STORE_TYPES } from "./store-types";

export const storeReader: Reader = {
  types: STORE_TYPES,
  isUnread: ({ action, before, after }) =>
    action === "update" && after.differsFrom(before, ["tags", "tags_all"]) !== false,
  encrypted: (holder) =>
    isDestroyed(holder) && holder.before.at("skip_final_snapshot").flag !== false ? [] : encryptedIn(holder),
  findings(store) {
    if (isDestroyed(store)) {
      return [destroyed(store, `The review does not read ${store.type}, so it can't tell which data is deleted.`)];
    }
    return store.action === "update" ? weakenedBackups(store) : [];
  },
};

export const bucketReader: Reader = {
  types: BUCKET_TYPES,
  isUnread: (bucket) => isDestroyed(bucket) && !isEmptied(bucket),
  findings: (bucket) =>
    isEmptied(bucket) ? [destroyed(bucket, "The provider first deletes every object in it.")] : [],
};

/** The provider deletes a bucket with the settings in its state. */
function isEmptied(bucket: Resource): boolean {
  return isDestroyed(bucket) && ["force_destroy", "force_delete"].some((name) => bucket.before.at(name).flag);
}

function destroyed(store: Resource, sentence: string): Finding {
  const explanation = `${destructionOf(store, "resource")}. ${sentence} Check by hand that the data can go.`;
  return finding(store, UNSEEN, { kind: "unknown", subject: "resource", count: null, endangers: "these", explanation });
}

function encryptedIn(holder: Resource): EncryptedData[] {
  // Each service names its key in a way of its own, at any depth.
  const keysIn = (values: Value): Value[] =>
    values.keys.flatMap((key) => (/kms_key(_id|_arn)?$/.test(key) ? values.at(key) : keysIn(values.at(key))));
  return keysIn(holder.before).map((kmsKeyId) => ({ holder, disk: { ...UNSEEN, kmsKeyId }, count: null }));
}

/** A setting by which a service keeps backups of its own store. */
interface BackupSetting {
  readonly path: readonly PathPart[];
  readonly field: string;
  readonly weakens: (before: Value, after: Value) => boolean;
  readonly effect: string;
  /** The one type in which the attribute has this meaning. */
  readonly type?: string;
}

const switchedOn = (before: Value, after: Value): boolean => before.flag === false && after.flag === true;
const falls = (before: Value, after: Value): boolean => (after.number ?? Infinity) < (before.number ?? 0);

const BACKUP_SETTINGS: readonly BackupSetting[] = [
  {
    path: ["skip_final_snapshot"],
    field: "skipFinalSnapshot",
    weakens: switchedOn,
    effect: "Deleting it will no longer leave a final snapshot.",
  },
  {
    path: ["skip_final_backup"],
    field: "skipFinalBackup",
    weakens: switchedOn,
    effect: "Deleting it will no longer leave a final backup.",
  },
  {
    type: "aws_backup_vault",
    path: ["force_destroy"],
    field: "forceDestroy",
    weakens: switchedOn,
    effect: "Deleting the vault will now delete its backups.",
  },
  {
    path: ["point_in_time_recovery", 0, "enabled"],
    field: "pointInTimeRecovery",
    weakens: (before, after) => switchedOn(after, before),
    effect: "Its continuous backups are deleted.",
  },
  {
    path: ["point_in_time_recovery", 0, "recovery_period_in_days"],
    field: "recoveryPeriodInDays",
    weakens: falls,
    effect: "Its continuous backups are deleted sooner.",
  },
  ...[
    "backup_retention_period",
    "snapshot_retention_limit",
    "automated_snapshot_retention_period",
    "automatic_backup_retention_days",
  ].map((field): BackupSetting => ({
    path: [field],
    field,
    weakens: falls,
    effect: "Its automatic backups are deleted sooner.",
  })),
];

function weakenedBackups(store: Resource): Finding[] {
  return BACKUP_SETTINGS.flatMap(({ type = store.type, path, field, weakens, effect }) => {
    const [before, after] = [store.before.along(path), store.after.along(path)];
    if (type !== store.type || !weakens(before, after)) return [];
    return finding(store, UNSEEN, {
      kind: "retention-removed",
      topic: "safeguard",
      subject: "resource",
      count: null,
      differences: [difference(field, before, after)],
      explanation: effect,
    });
  });
}
