import { memoize } from "../../text/memoize";
import { type Disk, UNSEEN } from "../disks/disk";
import { type Consequence, type Finding, finding } from "../finding";
import { type Catalog, keyName, mayShareRegion } from "../plan/catalog";
import { destructionOf } from "../plan/destruction";
import { isDestroyed, type Resource } from "../plan/plan";
import type { Value } from "../plan/value";
import type { Context, EncryptedData, Reader } from "../reader";

/** What is encrypted with a key can't be read once the key is deleted or disabled. */
export const kmsKeyReader: Reader = {
  types: ["aws_kms_key", "aws_kms_external_key", "aws_kms_replica_key", "aws_kms_replica_external_key"],
  storageLookup(key) {
    const id = keyName(key.before.at("arn").text ?? key.before.at("id").text);
    return id && withdrawalOf(key) ? { by: "kmsKeyIds", key: id } : undefined;
  },
  findings(key, context) {
    const cause = withdrawalOf(key);
    if (cause === undefined) return [];
    const kind = !isDestroyed(key) && enabledFlag(key.after).unknown ? "unknown" : "data-loss";
    const report = (disk: Disk, what: string, extent: Pick<Consequence, "count" | "volumeIds">): Finding => {
      const explanation = `${cause}, so ${what} can no longer be read.`;
      return finding(key, disk, { kind, subject: "key", endangers: "these", explanation, ...extent });
    };
    const declared = namesOf(key, context.catalog)
      .flatMap((name) => context.encryptedWith(name))
      .filter((data) => isInRegionOf(key, data));
    const others = liveUsers(key, declared, context);
    const findings = [
      ...declared.map(({ holder, disk, count }) =>
        report(disk, `what ${holder.address} has encrypted with it`, { count }),
      ),
      ...(others.length > 0
        ? [report(UNSEEN, "these volumes and snapshots", { count: others.length, volumeIds: others })]
        : []),
    ];
    return findings.length > 0 ? findings : [withNoKnownUser(key, cause, context)];
  },
};

/** The keys of one multi-Region set share their id, and each encrypts only in its own region. */
function isInRegionOf(key: Resource, { holder, disk }: EncryptedData): boolean {
  const region = /^arn:[^:]*:kms:([^:]+):/.exec(disk.kmsKeyId.text ?? "")?.[1] ?? holder.region;
  return mayShareRegion(key, { region, account: undefined });
}

/** The ids of the volumes and snapshots that AWS shows with this key, less those that the plans name or delete. */
function liveUsers(key: Resource, declared: readonly EncryptedData[], context: Context): string[] {
  const { volumes = [], snapshots = [] } = context.storage.get(key) ?? {};
  const named = new Set(declared.map(({ disk }) => disk.id.text));
  const isDeleted = (id: string): boolean =>
    ["aws_ebs_volume", "aws_ebs_snapshot", "aws_ebs_snapshot_copy"].some((type) =>
      context.catalog.all(type, "id", id).some(isDestroyed),
    );
  const terminated = destroyedInstances(context.running);
  const staying = volumes.filter(
    ({ attachments }) => !attachments.some((each) => each.deleteOnTermination && terminated.has(each.instanceId)),
  );
  return [...staying, ...snapshots]
    .map(({ id }) => id)
    .filter((id) => !named.has(id) && !isDeleted(id))
    .sort();
}

const destroyedInstances = memoize(
  (running: Context["running"]) =>
    new Set(
      [...running].flatMap(([owner, { instances }]) => (isDestroyed(owner) ? instances.map(({ id }) => id) : [])),
    ),
);

/** A disabled key can be enabled again, and a replica created again from its primary. Any other deletion is final. */
function withNoKnownUser(key: Resource, cause: string, { storage }: Context): Finding {
  const report = (said: Omit<Consequence, "count">): Finding =>
    finding(key, UNSEEN, { subject: "key", count: null, ...said });
  if (storage.has(key)) {
    const explanation = `${cause}. AWS shows no volume or snapshot of this account that needs it. Other services and accounts are not checked.`;
    return report({ kind: "change", explanation });
  }
  const isFinal = isDestroyed(key) && !key.type.includes("replica");
  return report({
    kind: "unknown",
    endangers: isFinal ? "these" : undefined,
    explanation: `${cause}. Nothing that these plans keep uses it, but a volume or snapshot outside them may. Review with --live to check.`,
  });
}

/** Every volume in the region that names no key of its own gets this one. */
export const defaultKeyReader: Reader = {
  types: ["aws_ebs_default_kms_key"],
  findings: () => [],
  encrypted: (holder) => [{ holder, disk: { ...UNSEEN, kmsKeyId: holder.before.at("key_arn") }, count: null }],
};

function enabledFlag(values: Value): Value {
  return values.at("is_enabled").exists ? values.at("is_enabled") : values.at("enabled");
}

function withdrawalOf(key: Resource): string | undefined {
  // EBS takes only symmetric keys for encryption.
  const spec = key.before.at("customer_master_key_spec").text ?? key.before.at("key_spec").text ?? "SYMMETRIC_DEFAULT";
  const usage = key.before.at("key_usage").text ?? "ENCRYPT_DECRYPT";
  if (spec !== "SYMMETRIC_DEFAULT" || usage !== "ENCRYPT_DECRYPT") return undefined;
  if (isDestroyed(key)) return destructionOf(key, "key");
  if (key.action !== "update" || enabledFlag(key.before).flag === false) return undefined;
  const next = enabledFlag(key.after);
  return next.unknown ? "The plan may disable the key" : next.flag === false ? "The plan disables the key" : undefined;
}

/** The key's id and its aliases. */
function namesOf({ before }: Resource, catalog: Catalog): string[] {
  const ids = ["id", "key_id", "arn"].flatMap((attribute) => keyName(before.at(attribute).text) ?? []);
  const aliases = ids.flatMap((id) => catalog.all("aws_kms_alias", "targetKey", id));
  return [...new Set([...ids, ...aliases.flatMap((alias) => alias.before.at("name").text ?? [])])];
}
