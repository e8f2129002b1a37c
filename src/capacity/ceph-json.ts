import { refuseFailure } from "../input/printed-json";
import type { Source } from "../input/read";
import { valueAt } from "../spec/records";
import { UserError } from "../spec/user-error";

/** A count of bytes in one of Ceph's JSON reports. Undefined if the field is not there. */
export function cephBytes(value: unknown, file: string, field: string): bigint | undefined {
  if (value === undefined) return undefined;
  if (typeof value === "number" && value >= 0 && Number.isFinite(value)) return BigInt(Math.round(value));
  if (typeof value === "string" && /^\d{1,20}$/.test(value)) return BigInt(value);
  throw new UserError(`${file}: ${field} is ${JSON.stringify(value).slice(0, 60)}; expected a number of bytes.`);
}

/** Refuses a file that is not the output of `command`, and names the option that it is meant for. */
export function refuseWrongReport(source: Source, json: unknown, command: string): never {
  refuseFailure(source);
  throw new UserError(`${source.name} ${whatItIs(source.text, json)}. Expected the output of \`${command}\`.`);
}

function whatItIs(text: string, json: unknown): string {
  if (!/\S/.test(text)) return "is empty";
  if (/"apiVersion"|"kind"|^(?:apiVersion|kind):/m.test(text)) {
    return "holds Kubernetes objects, which go to --volumes; the files may be swapped";
  }
  if (text.includes('"pool_name"')) return "is a list of pools, which goes to --ceph-pools";
  if (valueAt(json, "pools") || text.includes("MAX AVAIL")) return "is from `ceph df`, which goes to --ceph-df";
  if (/RAW STORAGE|GLOBAL:/.test(text)) return "has no table of pools, and may be cut off";
  return json === undefined ? "is some other text" : "is some other JSON";
}
