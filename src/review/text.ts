import { printable, styled, type Terminal, wrapped } from "../report/terminal";
import { usd } from "../text/units";
import type { Judged, Judgement } from "./gate";
import * as wording from "./wording";

const INDENT = "  ";

export function reviewText(judgement: Judgement, terminal: Terminal): string {
  const { findings, notes, plans } = judgement;
  // The groups of a large plan mostly share their explanations.
  const indented = new Map<string, string>();
  const indent = (text: string): string =>
    indented.get(text) ?? indented.set(text, wrapped(text, terminal.columns, INDENT)).get(text)!;
  const paragraph = (text: string): string => wrapped(text, terminal.columns);
  const [headline = "", ...others] = wording.verdict(judgement).map(paragraph);
  const closing = [
    ...(findings.some(({ monthlyUsd }) => monthlyUsd) ? [wording.PRICE_NOTE] : []),
    wording.outcome(judgement),
  ];
  return [
    [styled(terminal, "bold", headline), ...others].join("\n"),
    ...findings.map((finding) => findingText(finding, plans.length > 1, terminal, indent)),
    ...notes.map((note) => paragraph(`Note: ${note}`)),
    ...(findings.length > 0 ? [closing.map(paragraph).join("\n")] : []),
  ].join("\n\n");
}

function findingText(
  finding: Judged,
  namesPlan: boolean,
  terminal: Terminal,
  indent: (text: string) => string,
): string {
  const { monthlyUsd, differences, remedy } = finding;
  const style = finding.fails ? "red" : finding.accepted === null ? "yellow" : "dim";
  const amount = wording.amountText(finding) + (monthlyUsd ? `, ${usd(monthlyUsd)} a month` : "");
  const line = (text: string): string => `\n${INDENT}${printable(text)}`;
  const prose = (text: string): string => (text === "" ? "" : `\n${indent(text)}`);
  return (
    `${styled(terminal, style, wording.kindText(finding))}  ${printable(finding.address)}` +
    (namesPlan ? line(`in ${finding.plan}`) : "") +
    line(`${wording.deviceText(finding)}  ${amount}`.trimStart()) +
    differences.map((difference) => line(wording.differenceText(difference))).join("") +
    prose(wording.volumeIdsText(finding)) +
    prose(finding.explanation) +
    // The command stays on one line, however long, so that it can be copied.
    (remedy ? prose(`${remedy.advice}:`) + line(`\`${remedy.command}\``) : "")
  );
}
