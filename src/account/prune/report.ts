import type { ColumnOf, Section } from "../../report/document";
import type { Views } from "../../report/formats";
import { counted, listed } from "../../text/wording";
import { column, noteSections, outcomeTables, reportAsJson, VOLUME_ID } from "../report-parts";
import type { Namespaced } from "./objects";
import type { PruneOutcome, Pruning, PruneStep } from "./plan";

interface PruneRow {
  readonly name: string;
  readonly claim: string | null;
  readonly outcome: PruneOutcome;
  readonly volumeId: string | null;
  readonly pods: readonly string[];
  readonly reason: string;
}

const qualified = ({ namespace, name }: Namespaced): string => `${namespace}/${name}`;

function rowOf({ volume, claim, outcome, pods, reason }: PruneStep): PruneRow {
  const [name, volumeId] = [volume.name, volume.volumeId ?? null];
  return { name, claim: claim ? qualified(claim) : null, outcome, volumeId, pods: pods.map(qualified), reason };
}

const COLUMNS: readonly ColumnOf<PruneRow>[] = [
  column("name", "PersistentVolume"),
  { ...VOLUME_ID, optional: true },
  { ...column("claim"), optional: true },
  { title: "pods", cell: ({ pods }) => pods.join(" ") || null, optional: true },
];

const ACTED_ON = {
  planned: "To remove, because the disk is gone:",
  removed: "Removed:",
  terminating: "Deleted, but still there. Each goes once its pods have, unless a finalizer holds it:",
  failed: "Not removed, because of a failure:",
};
const LEFT_ALONE = {
  skipped: "Left alone, because something changed after the plan:",
  unknown: "Left alone, because it is not certain that the disk is gone:",
  kept: "Left alone, though no Node has the disk, because the data can come back:",
};

export const PRUNING_VIEWS: Views<Pruning> = {
  document(pruning) {
    const rows = pruning.steps.map(rowOf);
    const tables = [
      ...outcomeTables(ACTED_ON, rows, COLUMNS),
      ...outcomeTables(LEFT_ALONE, rows, [...COLUMNS, column("reason")]),
    ];
    const verdict: Section = { text: summary(pruning), tone: pruning.partial ? "alarming" : undefined };
    return { sections: [verdict, ...tables, ...aftermath(pruning), ...noteSections(pruning)] };
  },
  json({ steps, ...rest }) {
    const rows = steps.map(rowOf);
    const isKept = ({ outcome }: PruneRow): boolean => outcome === "kept";
    return reportAsJson({ ...rest, persistentVolumes: rows.filter((row) => !isKept(row)), kept: rows.filter(isKept) });
  },
};

function summary({ applied, partial, checked, steps }: Pruning): string {
  if (partial && !applied) return "Nothing was removed, because the search could not prove that any disk is gone.";
  const acted = steps.filter(({ outcome }) => outcome === (applied ? "removed" : "planned"));
  const claims = acted.filter(({ claim }) => claim).length;
  const what = counted(acted.length, "PersistentVolume") + (claims > 0 ? ` and ${counted(claims, "claim")}` : "");
  if (acted.length > 0 && applied) return `Removed ${what}.`;
  if (acted.length > 0) return `This would remove ${what}. Nothing was changed: add --yes to do it.`;
  if (steps.some(({ outcome }) => outcome !== "kept" && outcome !== "unknown")) return "No removal is confirmed.";
  if (checked === 0) return "Nothing to remove: this context has no PersistentVolume of ivol's.";
  return `Nothing to remove: of ${counted(checked, "PersistentVolume")}, none has a disk that is certainly gone.`;
}

const REMOVING: readonly PruneOutcome[] = ["planned", "removed", "terminating"];

/** What becomes of the pods, and what is left for the user to do. */
function aftermath({ steps }: Pruning): Section[] {
  const pods = steps.filter(({ outcome }) => REMOVING.includes(outcome)).flatMap((step) => step.pods);
  if (pods.length === 0) return [];
  const bare = [...new Set(pods.filter(({ controlled }) => !controlled).map(qualified))];
  const text =
    "A StatefulSet creates its pod and claim again, on an empty volume. You must create any other claim yourself." +
    (bare.length > 0 ? ` A pod with no controller is not deleted, and waits for that: ${listed(bare, "and")}.` : "");
  return [{ text }];
}
