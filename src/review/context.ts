import type { LiveInstance } from "../cloud/records";
import type { Catalog } from "./plan/catalog";
import type { Resource } from "./plan/plan";

/** The running instances of a group or an `aws_instance`, as AWS reported them. */
export type Running = ReadonlyMap<Resource, readonly LiveInstance[]>;

/** What the findings about one resource depend on, beyond the resource. */
export interface Context {
  readonly catalog: Catalog;
  readonly running: Running;
  /** The plans span regions, so a printed command must name its own. */
  readonly namesRegion: boolean;
}
