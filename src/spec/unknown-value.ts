/**
 * Rules are written as if every value were sound. A value that is not, because it is malformed or is a Terraform
 * token, throws when it is read, and so only the rules that depend on it are skipped.
 */
const UNKNOWN = new Error("A rule read a value that is not known.");

export function markUnknown(holder: object, key: string | number): void {
  Object.defineProperty(holder, key, {
    enumerable: true,
    get(): never {
      throw UNKNOWN;
    },
  });
}

/** What `read` gives, or `undefined` if it depends on a value that is not known. */
export function ifKnown<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (error === UNKNOWN) return undefined;
    throw error;
  }
}

/** Whether a field is set, even to a value that is not known. */
export function isSet<Holder extends object>(holder: Holder, key: keyof Holder): boolean {
  return ifKnown(() => holder[key] === undefined) !== true;
}

/** The items of a list that are known, with their positions. */
export function knownEntries<Item>(read: () => readonly Item[] | undefined): [number, Item][] {
  const items = ifKnown(read) ?? [];
  return [...items.keys()].flatMap((index): [number, Item][] => {
    const item = ifKnown(() => items[index]);
    return item === undefined ? [] : [[index, item]];
  });
}
