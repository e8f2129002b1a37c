import fc from "fast-check";

/** Choices that a seed decides. */
export function seeded(seed: number) {
  const stream = fc.sample(fc.infiniteStream(fc.noBias(fc.nat())), { seed, numRuns: 1 })[0]!;
  const below = (count: number) => (stream.next().value as number) % count;
  const pick = <Item>(items: readonly Item[]) => items[below(items.length)]!;
  return {
    below,
    pick,
    percent: (chance: number) => below(100) < chance,
    /** From none to `most` things. */
    upTo: <Item>(most: number, make: (index: number) => Item) =>
      Array.from({ length: below(most + 1) }, (_, index) => make(index)),
  };
}

export type Random = ReturnType<typeof seeded>;
