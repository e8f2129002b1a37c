import { printedJson } from "../input/printed-json";
import type { Source } from "../input/read";
import { refuseFailure } from "../input/remarks";
import { UserError } from "../text/user-error";
import { quoted } from "../text/wording";
import type { Redundancy } from "./arithmetic";

/** What `ceph df` says, in the same terms for every release. What a release or a format leaves out is undefined. */
export interface CephDf {
  readonly rawFreeBytes?: bigint;
  /** The text table has two or three digits to a figure. */
  readonly rounded: boolean;
  readonly pools: readonly DfPool[];
}

export interface DfPool {
  readonly name: string;
  readonly storedBytes: bigint;
  readonly maxAvailBytes?: bigint;
  /** 0 is no quota. */
  readonly quotaBytes?: bigint;
  /** What Ceph divided by. It is less than the pool's own while copies are missing. */
  readonly redundancy?: Redundancy;
  /** Stored and max avail before that division. */
  readonly raw?: { readonly storedBytes: bigint; readonly availBytes: bigint };
}

/** Ceph prints a ratio over zero as C does, which is not JSON: Reef's pools can have `"score_acting": inf`. */
const NOT_A_NUMBER = /(?<!\\)(":\s*)-?(?:inf|nan)(?=\s*[,}])/g;

/** The JSON of one of Ceph's reports, with null for what is not a number. Undefined if the file has none. */
export function cephJson(source: Source, report: keyof typeof REPORTS): unknown {
  const [json, ...more] = printedJson({ ...source, text: source.text.replace(NOT_A_NUMBER, "$1null") });
  if (more.length === 0) return json;
  throw new UserError(`${source.name} holds several JSON values. Keep only that of \`${REPORTS[report].command}\`.`);
}

/** A count of bytes in one of Ceph's JSON reports. Undefined if the field is not there. */
export function cephBytes(value: unknown, file: string, field: string): bigint | undefined {
  if (value === undefined) return undefined;
  if (typeof value === "number" && value >= 0 && Number.isFinite(value)) return BigInt(Math.round(value));
  if (typeof value === "string" && /^\d{1,20}$/.test(value)) return BigInt(value);
  throw new UserError(`${file}: ${field} is ${quoted(value)}; expected a number of bytes.`);
}

/** Each of Ceph's reports: the option that takes it, the command that writes it, and what gives it away. */
export const REPORTS = {
  df: { option: "--ceph-df", command: "ceph df detail -f json", sign: /"max_avail"|MAX AVAIL/ },
  pools: { option: "--ceph-pools", command: "ceph osd pool ls detail -f json", sign: /"pool_name"/ },
} as const;

/** Refuses a file that is not the expected report, and names the option that it is meant for. */
export function refuseWrongReport(source: Source, expected: keyof typeof REPORTS): never {
  refuseFailure(source);
  const { command } = REPORTS[expected];
  throw new UserError(`${source.name} ${whatItIs(source.text, expected)}. Expected the output of \`${command}\`.`);
}

function whatItIs(text: string, expected: keyof typeof REPORTS): string {
  if (!/\S/.test(text)) return "is empty";
  if (/"apiVersion"|"kind"|^(?:apiVersion|kind):/m.test(text)) {
    return "holds Kubernetes objects, which go to --volumes; the files may be swapped";
  }
  const other = REPORTS[expected === "df" ? "pools" : "df"];
  if (other.sign.test(text)) return `is another of Ceph's reports, which goes to ${other.option}`;
  return expected === "df" ? "has no table of pools" : "is not JSON with a pool_name for each pool";
}
