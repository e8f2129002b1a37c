import { attachmentPoint } from "../../aws/devices";
import { LIST_PRICES } from "../../aws/prices";
import { ROOT } from "../../aws/tags";
import type { Document, Entry } from "../../report/document";
import { groupedBy } from "../../text/order";
import { gib } from "../../text/units";
import { counted, thousands } from "../../text/wording";
import type { FieldChange, Finding, Topic } from "../finding";
import { allowanceOf, type Judged, type Judgement } from "../gate";
import { costChange, verdict } from "./verdict";

const PRICE_NOTE = `Costs are estimates, at list prices in ${LIST_PRICES.region} as of ${LIST_PRICES.date}.`;

export function reviewDocument(judgement: Judgement): Document {
  const { findings, notes, passed, plans } = judgement;
  // An expected loss is routine, and its one line in the verdict is all that a reader needs.
  const shown = findings.filter(({ accepted, endangers }) => accepted !== "disposable" || endangers !== "these");
  const [text, ...remarks] = verdict(judgement);
  return {
    sections: [{ text, remarks }],
    entries: byDevice(shown).map((alike) => entryOf(alike, plans.length > 1)),
    notes,
    priceNote: shown.some(({ monthlyUsd }) => monthlyUsd) ? PRICE_NOTE : undefined,
    gate: { name: "ivol-review", passed, outcome: outcome(judgement) },
  };
}

/** The findings that are about the same volumes, in their order, which has the gravest first. */
function byDevice(findings: readonly Judged[]): Judged[][] {
  const seen = new Map<string, number>();
  const keyOf = ({ plan, holder, address, subject, root, device, kind, sizeGiB, topic }: Judged): string => {
    const place = root ? ROOT : device && attachmentPoint(device);
    const key = JSON.stringify([plan, holder ?? address, subject, place]);
    if (place !== null && subject === "volume") return key;
    // With no device to tell volumes apart, two findings of one kind are about different ones.
    const like = JSON.stringify([key, sizeGiB, subject === "resource" && topic]);
    const position = seen.get(like + kind) ?? 0;
    seen.set(like + kind, position + 1);
    return like + position;
  };
  return [...groupedBy(findings, keyOf).values()];
}

/** One entry for one device: its gravest finding, and then what the others add to that. */
function entryOf(findings: readonly Judged[], namesPlan: boolean): Entry {
  const [lead, ...rest] = findings as [Judged, ...Judged[]];
  const said = new Set(sentencesOf(lead));
  const additions = rest.map((finding) => {
    const news = sentencesOf(finding).filter((sentence) => !said.has(sentence));
    for (const sentence of news) said.add(sentence);
    const details = [(each: Judged) => each.address, amountText, volumeIdsText]
      .flatMap((detail) => (detail(finding) === detail(lead) ? [] : detail(finding)))
      .filter((detail) => detail !== "");
    const heading = `Also ${labelOf(finding)}${details.length > 0 ? ` (${details.join(", ")})` : ""}`;
    return news.length > 0 ? `${heading}: ${news.join(" ")}` : `${heading}.`;
  });
  const facts = findings.flatMap((each) => [...each.differences.map(differenceText), costChange(each.addedMonthlyUsd)]);
  return {
    label: labelOf(lead),
    tone: lead.fails ? "alarming" : lead.accepted === null ? "notable" : "quiet",
    resource: lead.address,
    file: namesPlan ? lead.plan : undefined,
    device: deviceText(lead),
    amount: amountText(lead),
    monthlyUsd: lead.monthlyUsd,
    facts: [...new Set(facts)].filter((fact) => fact !== ""),
    ids: volumeIdsText(lead),
    explanation: [lead.explanation, ...additions].join(" "),
    remedy: findings.find(({ remedy }) => remedy)?.remedy,
    allowances: findings.filter(({ fails }) => fails).map((each) => allowanceOf(each, namesPlan)),
  };
}

function sentencesOf({ explanation }: Finding): string[] {
  return explanation.split(/(?<=\.) /);
}

/** Only a finding that fails the review is called `data-loss`, so that a search of the log finds no others. */
function labelOf({ kind, subject, topic, accepted, fails }: Judged): string {
  if (subject === "instance-store") return subject;
  const name =
    topic === "restore" || topic === "undo" || topic === "move"
      ? topic
      : kind === "data-loss" && !fails
        ? "loss"
        : kind;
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

const AMOUNTS: Partial<Record<Topic, string>> = {
  safeguard: "a safeguard",
  "new-backups": "a backup policy",
  address: "a stable address",
  attachment: "an Auto Scaling group",
  duplicate: "a group",
};

/** `3 × 500 GiB gp3`. */
function amountText({ topic, subject, count, atMost, sizeGiB, type }: Finding): string {
  if (subject === "resource" && topic !== undefined) return AMOUNTS[topic] ?? counted(count ?? 1, "slot");
  if (subject === "resource") return "unknown data";
  if (subject === "snapshot" && sizeGiB === null) return count === null ? "snapshots" : counted(count, "snapshot");
  if (subject === "instance-store")
    return count === null ? "local disks" : `the local disks of ${atMost ? "up to " : ""}${counted(count, "instance")}`;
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
