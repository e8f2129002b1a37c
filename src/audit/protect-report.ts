import { counted, listed } from "../spec/wording";
import { DEVICE, GROUP, INSTANCE, SLOT, VOLUME_ID } from "./fields";
import type { Outcome, Protection } from "./protect-plan";
import { noteSections, type Section, tableSection } from "./sections";

const TITLES: readonly (readonly [Outcome, string])[] = [
  ["planned", "deleteOnTermination true -> false:"],
  ["changed", "deleteOnTermination is now false:"],
  ["failed", "Not protected:"],
  ["gone", "Not protected, because the instance ended first. Run this again for its replacement:"],
];

export function protectionSections(protection: Protection): Section[] {
  const flags = (outcome: Outcome): Protection["differences"] =>
    protection.differences.filter((flag) => flag.outcome === outcome);
  return [
    verdict(protection),
    ...TITLES.flatMap(([outcome, title]) =>
      tableSection(title, flags(outcome), [INSTANCE, GROUP, SLOT, DEVICE, VOLUME_ID]),
    ),
    ...noteSections(protection),
  ];
}

function verdict({ applied, partial, instances, differences, tagged }: Protection): Section {
  const done = ({ outcome }: { outcome: Outcome }): boolean => outcome === (applied ? "changed" : "planned");
  const [flags, tags] = [differences.filter(done).length, tagged.filter(done).length];
  const work = listed(
    [
      ...(flags > 0 ? [`${applied ? "protected" : "protect"} ${counted(flags, "volume")}`] : []),
      ...(tags > 0 ? [`${applied ? "tagged" : "tag"} ${counted(tags, "volume")}`] : []),
    ],
    "and",
  );
  const needless =
    instances === 0 ? "there is no instance to protect" : `no flag or tag to set on ${counted(instances, "instance")}`;
  const idle =
    partial || differences.length + tagged.length > 0 ? "Nothing was changed." : `Nothing was changed: ${needless}.`;
  const busy = applied
    ? `${work.charAt(0).toUpperCase()}${work.slice(1)}.`
    : `This would ${work}. Nothing was changed: add --yes to do it.`;
  const warning = partial ? "This run is partial: a volume may still be unprotected. " : "";
  return { text: warning + (work === "" ? idle : busy), alarming: partial };
}
