import { monthlyUsd } from "../../aws/prices";
import { TAG } from "../../aws/tags";
import type { InstanceVolume, Mapping, Modification, VolumeTarget } from "../../cloud/records";
import { groupedBy } from "../../text/order";
import { type Coverage, coverage } from "../inventory/coverage";
import { type Difference, difference, notComparedNote, pairDevices } from "../inventory/differences";
import { isManagedElsewhere } from "../inventory/fleet";
import type { Survey } from "../inventory/survey";
import { recordingFailure } from "../failures";

/** `changed`: AWS has the new figures in use. `busy`: an earlier modification is not complete. `above`: it would shrink. */
export type ResizeOutcome = "planned" | "changed" | "failed" | "gone" | "busy" | "above";

/** One modification: all of a volume's figures go in one call, since a volume takes only four in a day. */
export interface VolumeChange {
  readonly volumeId: string;
  readonly region: string;
  readonly target: VolumeTarget;
  readonly addedMonthlyUsd: number | null;
  readonly outcome: ResizeOutcome;
}

export interface Resizing extends Coverage {
  readonly applied: boolean;
  /** How many were compared with a template. */
  readonly instances: number;
  readonly differences: readonly (Difference & { readonly outcome: ResizeOutcome })[];
  readonly volumes: readonly VolumeChange[];
}

const FIGURES = { size: "sizeGiB", type: "type", iops: "iops", throughput: "throughput" } as const;

/** A slot's persistent volumes are Terraform's. Its group states no figures for them, so they never differ here. */
export async function planResizing(survey: Survey): Promise<Resizing> {
  const { inventories, members, inTransition } = survey;
  const found = members.flatMap((member) =>
    pairDevices(member).flatMap((pairing) => {
      const { mapping, volume } = pairing;
      if (mapping === undefined || !volume?.described) return [];
      // Such a volume can sit at a device that the template names, and a modification can't be undone.
      if (isManagedElsewhere(volume.tags, member) || TAG.slot in volume.tags) return [];
      const figures = differingFigures(mapping, volume);
      const raised = figures.filter(({ above }) => !above);
      const target: VolumeTarget = Object.fromEntries(raised.map(({ field, declared }) => [FIGURES[field], declared]));
      const rows = figures.map(({ field, declared, actual, above }) => ({
        ...difference(member, pairing, field, declared, actual),
        above,
      }));
      return { region: member.region, volume, target, rows, isChanged: raised.length > 0 };
    }),
  );
  const changed = found.filter(({ isChanged }) => isChanged);
  const failures = [...survey.failures];
  const latest: Modification[] = [];
  for (const [region, ofRegion] of groupedBy(changed, (each) => each.region)) {
    const ids = ofRegion.map(({ volume }) => volume.id);
    latest.push(...((await recordingFailure(failures, region.modifications(ids))) ?? []));
  }
  const busy = new Set(latest.flatMap(({ volumeId, state }) => (/^(completed|failed)$/.test(state) ? [] : volumeId)));
  const outcomeOf = (id: string): ResizeOutcome => (busy.has(id) ? "busy" : "planned");
  const compared = members.filter(({ launch }) => launch !== undefined).length;
  const notes = notComparedNote(inTransition.length + members.length - compared);
  return {
    applied: false,
    ...coverage(inventories, notes, failures),
    instances: compared,
    differences: found.flatMap(({ volume, rows }) =>
      rows.map(({ above, ...row }) => ({ ...row, outcome: above ? "above" : outcomeOf(volume.id) })),
    ),
    volumes: changed.map(({ region, volume, target }) => ({
      volumeId: volume.id,
      region: region.name,
      target,
      addedMonthlyUsd: addedCost(volume, target),
      outcome: outcomeOf(volume.id),
    })),
  };
}

interface FigureChange {
  readonly field: keyof typeof FIGURES;
  readonly declared: string | number;
  readonly actual: string | number;
  /** The volume has more than is declared, and keeps it. */
  readonly above: boolean;
}

/** With a new type, its IOPS and throughput are stated even where they are equal, or AWS would reset them. */
function differingFigures(mapping: Mapping, volume: InstanceVolume): FigureChange[] {
  const isRetyped = mapping.type !== null && mapping.type !== volume.type;
  return (Object.keys(FIGURES) as FigureChange["field"][]).flatMap((field) => {
    const [declared, actual] = [mapping[FIGURES[field]], volume[FIGURES[field]]];
    const belongsToType = isRetyped && (field === "iops" || field === "throughput");
    if (declared === null) return [];
    if (belongsToType) return { field, declared, actual: actual ?? "none", above: false };
    return actual === null || actual === declared
      ? []
      : { field, declared, actual, above: field !== "type" && actual > declared };
  });
}

function addedCost(volume: InstanceVolume, target: VolumeTarget): number | null {
  const [before, after] = [monthlyUsd(volume), monthlyUsd({ ...volume, ...target })];
  return before === null || after === null ? null : after - before;
}
