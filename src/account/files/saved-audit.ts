/** The file that `--save` writes and `--since` reads. It is the audit's own JSON. */
import { z } from "zod";
import { REGION_NAME, VOLUME_ID } from "../../aws/identifiers";
import type { InputKind, Source } from "../../input/read";
import { valueAt } from "../../text/parsed";
import { counted } from "../../text/wording";
import { AUDIT_VERSION, isPlaceOf } from "../audit/audit";
import type { RegionAudit } from "../audit/region";
import { FATES } from "../inventory/fates";
import { parseJsonFile } from "./json-file";

export const SAVED_AUDIT: InputKind = { noun: "a saved audit", maxMegabytes: 256 };

const EXPECTED = "a file written by `ivol audit --cluster NAME --save FILE`";

const region = z.string("a region's name").regex(REGION_NAME);
const volume = z.object(
  {
    id: z.string("a volume id").regex(VOLUME_ID),
    account: z.string("an account's id or null").nullish(),
    region,
    fate: z.enum(FATES, FATES.join(", ")),
    group: z.string("a name or null").nullable(),
    device: z.string("a device or null").nullable(),
    sizeGiB: z.number("a number"),
  },
  "an object",
);
const FILE = z
  .custom((file) => valueAt(file, "auditVersion") !== undefined, `is not an audit. Expected ${EXPECTED}.`)
  .pipe(
    z.object({
      auditVersion: z.literal(AUDIT_VERSION, `${AUDIT_VERSION}. A later one needs a later ivol`),
      partial: z.literal(false, "false, since a partial audit misses volumes"),
      cluster: z.string(EXPECTED).min(1),
      at: z.coerce.date().optional().catch(undefined),
      regions: z.array(region, "a list"),
      volumes: z.array(volume, "a list"),
    }),
  );

export type SavedAudit = z.infer<typeof FILE>;

export function parseSavedAudit(source: Source): SavedAudit {
  return parseJsonFile(source, FILE, EXPECTED);
}

/** Why replacing an earlier audit with a later one would lose the only record of whose a volume is, if it would. */
export function lossByReplacing(earlier: SavedAudit, later: readonly RegionAudit[]): string | undefined {
  const elsewhere = earlier.volumes.find((volume) => !later.some((region) => isPlaceOf(volume, region)));
  if (elsewhere !== undefined) {
    const [place, flag] = later.some(({ region }) => region === elsewhere.region)
      ? [`the account ${elsewhere.account}`, "--profile"]
      : [elsewhere.region, "--region"];
    return `it records volumes in ${place}, which this audit left out. Add that with ${flag}`;
  }
  const recorded = new Set(earlier.volumes.map(({ id }) => id));
  const untagged = later.flatMap(({ unowned }) => unowned).filter(({ id }) => recorded.has(id));
  if (untagged.length === 0) return undefined;
  const volumes = counted(untagged.length, "untagged volume");
  return `it is the only record of ${volumes}, such as ${untagged[0]?.id}. Pass it as --since too`;
}
