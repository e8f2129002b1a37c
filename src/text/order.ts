/** An order that is the same in every locale. What has no name comes last. */
export function byText(a: string | null | undefined, b: string | null | undefined): number {
  if (a == null || b == null) return Number(a == null) - Number(b == null);
  return a < b ? -1 : a > b ? 1 : 0;
}

/** The items in the order of {@link byText}, by one key after another. */
export function sortedBy<Item>(items: readonly Item[], keys: (item: Item) => readonly (string | null)[]): Item[] {
  return items
    .map((item) => ({ item, key: keys(item).reduce<string>((text, key) => `${text}${key ?? "\uffff"}\0`, "") }))
    .sort((a, b) => byText(a.key, b.key))
    .map(({ item }) => item);
}

/** `Map.groupBy`, which Node 20 lacks. */
export function groupedBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    (groups.get(key) ?? groups.set(key, []).get(key)!).push(item);
  }
  return groups;
}
