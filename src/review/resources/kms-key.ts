import { UNSEEN } from "../disks/disk";
import { finding } from "../finding";
import { type Catalog, keyName } from "../plan/catalog";
import { destructionOf } from "../plan/destruction";
import { isDestroyed, type Resource } from "../plan/plan";
import type { Value } from "../plan/value";
import type { Reader } from "../reader";

/** What is encrypted with a key can't be read once the key is deleted or disabled. */
export const kmsKeyReader: Reader = {
  types: ["aws_kms_key", "aws_kms_external_key", "aws_kms_replica_key", "aws_kms_replica_external_key"],
  findings(key, context) {
    const cause = withdrawalOf(key);
    // EBS takes only symmetric keys for encryption.
    if (cause === undefined || (key.before.at("key_usage").text ?? "ENCRYPT_DECRYPT") !== "ENCRYPT_DECRYPT") return [];
    const locked = namesOf(key, context.catalog).flatMap((name) => context.encryptedWith(name));
    if (locked.length === 0) {
      const explanation = `${cause}. No volume or snapshot that these plans keep uses it, but one outside them may.`;
      return [finding(key, UNSEEN, { kind: "unknown", subject: "key", count: null, explanation })];
    }
    const kind = !isDestroyed(key) && enabledFlag(key.after).unknown ? "unknown" : "data-loss";
    return locked.map(({ holder, disk, count }) => {
      const explanation = `${cause}, so what ${holder.address} has encrypted with it can no longer be read.`;
      return finding(key, disk, { kind, subject: "key", count, endangers: "these", explanation });
    });
  },
};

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
