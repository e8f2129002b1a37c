import { volumeType } from "../../../aws/volume-types";
import { DISK_DEFAULTS } from "../../../spec/disks/defaults";
import { type Path, type Problem, warning } from "../../../spec/problem";
import { ROOT_FIELDS } from "../../../spec/rules/rule";
import { isRecord, type UnknownRecord } from "../../../text/parsed";

type Names = Readonly<Record<"type" | "iops" | "throughput", string>>;

const VOLUME_FIELDS: Names = { type: "type", iops: "iops", throughput: "throughput" };

/** Changes a spec as kops does without a word, so that the same volumes come out, and says each time what it did. */
export function applySilentFixes(spec: UnknownRecord): Problem[] {
  const volumes: unknown[] = Array.isArray(spec.volumes) ? spec.volumes : [];
  return [
    ...fixVolume(spec, ROOT_FIELDS, []),
    ...volumes.flatMap((volume, index) =>
      isRecord(volume) ? fixVolume(volume, VOLUME_FIELDS, ["volumes", index]) : [],
    ),
  ];
}

function fixVolume(holder: UnknownRecord, names: Names, path: Path): Problem[] {
  const type = holder[names.type] ?? DISK_DEFAULTS.type;
  const limits = typeof type === "string" ? volumeType(type) : undefined;
  if (typeof type !== "string" || limits === undefined) return [];
  const isRoot = names === ROOT_FIELDS;
  return (["iops", "throughput"] as const).flatMap((figure) => {
    const [name, range] = [names[figure], limits[figure]];
    const value = holder[name];
    const change = (mended: number | undefined, why: string): Problem[] => {
      if (mended === undefined) delete holder[name];
      else holder[name] = mended;
      const [done, fix] =
        mended === undefined ? ["dropped", `Remove ${name}.`] : [`set to ${mended}`, `Write \`${name}: ${mended}\`.`];
      return [warning("kops-mended", [...path, name], `${why}, so it is ${done}, as kops does.`, fix)];
    };
    if (range === undefined) {
      return typeof value === "number" && (isRoot || figure === "iops")
        ? change(undefined, `${type} takes no ${figure}`)
        : [];
    }
    if (value === undefined) return range.baseline === undefined ? change(range.min, `${type} needs ${name}`) : [];
    const isTooLow = isRoot && typeof value === "number" && value < range.min;
    return isTooLow ? change(range.min, `${name} is ${value}, below the least for ${type}`) : [];
  });
}
