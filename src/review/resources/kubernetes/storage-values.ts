/** Which settings of a Helm release or of an operator's object ask for a volume. */
import { groupedBy } from "../../../text/order";
import { isRecord } from "../../../text/parsed";
import { listed } from "../../../text/wording";
import { Value } from "../../plan/value";
import { yamlDocuments } from "./object";

/** A scalar with its dotted path, as Helm's `--set` writes it. */
export type ChartSetting = readonly [path: string, value: Value];

/** Keys under which any setting asks for a volume. */
const CLAIM_KEY =
  /persisten|pvc|claimTemplate|storageClass(Name)?$|^(data|wal|audit)Storage$|^useAllDevices$|DeviceSets$/i;
/** Load balancers and proxies use "persistence" for keeping a client on one server. */
const NETWORK_KEY = /session|cookie|connection|sticky|keepalive|persistence(Profile|Timeout|Method)/i;
/** Keys that also name buckets, alerts and the like, and so ask for a volume only with a size. */
const SIZED_KEY = /^storage(Spec|Size)?$|^volume(Size)?$/i;
const SIZE = /^\d+(\.\d+)?[KMGTP]i?$/;
/** Keys that switch off all the stores beside and beneath them. */
const SWITCH = /(^|\.)(enabled|existingClaim)$/;
/** Argo CD, k3s and others hold a chart's values as YAML text under these keys. */
const VALUES_KEY = /(^|\.)values(Content|Yaml)?$/;

/** The scalars of a document, also those of Helm values that it holds as text. */
export function settingsOf(value: Value, path = ""): ChartSetting[] {
  const documents = value.text !== undefined && VALUES_KEY.test(path) ? yamlDocuments(value.text) : undefined;
  if (documents?.every(isRecord)) return documents.flatMap((document) => settingsOf(value.holding(document), path));
  const keys = value.keysBeside(Value.NONE);
  if (keys.length === 0) return [[path, value]];
  return keys.flatMap((key) => settingsOf(value.at(key), path === "" ? key : `${path}.${key}`));
}

/**
 * The paths that ask for a volume, and are neither switched off nor served by someone else's claim. A later setting
 * overrides an earlier one.
 */
export function storesIn(settings: readonly ChartSetting[]): Set<string> {
  const merged = new Map(settings);
  const isOff = (keys: readonly string[]): boolean =>
    keys.some((_, index) => {
      const beside = (key: string): Value | undefined => merged.get([...keys.slice(0, index), key].join("."));
      return beside("enabled")?.flag === false || (isClaimKey(keys[index - 1] ?? "") && beside("existingClaim")?.text);
    });
  const stores = [...merged].flatMap(([path, value]) => {
    const keys = path.split(".");
    const isSize = value.unknown ? /(size|storage)$/i.test(path) : SIZE.test(value.text ?? "");
    const depth = keys.findIndex((key) => isClaimKey(key) || (SIZED_KEY.test(key) && isSize));
    if (depth < 0 || !(value.setting || value.unknown) || isOff(keys)) return [];
    // Without its `enabled: true`, a store is left to the chart's default, which may be off.
    return [keys.slice(0, depth + 1).join("."), ...(keys.at(-1) === "enabled" ? [path] : [])];
  });
  return new Set(stores);
}

/** Why a change of the settings may delete claims; `undefined` if every store stays. */
export function storageRisk(
  before: readonly ChartSetting[],
  after: readonly ChartSetting[],
  isSensitive: boolean,
): string | undefined {
  const undecided = undecidedStores(before, after);
  const lost = lostStores(before, after, undecided);
  const named = (stores: readonly string[]): string => (isSensitive ? "a store" : listed(stores, "and"));
  const advice = "so the upgrade may delete its claims. Check their reclaim policy with `kubectl get pv`.";
  if (lost.length > 0) return `The new values no longer ask for the storage of ${named(lost)}, ${advice}`;
  if (undecided.length === 0) return undefined;
  return (
    `The values that decide on the storage of ${named(undecided)} are not known until apply or can't be read, ` +
    `${advice} To see the values, first apply what they depend on, with -target.`
  );
}

/** The stores that the settings no longer ask for. Their place in a list does not count. */
function lostStores(
  before: readonly ChartSetting[],
  after: readonly ChartSetting[],
  undecided: readonly string[],
): string[] {
  const unnumbered = (path: string): string => path.replace(/\.\d+(?=\.|$)|\[\d+\]/g, "");
  const staying = groupedBy(storesIn(after), unnumbered);
  const lost = [...groupedBy(storesIn(before), unnumbered)]
    .filter(([store, paths]) => paths.length > (staying.get(store)?.length ?? 0))
    .filter(([, paths]) => !undecided.some((store) => isUnder(paths[0]!, store)))
    .map(([store]) => store);
  const outermost = lost.filter((store) => !lost.includes(store.replace(/\.[^.]*$/, "")) || !store.includes("."));
  return [...new Set([...outermost, ...defaultsSwitchedOff(before, after)])];
}

/** The stores that were left to the chart's default, which may be on, and that are now stated to be off. */
function defaultsSwitchedOff(before: readonly ChartSetting[], after: readonly ChartSetting[]): string[] {
  const [old, next] = [new Map(before), new Map(after)];
  return [...next].flatMap(([path, { flag }]) => {
    const keys = path.split(".");
    if (flag !== false || keys.pop() !== "enabled" || !isClaimKey(keys.at(-1) ?? "") || old.has(path)) return [];
    // A component that was off, or that this change switches on, is taken to have had no volume.
    const switches = keys.map((_, index) => [...keys.slice(0, index), "enabled"].join("."));
    const isNew = switches.some((each) => (old.has(each) ? old.get(each)?.flag === false : next.get(each)?.flag));
    // A list's items have no defaults of their own.
    return isNew || keys.some((key) => /^\d+$|\]$/.test(key)) ? [] : keys.join(".");
  });
}

/** The stores that a value which is not known until apply could switch off. An unknown size, for example, can't. */
function undecidedStores(before: readonly ChartSetting[], after: readonly ChartSetting[]): string[] {
  const [old, stores] = [new Map(before), [...storesIn(before)].filter((store) => !SWITCH.test(store))];
  const undecided = after.flatMap(([path, { unknown }]) => {
    const was = old.get(path);
    const isFigure = was?.text !== undefined && was.flag === undefined && !SWITCH.test(path);
    if (!unknown || isFigure) return [];
    const scope = path.replace(SWITCH, "");
    // A store that was left to the chart's default may be on.
    const mayBeOn = path.endsWith(".enabled") && isClaimKey(scope.split(".").at(-1) ?? "") && !old.has(path);
    return mayBeOn ? scope : stores.filter((store) => isUnder(store, scope));
  });
  return [...new Set(undecided)];
}

function isUnder(path: string, scope: string): boolean {
  return scope === "" || `${path}.`.startsWith(`${scope}.`);
}

function isClaimKey(key: string): boolean {
  return CLAIM_KEY.test(key) && !NETWORK_KEY.test(key);
}
