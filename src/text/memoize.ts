/** Remembers a function's result for each key. */
export function memoize<Result, Key = string>(compute: (key: Key) => Result): (key: Key) => Result {
  const results = new Map<Key, Result>();
  return (key) => results.get(key) ?? results.set(key, compute(key)).get(key)!;
}
