/** The health of each data volume: how full the guest finds it, and what AWS says of it and of its key. */
import { atDevice } from "../../aws/devices";
import { TAG } from "../../aws/tags";
import type { Instance, Region, VolumeCheck } from "../../cloud/records";
import { type ColumnOf, type Gauge, type Section, tableSection } from "../../report/document";
import { column, DEVICE, GROUP, SLOT, VOLUME_ID } from "../report-parts";
import type { Holder } from "../slots/holders";
import { keyFaults } from "../slots/keys";

interface Usage {
  readonly device: string;
  /** `null` where the guest reports no filesystem. */
  readonly usedPercent: number | null;
  /** The filesystem has gone read-only, although it was not declared so. */
  readonly readOnly: boolean;
}

export interface VolumeStatus extends Usage, Omit<VolumeCheck, "volumeId"> {
  readonly region: string;
  readonly group: string | null;
  readonly slot: string | null;
  readonly instanceId: string | null;
  /** `null` for a filesystem that is on no EBS data volume, such as one on instance store. */
  readonly volumeId: string | null;
  readonly zone: string | null;
  readonly keyUsable: boolean;
  /** Why it fails the status. */
  readonly faults: readonly string[];
}

export async function readVolumeStatus(
  region: Region,
  holders: readonly Holder[],
  fullPercent: number,
): Promise<VolumeStatus[]> {
  const all = holders.flatMap(({ volumes }) => volumes);
  const [checks, keys] = await Promise.all([region.volumeChecks(all.map(({ id }) => id)), keyFaults(region, all)]);
  const checkOf = new Map<string | null, VolumeCheck>(checks.map((check) => [check.volumeId, check]));
  return holders.flatMap(({ group, slot, instance, volumes }) => {
    const usages = usagesOf(instance);
    const others = usages.flatMap(({ device }) =>
      atDevice(volumes, device) ? [] : { id: null, device, keyId: null, zone: null },
    );
    return [...volumes, ...others].map(({ id: volumeId, device, keyId, zone = null }): VolumeStatus => {
      const { usedPercent = null, readOnly = false } = atDevice(usages, device) ?? {};
      const { health = "unknown", initializedPercent = null } = checkOf.get(volumeId) ?? {};
      const faults = [
        usedPercent !== null && usedPercent >= fullPercent && `it is ${usedPercent}% full`,
        readOnly && "its filesystem has gone read-only",
        health === "impaired" && "AWS reports it as impaired",
        keys.get(keyId),
      ].filter((fault) => typeof fault === "string");
      const place = { region: region.name, group, slot: slot?.name ?? null, instanceId: instance?.id ?? null };
      const keyUsable = !keys.has(keyId);
      return { ...place, volumeId, zone, device, health, usedPercent, readOnly, initializedPercent, keyUsable, faults };
    });
  });
}

function usagesOf(instance: Instance | undefined): Usage[] {
  const text = instance?.state === "running" ? (instance.tags[TAG.usage] ?? "") : "";
  return [...text.matchAll(/([^\s=]+)=(\d+)(,ro)?/g)].map(([, device = "", percent, readOnly]) => ({
    device,
    usedPercent: Number(percent),
    readOnly: readOnly !== undefined,
  }));
}

const percent = (value: number | null): string | null => (value === null ? null : `${value}%`);

const COLUMNS: readonly ColumnOf<VolumeStatus>[] = [
  GROUP,
  { ...SLOT, essential: true },
  { ...DEVICE, essential: true },
  VOLUME_ID,
  { title: "used", align: "right", optional: true, cell: ({ usedPercent }) => percent(usedPercent) },
  {
    title: "loaded",
    align: "right",
    optional: true,
    cell: ({ initializedPercent: done }) => (done === 100 ? null : percent(done)),
  },
  column("health"),
  column("zone"),
];

/** A key's ARN is too long for a table, so the faults stand below it. */
export function volumeSections(volumes: readonly VolumeStatus[]): Section[] {
  const remarks = volumes.flatMap(({ group, slot, instanceId, device, faults }) =>
    faults.map(
      (fault) => `${device} of ${slot === null ? instanceId : `slot ${slot}`} (${group ?? "no group"}): ${fault}.`,
    ),
  );
  return [...tableSection("Volumes:", volumes, COLUMNS), ...(remarks.length > 0 ? [{ remarks }] : [])];
}

const GAUGES: readonly (readonly [
  name: string,
  help: string,
  value: (row: VolumeStatus) => number | boolean | null,
])[] = [
  ["used_ratio", "How full the filesystem is, from 0 to 1.", ({ usedPercent }) => usedPercent && usedPercent / 100],
  ["read_only", "1 if the filesystem has gone read-only.", ({ readOnly }) => readOnly],
  ["impaired", "1 if AWS reports the volume as impaired.", ({ health }) => health === "impaired"],
  [
    "key_unusable",
    "1 if the volume's KMS key is disabled, due for deletion or deleted.",
    ({ keyUsable }) => !keyUsable,
  ],
];

export function volumeGauges(cluster: string | null, volumes: readonly VolumeStatus[]): Gauge[] {
  return GAUGES.map(([name, help, valueOf]) => ({
    name: `ivol_status_volume_${name}`,
    help,
    samples: volumes.flatMap((row) => {
      const { region, group, slot, instanceId, device } = row;
      // A slot's series goes on across its instances. `instance` is Prometheus's own label.
      const labels = { cluster, region, group, slot, instance_id: slot === null ? instanceId : null, device };
      const value = valueOf(row);
      return value === null ? [] : { labels, value: Number(value) };
    }),
  })).filter(({ samples }) => samples.length > 0);
}
