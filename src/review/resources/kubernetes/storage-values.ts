import type { Value } from "../../plan/value";

/** Keys under which any setting asks for a volume. */
const CLAIM_KEY =
  /persisten|pvc|claimTemplate|storageClass(Name)?$|^(data|wal|audit)Storage$|^useAllDevices$|DeviceSets$/i;
/** Keys that also name buckets, alerts and the like, and so ask for a volume only with a size. */
const SIZED_KEY = /^storage(Spec|Size)?$|^volume(Size)?$/i;
const SIZE = /^\d+(\.\d+)?[KMGTP]i?$/;

/** The scalars of a document by their dotted paths, as Helm's `--set` writes them. */
export function settingsOf(value: Value, path = ""): [string, Value][] {
  if (value.keys.length === 0) return [[path, value]];
  return value.keys.flatMap((key) => settingsOf(value.at(key), path === "" ? key : `${path}.${key}`));
}

/** Whether any setting asks for a volume, and is neither switched off nor served by someone else's claim. A later setting overrides an earlier one. */
export function showsStorage(settings: readonly (readonly [string, Value])[]): boolean {
  const merged = new Map(settings);
  const isOff = (keys: readonly string[]): boolean =>
    keys.some((_, index) => {
      const beside = (key: string): Value | undefined => merged.get([...keys.slice(0, index), key].join("."));
      return (
        beside("enabled")?.flag === false || (CLAIM_KEY.test(keys[index - 1] ?? "") && beside("existingClaim")?.text)
      );
    });
  return [...merged].some(([path, value]) => {
    const keys = path.split(".");
    const asks = (key: string): boolean => CLAIM_KEY.test(key) || (SIZED_KEY.test(key) && SIZE.test(value.text ?? ""));
    return Boolean(value.setting) && keys.some(asks) && !isOff(keys);
  });
}
