import type { Path, Problem } from "../spec/problem";
import type { StatedGroup } from "../spec/stated-group";
import type { UnknownRecord } from "../text/parsed";
import type { ManifestDocument } from "./documents";
import type { LocatedProblem } from "./located-problem";

/** One way of writing groups or disks down. `dialects/index.ts` lists them. */
export interface Dialect {
  /** A document of any other API group is someone else's, however like one of ours its kind is. */
  readonly apiGroups: readonly string[];
  owns(document: UnknownRecord): boolean;
  /** For a document that no dialect owns: the kind of this one that it must have meant. `kind` is as it was written. */
  meantKind?(apiVersion: string, kind: string | undefined): string | undefined;
  /** The groups in the dialect's documents, and what else reading them found. */
  groups?(
    documents: readonly ManifestDocument[],
    defaultCluster?: string,
  ): { drafts: Draft[]; notes?: LocatedProblem[] };
  /** For a tool that deploys its own groups: those of one document. */
  fleets?(document: UnknownRecord): Fleets;
  /** For `ivol validate`, the problems of documents that are no groups. `all` has those of every dialect. */
  check?(documents: readonly ManifestDocument[], all: readonly ManifestDocument[]): LocatedProblem[];
  /** Whether `check` knows too little of a document to say that it is sound. */
  passesOver?(document: UnknownRecord): boolean;
}

/** The problems' paths start at the document. */
export interface Fleets {
  readonly groups: readonly StatedGroup[];
  readonly problems: readonly Problem[];
}

/** A group as a dialect reads it from a document, before the rules have seen it. */
export interface Draft {
  readonly document: ManifestDocument;
  readonly name: unknown;
  readonly cluster: unknown;
  readonly region?: string;
  readonly spec: unknown;
  /** What the dialect itself found, with paths from the document. */
  readonly problems: readonly Problem[];
  /** What to know before deploying a group of this dialect. */
  readonly caveat?: string;
  /** Where the name and the cluster stand in the document. */
  readonly paths: { readonly name: Path; readonly cluster: Path };
  /** Turns a problem of the spec into one of the document: its path, and what the dialect makes of it. */
  readonly translate: (problem: Problem) => Problem;
}
