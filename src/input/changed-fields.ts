import { isDeepStrictEqual } from "node:util";

/** The fields of `after` that differ from `before`. One that it lacks has the value `undefined`. */
export function changedFields<Fields extends object>(before: Fields, after: Fields): [keyof Fields, unknown][] {
  const keys = Object.keys({ ...after, ...before }) as (keyof Fields)[];
  return keys.flatMap((key) => (isDeepStrictEqual(before[key], after[key]) ? [] : [[key, after[key]]]));
}
