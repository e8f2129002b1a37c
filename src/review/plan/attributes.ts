import { memoize } from "../../text/memoize";
import type { Resource } from "./plan";
import type { Value } from "./value";

/**
 * What an update of each attribute of a resource type can do to its data, by dotted path. A path covers all beneath
 * it. An attribute that is not listed, as one of a later provider, counts as doubtful.
 */
export interface AttributeTable {
  /** The reader works out what these do. */
  readonly read: readonly string[];
  /** Attributes by the reason that they put no data at risk. */
  readonly harmless: Readonly<Record<string, readonly string[]>>;
  /** Attributes that can put data at risk, or that the provider changes only by replacing the resource. */
  readonly doubtful: readonly string[];
}

/** The paths of these attributes of a block. */
export const within = (block: string, ...names: string[]): string[] => names.map((name) => `${block}.${name}`);

/** The paths of the attributes that change, or may, and that are neither read nor known to be harmless. */
export function doubtfulChanges({ before, after }: Resource, table: AttributeTable): string[] {
  const { settled, blocks } = indexOf(table);
  const changesIn = (old: Value, next: Value, prefix: string): string[] =>
    next.keysBeside(old).flatMap((key) => {
      const path = prefix + key;
      if (settled.has(path) || next.at(key).differsFrom(old.at(key)) === false) return [];
      if (!blocks.has(path) || next.at(key).unknown) return [path];
      const [olds, news] = [old.at(key), next.at(key)];
      return news.keysBeside(olds).flatMap((index) => changesIn(olds.at(index), news.at(index), `${path}.`));
    });
  return [...new Set(changesIn(before, after, ""))];
}

/** `blocks` are those whose attributes are listed one by one. */
const indexOf = memoize((table: AttributeTable) => {
  const settled = [...table.read, ...Object.values(table.harmless).flat()];
  const blocks = settled.flatMap((path) => [...path.matchAll(/\./g)].map(({ index }) => path.slice(0, index)));
  return { settled: new Set(settled), blocks: new Set(blocks) };
});
