/** Whether each slot of a group is up, by all that can be seen of it: its instance, its volumes and its Node. */
import { TAG } from "../../aws/tags";
import type { AutoScalingGroup, Instance, Region } from "../../cloud/records";
import type { ClusterAccess } from "../../kubernetes/kubectl";
import { type ClusterNode, readNodes } from "../../kubernetes/nodes";
import { sortedBy } from "../../text/order";
import type { Coverage } from "../inventory/coverage";
import type { Selection } from "../inventory/selection";
import type { SurveyedMember } from "../inventory/survey";
import { type InstanceStatus, needsAttention, readStatus } from "../status/status";

export interface Target {
  readonly regions: readonly Region[];
  readonly selection: Selection;
  /** Absent where no Node is drained or waited for. */
  readonly kubernetes: ClusterAccess | undefined;
  /** How long each wait may take. */
  readonly timeoutMs: number;
}

/** A slot that is `coming` needs only time. One that is `down` needs a person, or a new instance. */
type Health =
  | { readonly health: "up" | "paused"; readonly why?: undefined }
  | { readonly health: "coming" | "down"; readonly why: string };

export type Slot = Health & {
  readonly name: string;
  readonly autoScalingGroup: AutoScalingGroup;
  /** The instance that its group counts, which is not one that the group is ending. */
  readonly member: SurveyedMember | undefined;
  readonly node: ClusterNode | undefined;
  readonly outdated: boolean;
};

export interface Look extends Coverage {
  readonly slots: readonly Slot[];
}

export async function lookAtSlots({ regions, selection, kubernetes, timeoutMs }: Target): Promise<Look> {
  const { status, found } = await readStatus(regions, selection, timeoutMs);
  const nodes = kubernetes && (await readNodes(kubernetes));
  const slots = found.groups.flatMap(({ autoScalingGroup }): Slot[] => {
    const name = autoScalingGroup.tags[TAG.slot];
    if (name === undefined) return [];
    const member = found.members.find(({ instance }) => autoScalingGroup.instanceIds.includes(instance.id));
    const row = status.instances.find(
      ({ slot, instanceId }) => slot === name && instanceId === (member?.instance.id ?? null),
    );
    const node = member && nodes?.find((each) => isNodeOf(each, member.instance));
    const isYoung = member !== undefined && Date.now() - member.instance.launchedAt.getTime() < timeoutMs;
    const health =
      autoScalingGroup.desiredCapacity === 0
        ? PAUSED
        : (instanceFault(row, member) ?? (nodes && nodeFault(node, isYoung)) ?? UP);
    return [{ name, autoScalingGroup, member, node, outdated: row?.outdated === true, ...health }];
  });
  const { regions: names, partial, failures, notes } = status;
  return { regions: names, partial, failures, notes, slots: sortedBy(slots, ({ name }) => [name]) };
}

const UP: Health = { health: "up" };
const PAUSED: Health = { health: "paused" };

/** An instance with no state tag, as those of version 0.1.0 are, is up once it runs with its volumes attached. */
function instanceFault(row: InstanceStatus | undefined, member: SurveyedMember | undefined): Health | undefined {
  if (row === undefined) return { health: "coming", why: "its instance is being replaced" };
  const why = row.reason ?? row.state;
  if (needsAttention(row)) return { health: "down", why: row.stuck ? `stuck: ${why}` : why };
  if (row.state === "ready") return undefined;
  if (row.state === "starting" || row.lacksDisks || member?.instance.state === "pending")
    return { health: "coming", why };
  const isUntagged = member?.instance.state === "running" && !(TAG.status in member.instance.tags);
  return isUntagged ? undefined : { health: "down", why };
}

function nodeFault(node: ClusterNode | undefined, isYoung: boolean): Health | undefined {
  if (node?.cordoned) return { health: "down", why: `its Node ${node.name} is cordoned` };
  if (node?.ready) return undefined;
  return { health: isYoung ? "coming" : "down", why: node ? `its Node ${node.name} is not Ready` : "it has no Node" };
}

/** With no cloud provider a Node names no instance, and is called after its host. */
function isNodeOf({ instanceId, name }: ClusterNode, { id, privateDnsName }: Instance): boolean {
  return instanceId === undefined ? name.split(".")[0] === privateDnsName?.split(".")[0] : instanceId === id;
}
