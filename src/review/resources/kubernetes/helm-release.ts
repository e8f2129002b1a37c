import { UNSEEN } from "../../disks/disk";
import { type Finding, finding } from "../../finding";
import { changesAny } from "../../groups/termination";
import { destructionOf } from "../../plan/destruction";
import { isDestroyed } from "../../plan/plan";
import { Value } from "../../plan/value";
import type { Reader } from "../../reader";
import { field, yamlDocuments } from "./object";
import { type ChartSetting, settingsOf, storageRisk, storesIn } from "./storage-values";

/** The review can't render a chart. It knows of a release's volumes only what its values show. */
export const helmReleaseReader: Reader = {
  types: ["helm_release"],
  isUnread(release) {
    if (isDestroyed(release)) return !hasStorage(release.before);
    // New values that the plan does not show may switch off a store that the chart has by default.
    return release.action === "update" && (hasStorage(release.before) || !settingsOfRelease(release.after));
  },
  findings(release) {
    const report = (explanation: string): Finding[] => [
      finding(release, UNSEEN, { kind: "unknown", subject: "claim", count: null, endangers: "these", explanation }),
    ];
    if (isDestroyed(release) && hasStorage(release.before)) {
      const evidence = settingsOfRelease(release.before) ? "ask for storage" : "can't be read";
      return report(
        `${destructionOf(release, "release")}, and its values ${evidence}. Helm deletes the claims that the chart ` +
          "created itself. Check their reclaim policy with `kubectl get pv`.",
      );
    }
    if (release.action !== "update" || changesAny(release, ["values", ...SETTERS], []) === false) return [];
    const [before, after] = [settingsOfRelease(release.before), settingsOfRelease(release.after)];
    const values = release.before.at("values");
    const isSensitive = [values, ...values.items].some(({ sensitive }) => sensitive);
    const risk = before && storageRisk(before, after ?? [["", Value.UNKNOWN]], isSensitive);
    return risk ? report(risk) : [];
  },
};

const SETTERS = ["set", "set_list", "set_sensitive"];

/** Values that are unknown or can't be parsed may ask for anything. */
function hasStorage(release: Value): boolean {
  const settings = settingsOfRelease(release);
  return settings === undefined || storesIn(settings).size > 0;
}

function settingsOfRelease(release: Value): ChartSetting[] | undefined {
  const files = release.at("values");
  const setters = SETTERS.map((setter) => release.at(setter));
  const set = setters.flatMap(({ items }) => items);
  const names = set.map((each) => each.at("name"));
  if ([files, ...files.items, ...setters, ...names].some(({ unknown }) => unknown)) return undefined;
  // An imported release has its values only as Helm reports them.
  const sources = files.hasItems || set.length > 0 ? files.items : [field(release, "metadata", "values")];
  const documents = sources.flatMap(({ text }) => yamlDocuments(text ?? "") ?? [undefined]);
  if (documents.includes(undefined)) return undefined;
  return [
    ...documents.flatMap((document) => settingsOf(new Value(document))),
    ...set.flatMap((each) => settingsOf(each.at("value"), each.at("name").text)),
  ];
}
