import type { LiveInstance } from "../cloud/records";
import type { Finding } from "./finding";
import type { PlannedGroup } from "./groups/group";
import type { Catalog } from "./plan/catalog";
import type { Resource } from "./plan/plan";

/** The running instances of a group or an `aws_instance`, as AWS reported them. */
export type Running = ReadonlyMap<Resource, readonly LiveInstance[]>;

/** What the findings about one resource depend on, beyond the resource. */
export interface Context {
  readonly catalog: Catalog;
  readonly groups: ReadonlyMap<Resource, PlannedGroup>;
  /** The groups that launch from a template or launch configuration, both before and after the apply. */
  readonly users: ReadonlyMap<Resource, readonly PlannedGroup[]>;
  readonly running: Running;
  /** The plans span regions, so a printed command must name its own. */
  readonly namesRegion: boolean;
}

/** How `--live` finds the instances that a plan terminates. */
export interface Lookup {
  readonly by: "groups" | "instanceIds";
  /** The group's name, or the instance's id. */
  readonly key: string | undefined;
  readonly expectsInstances: boolean;
}

/** What the review knows of one kind of resource. */
export interface Reader {
  readonly types: readonly string[];
  findings(resource: Resource, context: Context): Finding[];
  /** For a resource that keeps instances running. */
  group?(resource: Resource, catalog: Catalog): PlannedGroup | undefined;
  lookup?(resource: Resource, group: PlannedGroup | undefined): Lookup | undefined;
}
