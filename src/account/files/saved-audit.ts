/** The file that `--save` writes and `--since` reads. It is the audit's own JSON. */
import { REGION_NAME, VOLUME_ID } from "../../aws/identifiers";
import { clustersOf } from "../../aws/ownership";
import type { Inventory } from "../../cloud/records";
import type { InputKind, Source } from "../../input/read";
import { valueAt } from "../../text/parsed";
import { UserError } from "../../text/user-error";
import { FATES, isDetached, type SavedVolume } from "../inventory/fates";
import { jsonObject, wrongField } from "./json-file";

export const SAVED_AUDIT: InputKind = { noun: "a saved audit", maxMegabytes: 256 };
export const AUDIT_VERSION = 1;

const EXPECTED = "a file written by `ivol audit --cluster NAME --save FILE`";

export interface SavedAudit {
  readonly cluster: string;
  readonly regions: readonly string[];
  readonly volumes: readonly SavedVolume[];
}

const isText = (value: unknown): value is string => typeof value === "string" && value !== "";
const isTextOrNull = (value: unknown): value is string | null => value === null || typeof value === "string";
const isList = (value: unknown): value is unknown[] => Array.isArray(value);
const matches = (pattern: RegExp) => (value: unknown) => isText(value) && pattern.test(value);

export function parseSavedAudit(source: Source): SavedAudit {
  const file = jsonObject(source, EXPECTED);
  if (file.auditVersion === undefined) throw new UserError(`${source.name} is not an audit. Expected ${EXPECTED}.`);
  const field = <Value>(path: (string | number)[], fits: (value: unknown) => boolean, expected: string): Value => {
    const value = valueAt(file, ...path);
    if (fits(value)) return value as Value;
    throw wrongField(source, path.join(".").replace(/\.(\d+)/, "[$1]"), value, expected);
  };
  const region = (...path: (string | number)[]): string => field(path, matches(REGION_NAME), "a region's name");

  field(["auditVersion"], (version) => version === AUDIT_VERSION, `${AUDIT_VERSION}. A later one needs a later ivol`);
  field(["partial"], (partial) => partial === false, "false, since a partial audit misses volumes");
  return {
    cluster: field(["cluster"], isText, EXPECTED),
    regions: field<unknown[]>(["regions"], isList, "a list").map((_, at) => region("regions", at)),
    volumes: field<unknown[]>(["volumes"], isList, "a list").map((_, at) => ({
      id: field(["volumes", at, "id"], matches(VOLUME_ID), "a volume id"),
      region: region("volumes", at, "region"),
      fate: field(["volumes", at, "fate"], (fate) => FATES.some((known) => known === fate), FATES.join(", ")),
      group: field(["volumes", at, "group"], isTextOrNull, "a name or null"),
      device: field(["volumes", at, "device"], isTextOrNull, "a device or null"),
      sizeGiB: field(["volumes", at, "sizeGiB"], Number.isFinite, "a number"),
    })),
  };
}

/** The ids of the survivors that only an earlier audit ties to a cluster, and that a later one leaves out. */
export function knownOnlyTo(
  earlier: SavedAudit,
  later: readonly SavedVolume[],
  inventories: readonly Inventory[],
): string[] {
  const dropped = new Set(earlier.volumes.map(({ id }) => id));
  for (const { id } of later) dropped.delete(id);
  return inventories
    .flatMap(({ volumes }) => volumes)
    .filter((volume) => dropped.has(volume.id) && isDetached(volume) && clustersOf(volume.tags).length === 0)
    .map(({ id }) => id);
}
