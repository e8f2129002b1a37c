import { jsonText } from "../../report/json";
import { toCents } from "../../text/units";
import type { Judged, Judgement } from "../gate";
import { differenceText } from "./document";
import { verdict } from "./verdict";

/** Each field here is a promise to scripts. */
export function reviewJson(judgement: Judgement): string {
  const { passed, findings, unread, notes } = judgement;
  return jsonText({
    passed,
    verdict: verdict(judgement).join(" "),
    findings: findings.map(findingJson),
    unread: unread.map(({ plan, address, type, action }) => ({ plan: plan.name, address, type, action })),
    notes,
  });
}

function findingJson(finding: Judged): object {
  const { kind, plan, address, device, root, sizeGiB, type, count, fails, accepted, remedy } = finding;
  const { atMost, volumeIds, differences } = finding;
  const [monthlyUsd, command] = [toCents(finding.monthlyUsd), remedy?.command ?? null];
  const sentences = [
    ...differences.map((difference) => `${differenceText(difference)}.`),
    finding.explanation,
    ...(remedy ? [`${remedy.advice}: \`${remedy.command}\``] : []),
  ];
  const message = sentences.join(" ");
  return {
    kind,
    subject: finding.subject,
    plan,
    address,
    device,
    root,
    sizeGiB,
    type,
    count,
    atMost,
    monthlyUsd,
    addedMonthlyUsd: toCents(finding.addedMonthlyUsd),
    volumeIds,
    differences,
    restorePoint: finding.restorePoint ?? null,
    undo: finding.undo ?? [],
    fails,
    accepted,
    message,
    command,
  };
}
