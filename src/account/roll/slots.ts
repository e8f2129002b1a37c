/** A group's slots as a roll sees them: each with its Node, and whether its instance is outdated. */
import type { Instance, Region } from "../../cloud/records";
import type { NamedContext } from "../../kubernetes/context";
import { type ClusterNode, readNodes } from "../../kubernetes/nodes";
import type { Coverage } from "../inventory/coverage";
import { olderLaunch } from "../inventory/differences";
import { readGroups, type SurveyedSlot } from "../slots/read";

export interface RollRequest {
  readonly regions: readonly Region[];
  readonly cluster: string;
  readonly group: string;
  /** The slots to replace, in this order. With none, all. */
  readonly slots: readonly string[];
  /** The slots that may be paused or down while the others are replaced. */
  readonly allowedDown: readonly string[];
  /** Absent where no Node is drained or waited for. */
  readonly kubernetes: NamedContext | undefined;
  /** How long each wait may take. */
  readonly timeoutMs: number;
}

export interface RollingSlot extends SurveyedSlot {
  /** Why it is not up. */
  readonly reason: string | null;
  readonly node: ClusterNode | undefined;
  readonly outdated: boolean;
}

export interface RollingGroup extends Coverage {
  readonly slots: readonly RollingSlot[];
}

export async function readRollingGroup(request: RollRequest): Promise<RollingGroup> {
  const { cluster, group, kubernetes, timeoutMs: startMs } = request;
  const reading = await readGroups(request.regions, { cluster, groups: [group] }, { withLaunches: true, startMs });
  const nodes = kubernetes && (await readNodes(kubernetes));
  const slots = reading.slots.map((slot): RollingSlot => {
    const { member, state, condition } = slot;
    const node = member && nodes?.find((each) => isNodeOf(each, member.instance));
    const reason = state === "up" ? null : `${condition.stuck ? "stuck: " : ""}${condition.reason ?? condition.state}`;
    const outdated = member !== undefined && olderLaunch(member).length > 0;
    return { ...slot, reason, node, outdated, ...(nodes && state === "up" && nodeFault(node, slot, startMs)) };
  });
  const { regions, partial, failures, notes } = reading;
  return { regions, partial, failures, notes, slots };
}

function nodeFault(node: ClusterNode | undefined, { instance }: SurveyedSlot, startMs: number): Partial<RollingSlot> {
  if (node?.cordoned) return { state: "down", reason: `its Node ${node.name} is cordoned` };
  if (node?.ready) return {};
  const state = Date.now() - +instance!.launchedAt < startMs ? "starting" : "down";
  return { state, reason: node ? `its Node ${node.name} is not Ready` : "it has no Node" };
}

/** With no cloud provider a Node names no instance, and is called after its host. */
export function isNodeOf({ instanceId, name }: ClusterNode, { id, privateDnsName }: Instance): boolean {
  return instanceId === undefined ? name.split(".")[0] === privateDnsName?.split(".")[0] : instanceId === id;
}
