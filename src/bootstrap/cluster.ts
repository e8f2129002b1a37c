import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DISK_DEFAULTS, storageClassOf } from "../spec/disks/defaults";
import type { Group } from "../spec/group";

const TEMPLATES = join(__dirname, "../../templates/cluster");

const template = (file: string): string => readFileSync(join(TEMPLATES, file), "utf8").replace(/\r\n/g, "\n");

/** What a cluster needs before these groups' nodes can register their volumes, as one file to apply. */
export function clusterManifest(groups: readonly Group[]): string {
  const storageClass = template("storage-class.yaml");
  // The placeholder always stands between double quotes, where JSON's escapes are YAML's.
  const classes = classNames(groups).map((name) =>
    storageClass.replaceAll("{{class}}", () => JSON.stringify(name).slice(1, -1)),
  );
  return [template("policy.yaml"), ...classes, template("node-rights.yaml")].join("---\n");
}

function classNames(groups: readonly Group[]): string[] {
  const named = groups.flatMap(({ spec }) => [
    ...(spec.storageClasses ?? []),
    ...[...(spec.volumes ?? []), ...(spec.localVolumes ?? [])].map((volume) =>
      storageClassOf(spec, volume.persistentVolume),
    ),
  ]);
  return [...new Set([DISK_DEFAULTS.storageClassName, ...named.map(({ name }) => name)])].sort();
}
