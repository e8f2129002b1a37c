import { isDeepStrictEqual } from "node:util";
import { type ClusterAccess, kubectlDelete } from "../../kubernetes/kubectl";
import { readNodes } from "../../kubernetes/nodes";
import { UserError } from "../../text/user-error";
import { completeness, recordingFailure } from "../failures";
import { poll, within } from "../poll";
import { type Namespaced, readDependents, readVolumes } from "./objects";
import { type Pruning, type PruneStep, stepsFor } from "./plan";
import { type SearchScope, searchAccount } from "./search";

/** How long Kubernetes gets to take its finalizers off. */
const FINALIZERS_MS = 16_000;

export async function applyPruning(plan: Pruning, access: ClusterAccess, account: SearchScope): Promise<Pruning> {
  const failures: string[] = [];
  const steps: PruneStep[] = [];
  for (const step of plan.steps) {
    const done = step.outcome === "planned" ? await recordingFailure(failures, prune(step, access, account)) : step;
    steps.push(done ?? { ...step, outcome: "failed", reason: "a call failed" });
  }
  const confirmed = await recordingFailure(failures, confirm(steps, access));
  return { ...plan, applied: true, ...completeness(failures), steps: confirmed ?? steps };
}

/** Checks the disk again, then deletes. The PersistentVolume goes last, so that a run that is cut short is finished by the next. */
async function prune(planned: PruneStep, access: ClusterAccess, account: SearchScope): Promise<PruneStep> {
  const search = await searchAccount(account, [planned.volume], []);
  if (search.failures.length > 0) throw new UserError(search.failures.join(" "));
  const volumes = await readVolumes(access, planned.volume.name);
  if (volumes.length === 0) return { ...planned, outcome: "removed" };
  const skipped = (reason: string): PruneStep => ({ ...planned, outcome: "skipped", reason });
  if (!isDeepStrictEqual(volumes, [planned.volume])) return skipped("it was changed or registered again");
  // The proof that instance store is gone may be on a Node that no longer has its label.
  const nodes = await readNodes(access, planned.volume.store ? undefined : planned.volume.nodeLabel);
  const [step] = await stepsFor(access, volumes, nodes, search);
  if (step?.outcome !== "planned") return skipped(step?.reason ?? "a Node has its disk");

  const { volume, claim } = step;
  if (claim) await kubectlDelete(access, pathOf("persistentvolumeclaims", claim), claim.uid);
  // A StatefulSet may have created the claim again by now, and its pod then needs no more help.
  const { pods } = (await readDependents(access, [volume]))(volume);
  for (const pod of pods.filter(({ controlled }) => controlled))
    await kubectlDelete(access, pathOf("pods", pod), pod.uid);
  await kubectlDelete(access, `/api/v1/persistentvolumes/${volume.name}`, volume.uid);
  return { ...step, outcome: "terminating", reason: "a pod or a finalizer holds it or its claim" };
}

function pathOf(collection: string, { namespace, name }: Namespaced): string {
  return `/api/v1/namespaces/${namespace}/${collection}/${name}`;
}

/** A PersistentVolume stays until its claim has gone, so once it has gone, both have. */
async function confirm(steps: readonly PruneStep[], access: ClusterAccess): Promise<readonly PruneStep[]> {
  const isOpen = ({ outcome }: PruneStep): boolean => outcome === "terminating";
  if (!steps.some(isOpen)) return steps;
  await poll(within(FINALIZERS_MS), async () => {
    const left = new Set((await readVolumes(access)).map(({ uid }) => uid));
    steps = steps.map((step) =>
      isOpen(step) && !left.has(step.volume.uid) ? { ...step, outcome: "removed", reason: "its disk is gone" } : step,
    );
    return !steps.some(isOpen) || "the PersistentVolumes to go";
  });
  return steps;
}
