/** How a safeguard chooses what it covers. */
import { memoize } from "../../text/memoize";
import type { Value } from "../plan/value";

/** A tag. Without a value, it stands for every value of its key. */
export type TagPair = readonly [key: string | undefined, value: string | undefined];

/** One way to be selected. With no tags and no ARN, it selects everything in its region. */
export interface Selector {
  /** A resource must have all of these. */
  readonly tags: readonly TagPair[];
  /** A resource's ARN must match this, in which `*` stands for any text. One that is not known matches nothing. */
  readonly arn?: Value;
}

export function pairsOf(tags: Value): TagPair[] {
  return tags.keys.map((key) => [key, tags.at(key).text]);
}

/** The selectors for any one of these tags. */
export function anyOf(tags: readonly TagPair[]): Selector[] {
  return tags.map((tag) => ({ tags: [tag] }));
}

/** Whether `wide` selects all that `narrow` does. */
export function subsumes(wide: Selector, narrow: Selector): boolean {
  return isWithin(wide.tags, narrow.tags) && matchesArn(wide, narrow.arn?.text ?? "*");
}

export function isWithin(some: readonly TagPair[], all: readonly TagPair[]): boolean {
  return some.every(([key, value]) => all.some((pair) => pair[0] === key && pair[1] === value));
}

export function matchesArn({ arn: pattern }: Selector, arn: string): boolean {
  return pattern === undefined || (pattern.text !== undefined && expressionOf(pattern.text).test(arn));
}

const expressionOf = memoize((pattern) => new RegExp(`^${pattern.replace(/[^\w*]/g, "\\$&").replace(/\*+/g, ".*")}$`));
