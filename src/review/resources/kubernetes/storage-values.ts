import type { Value } from "../../plan/value";

/** Keys with which charts and operators ask for a volume. */
const STORAGE_KEY =
  /persisten|pvc|claimTemplate|storageClass(Name)?$|^(data|wal|audit)?storage(Spec|Size)?$|volumeSize/i;

/** The scalars of a document by their dotted paths, as Helm's `--set` writes them. */
export function settingsOf(value: Value, path = ""): [string, Value][] {
  if (value.keys.length === 0) return [[path, value]];
  return value.keys.flatMap((key) => settingsOf(value.at(key), path === "" ? key : `${path}.${key}`));
}

/** Whether any setting asks for a volume, and is not switched off. A later setting overrides an earlier one. */
export function showsStorage(settings: readonly (readonly [string, Value])[]): boolean {
  const merged = new Map(settings);
  const isOff = (keys: readonly string[]): boolean =>
    keys.some((_, index) => merged.get([...keys.slice(0, index), "enabled"].join("."))?.flag === false);
  return [...merged].some(([path, value]) => {
    const keys = path.split(".");
    return Boolean(value.setting) && keys.some((key) => STORAGE_KEY.test(key)) && !isOff(keys);
  });
}
