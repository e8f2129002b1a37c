import { byText } from "../spec/order";

/** By code unit, so that the order is the same in every locale. `null` goes last. */
export function sortedBy<Item>(items: readonly Item[], keys: (item: Item) => readonly (string | null)[]): Item[] {
  return items
    .map((item) => ({ item, key: keys(item).reduce<string>((text, key) => `${text}${key ?? "\uffff"}\0`, "") }))
    .sort((a, b) => byText(a.key, b.key))
    .map(({ item }) => item);
}
