/** What a slot has in AWS when Terraform plans, found by its tags. A resource that an edit removes can hold no check. */
import { DataAwsAutoscalingGroups } from "@cdktf/provider-aws/lib/data-aws-autoscaling-groups";
import { DataAwsEbsVolumes } from "@cdktf/provider-aws/lib/data-aws-ebs-volumes";
import { DataAwsNetworkInterfaces } from "@cdktf/provider-aws/lib/data-aws-network-interfaces";
import { TAG } from "../../aws/tags";
import type { Group } from "../../spec/group";
import type { Declarer } from "../declarer";
import { except, intersection, union } from "./conditions";

type Filter = { name: string; values: string[] };

const LISTINGS = {
  volumes: (declarer, filter) => declarer.declare(DataAwsEbsVolumes, { filter }).ids,
  scalingGroups: (declarer, filter) => declarer.declare(DataAwsAutoscalingGroups, { filter }).names,
  interfaces: (declarer, filter) => declarer.declare(DataAwsNetworkInterfaces, { filter }).ids,
} satisfies Record<string, (declarer: Declarer, filter: Filter[]) => string[]>;

/** One kind of resource of one slot. Each function gives a Terraform set of ids or names. */
export interface DeployedSet {
  all(): string[];
  /** Those that pass one more filter. The slots of a group share one lookup for each `label`. */
  where(label: string, name: string, values: string[]): string[];
  ofGenerations(generations: readonly number[]): string[];
}

export type Deployed = Readonly<Record<keyof typeof LISTINGS, DeployedSet>>;

export function deployedSlot(groupDeclarer: Declarer, { name, cluster }: Required<Group>, slot: string): Deployed {
  const setOf = (kind: keyof typeof LISTINGS): DeployedSet => {
    const list = (declarer: Declarer, filter: Filter): string[] =>
      LISTINGS[kind](declarer, [
        { name: `tag:${TAG.cluster}`, values: [groupDeclarer.within("cluster_name").indirect(cluster)] },
        { name: `tag:${TAG.group}`, values: [name] },
        filter,
      ]);
    const all = (): string[] => list(groupDeclarer.within(slot), { name: `tag:${TAG.slot}`, values: [slot] });
    const where: DeployedSet["where"] = (label, name, values) =>
      intersection(all(), list(groupDeclarer.within(label), { name, values }));
    const ofGeneration = (generation: number): string[] =>
      generation === 1
        ? except(all(), where("later_generations", "tag-key", [TAG.generation]))
        : where(`generation_${generation}`, `tag:${TAG.generation}`, [String(generation)]);
    return { all, where, ofGenerations: (generations) => union(...generations.map(ofGeneration)) };
  };
  return { volumes: setOf("volumes"), scalingGroups: setOf("scalingGroups"), interfaces: setOf("interfaces") };
}
