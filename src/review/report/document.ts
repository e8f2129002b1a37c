import { LIST_PRICES } from "../../aws/prices";
import type { Document, Entry } from "../../report/document";
import { gib } from "../../text/units";
import { counted, thousands } from "../../text/wording";
import type { FieldChange, Finding } from "../finding";
import type { Judged, Judgement } from "../gate";
import { costChange, isSafeguard, verdict } from "./verdict";

const PRICE_NOTE = `Costs are estimates, at list prices in ${LIST_PRICES.region} as of ${LIST_PRICES.date}.`;

export function reviewDocument(judgement: Judgement): Document {
  const { findings, notes, passed, plans } = judgement;
  // An expected loss is routine, and its one line in the verdict is all that a reader needs.
  const shown = findings.filter(({ accepted, endangers }) => accepted !== "disposable" || endangers !== "these");
  const [text, ...remarks] = verdict(judgement);
  return {
    sections: [{ text, remarks }],
    entries: shown.map((finding) => entryOf(finding, plans.length > 1)),
    notes,
    priceNote: shown.some(({ monthlyUsd }) => monthlyUsd) ? PRICE_NOTE : undefined,
    gate: { name: "ivol-review", passed, outcome: outcome(judgement) },
  };
}

function entryOf(finding: Judged, namesPlan: boolean): Entry {
  const { accepted, monthlyUsd, explanation, remedy } = finding;
  const added = costChange(finding.addedMonthlyUsd);
  return {
    label: labelOf(finding),
    tone: finding.fails ? "alarming" : accepted === null ? "notable" : "quiet",
    resource: finding.address,
    file: namesPlan ? finding.plan : undefined,
    device: deviceText(finding),
    amount: isSafeguard(finding) ? "a safeguard" : amountText(finding),
    monthlyUsd,
    facts: [...finding.differences.map(differenceText), ...(added ? [added] : [])],
    ids: volumeIdsText(finding),
    explanation,
    remedy,
  };
}

/** Only a finding that fails the review is called `data-loss`, so that a search of the log finds no others. */
function labelOf({ kind, subject, accepted, fails, restorePoint }: Judged): string {
  if (subject === "instance-store") return subject;
  const name = restorePoint ? "restore" : kind === "data-loss" && !fails ? "loss" : kind;
  return accepted === null ? name : `accepted ${name} (${accepted})`;
}

/** Whether the review passes, and if not, how to go on. */
function outcome({ findings }: Judgement): string {
  const failing = findings.filter(({ fails }) => fails).length;
  if (failing === 0) return "The review passes.";
  return `The review fails on ${counted(failing, "finding")}. To accept one, pass \`--allow ADDRESS[:DEVICE]\`.`;
}

function deviceText({ device, root }: Finding): string {
  if (root) return device === null ? "root" : `${device} (root)`;
  return device ?? "";
}

/** `3 × 500 GiB gp3`. */
function amountText({ subject, count, atMost, sizeGiB, type }: Finding): string {
  if (subject === "instance-store")
    return count === null ? "local disks" : `the local disks of ${atMost ? "up to " : ""}${counted(count, "instance")}`;
  if (subject === "resource" && count !== null) return counted(count, "slot");
  const each = type === null ? gib(sizeGiB) : `${gib(sizeGiB)} ${type}`;
  if (count === null) return sizeGiB === null ? "unknown volumes" : `${each} each`;
  return `${atMost ? "up to " : ""}${thousands(count)} × ${each}`;
}

export function differenceText({ field, before, after }: FieldChange): string {
  return `${field} ${before} -> ${after}`;
}

function volumeIdsText({ volumeIds, count }: Finding): string {
  const MOST = 12;
  const more = volumeIds.length > MOST ? ` and ${thousands(volumeIds.length - MOST)} more` : "";
  return `${volumeIds.length > (count ?? Infinity) ? "Among " : ""}${volumeIds.slice(0, MOST).join(", ")}${more}`;
}
