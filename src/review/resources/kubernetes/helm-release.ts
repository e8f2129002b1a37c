import { UNSEEN } from "../../disks/disk";
import { type Finding, finding } from "../../finding";
import { changesAny } from "../../groups/termination";
import { destructionOf } from "../../plan/destruction";
import { isDestroyed } from "../../plan/plan";
import { Value } from "../../plan/value";
import type { Reader } from "../../reader";
import { field, yamlDocuments } from "./object";
import { type ChartSetting, lostStores, settingsOf, storesIn, storesSwitchedOff } from "./storage-values";

/** The review can't render a chart. It knows of a release's volumes only what its values show. */
export const helmReleaseReader: Reader = {
  types: ["helm_release"],
  isUnread: (release) =>
    isDestroyed(release) ? !hasStorage(release.before) : release.action === "update" && hasStorage(release.before),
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
    const lost = before && after ? lostStores(before, after) : [];
    const values = release.before.at("values");
    const isSensitive = [values, ...values.items].some(({ sensitive }) => sensitive);
    return lost.length > 0 ? report(storesSwitchedOff(lost, isSensitive)) : [];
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
  if ([files, ...files.items].some(({ unknown }) => unknown)) return undefined;
  const set = SETTERS.flatMap((setter) => release.at(setter).items);
  // An imported release has its values only as Helm reports them.
  const sources = files.hasItems || set.length > 0 ? files.items : [field(release, "metadata", "values")];
  const documents = sources.flatMap(({ text }) => yamlDocuments(text ?? "") ?? [undefined]);
  if (documents.includes(undefined)) return undefined;
  return [
    ...documents.flatMap((document) => settingsOf(new Value(document))),
    ...set.flatMap((each) => settingsOf(each.at("value"), each.at("name").text)),
  ];
}
