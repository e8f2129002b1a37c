/** The parameters of a StorageClass with which the EBS CSI driver can provision no volume. */
import { VOLUME_TYPES, volumeType } from "../../aws/volume-types";
import { EBS_CSI_DRIVERS } from "../../mount-options/table";
import { error, type Problem } from "../../spec/problem";
import { isRecord, type UnknownRecord } from "../../text/parsed";
import { nearest } from "../../text/suggest";
import { listed, quoted } from "../../text/wording";

/** The driver refuses a name that it does not know. Each release adds some, so only a near miss of these is an error. */
const PARAMETERS = ["type", "iops", "iopsPerGB", "throughput", "encrypted", "kmsKeyId"];
const FIGURES = ["iops", "iopsPerGB", "throughput"];
/** The types of AWS Snow devices, which the driver also takes. */
const SNOW_TYPES = ["sbp1", "sbg1"];

/** The problems' paths start at the document. Names are compared in lower case, as the driver does. */
export function ebsClassProblems({ provisioner, parameters }: UnknownRecord): Problem[] {
  if (!EBS_CSI_DRIVERS.includes(provisioner as string) || !isRecord(parameters)) return [];
  const keyOf = (name: string): string | undefined =>
    Object.keys(parameters).find((key) => key.toLowerCase() === name.toLowerCase());
  const valueOf = (name: string): unknown => parameters[keyOf(name) ?? name] ?? undefined;
  const refuse = (name: string, message: string, fix: string): Problem =>
    error("class-cannot-provision", ["parameters", keyOf(name) ?? name], message, fix);

  const malformed = Object.entries(parameters).flatMap(([key, value]) => {
    const known = PARAMETERS.find((name) => keyOf(name) === key);
    const meant = known === undefined ? nearest(key, PARAMETERS) : undefined;
    if (meant !== undefined)
      return refuse(key, `The EBS CSI driver has no parameter ${quoted(key)}.`, `Did you mean ${meant}?`);
    if (typeof value === "number" || typeof value === "boolean") {
      return refuse(key, `Kubernetes takes only text as a parameter; got ${value}.`, `Write "${value}", in quotes.`);
    }
    if (!FIGURES.includes(known ?? "") || (typeof value === "string" && /^\d+$/.test(value))) return [];
    return refuse(key, `${key} is a whole number; got ${quoted(value)}.`, "Write digits only, in quotes.");
  });
  if (malformed.length > 0) return malformed;

  const type = valueOf("type") || "gp3";
  if (typeof type !== "string" || SNOW_TYPES.includes(type)) return [];
  const limits = volumeType(type);
  if (limits === undefined) {
    const types = Object.keys(VOLUME_TYPES);
    return [
      refuse("type", `EBS has no volume type ${quoted(type)}.`, `Use ${nearest(type, types) ?? listed(types, "or")}.`),
    ];
  }
  const [iops, iopsPerGB, throughput] = FIGURES.map((name) => Number(valueOf(name) ?? 0));
  if (iops && iopsPerGB) {
    return [refuse("iopsPerGB", "The EBS CSI driver takes iops or iopsPerGB, not both.", "Remove one of them.")];
  }
  if (limits.iops && limits.iops.baseline === undefined && !iops && !iopsPerGB) {
    const message = `The EBS CSI driver can't provision ${type} volumes without IOPS, so every claim would stay Pending.`;
    return [refuse("type", message, 'Add iops or iopsPerGB to the parameters, such as iopsPerGB: "50", or use gp3.')];
  }
  if (!limits.throughput || !throughput) return [];
  const { min, max, iopsPerMiB } = limits.throughput;
  // With iopsPerGB the limit depends on each claim's size.
  const byIops = iopsPerMiB && !iopsPerGB ? Math.max(iops ?? 0, limits.iops?.baseline ?? 0) / iopsPerMiB : max;
  const most = Math.floor(Math.min(max, byIops));
  if (throughput >= min && throughput <= most) return [];
  const message = `With these IOPS, a ${type} volume has ${min} to ${most} MiB/s; got ${throughput}.`;
  return [refuse("throughput", message, `Set throughput within that range${most < max ? ", or raise iops" : ""}.`)];
}
