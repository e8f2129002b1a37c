import { UNSEEN } from "../../disks/disk";
import { type Finding, finding } from "../../finding";
import { changesAny } from "../../groups/termination";
import { destructionOf } from "../../plan/destruction";
import { isDestroyed } from "../../plan/plan";
import { Value } from "../../plan/value";
import type { Reader } from "../../reader";
import { parsedYaml } from "./object";
import { settingsOf, showsStorage } from "./storage-values";

/** The review can't render a chart. It knows of a release's volumes only what its values show. */
export const helmReleaseReader: Reader = {
  types: ["helm_release"],
  isUnread: (release) =>
    isDestroyed(release) ? !hasStorage(release.before) : release.action === "update" && hasStorage(release.before),
  findings(release) {
    const report = (explanation: string, endangers?: "these"): Finding[] => [
      finding(release, UNSEEN, { kind: "unknown", subject: "claim", count: null, endangers, explanation }),
    ];
    if (isDestroyed(release) && hasStorage(release.before)) {
      return report(
        `${destructionOf(release, "release")}, and its values ask for storage. Helm deletes the claims that the chart ` +
          "made itself. Check their reclaim policy with `kubectl get pv`.",
        "these",
      );
    }
    const isRewritten = release.action === "update" && changesAny(release, ["values", ...SETTERS], []) === true;
    if (isRewritten && hasStorage(release.before) && !hasStorage(release.after)) {
      return report("The release's values no longer ask for storage, so the upgrade may delete its claims.");
    }
    return [];
  },
};

const SETTERS = ["set", "set_list", "set_sensitive"];

/** Values that are unknown or can't be parsed may ask for anything. */
function hasStorage(release: Value): boolean {
  const files = release.at("values");
  const documents = files.items.flatMap(({ text }) => (text === undefined ? [] : [parsedYaml(text)]));
  if (documents.includes(undefined) || [files, ...files.items].some(({ unknown }) => unknown)) return true;
  const set = SETTERS.flatMap((setter) => release.at(setter).items).flatMap((each) =>
    settingsOf(each.at("value"), each.at("name").text),
  );
  return showsStorage([...documents.flatMap((document) => settingsOf(new Value(document))), ...set]);
}
