import { printable, styled, type Terminal, wrapped } from "../report/terminal";
import { usd } from "../report/units";
import type { Judged, Judgement } from "./gate";
import {
  amountText,
  deviceText,
  differenceText,
  kindText,
  outcome,
  PRICE_NOTE,
  verdict,
  volumeIdsText,
} from "./wording";

const INDENT = "  ";

export function reviewText(judgement: Judgement, terminal: Terminal): string {
  const { findings, notes, plans } = judgement;
  const paragraph = (text: string): string => wrapped(text, terminal.columns);
  const [headline = "", ...others] = verdict(judgement).map(paragraph);
  const closing = [...(findings.some(({ monthlyUsd }) => monthlyUsd) ? [PRICE_NOTE] : []), outcome(judgement)];
  return [
    [styled(terminal, "bold", headline), ...others].join("\n"),
    ...findings.map((finding) => findingText(finding, plans.length > 1, terminal)),
    ...notes.map((note) => paragraph(`Note: ${note}`)),
    ...(findings.length > 0 ? [closing.map(paragraph).join("\n")] : []),
  ].join("\n\n");
}

function findingText(finding: Judged, namesPlan: boolean, terminal: Terminal): string {
  const { monthlyUsd, differences = [], remedy } = finding;
  const style = finding.fails ? "red" : finding.accepted === null ? "yellow" : "dim";
  const amount = amountText(finding) + (monthlyUsd ? `, ${usd(monthlyUsd)} a month` : "");
  const lines = [
    ...(namesPlan ? [`in ${finding.plan}`] : []),
    [deviceText(finding), amount].filter(Boolean).join("  "),
    ...differences.map(differenceText),
  ];
  const prose = [volumeIdsText(finding), finding.explanation, remedy ? `${remedy.advice}:` : ""];
  return [
    `${styled(terminal, style, kindText(finding))}  ${printable(finding.address)}`,
    ...lines.map((line) => INDENT + printable(line)),
    ...prose.filter(Boolean).map((text) => wrapped(text, terminal.columns, INDENT)),
    // On one line, however long, so that it can be copied.
    ...(remedy ? [`${INDENT}\`${printable(remedy.command)}\``] : []),
  ].join("\n");
}
