/** The lines that may stand beside what a program printed. Any other could be, or stand for, something that is missed. */
import { stripVTControlCharacters } from "node:util";
import { UserError } from "../text/user-error";
import { quoted } from "../text/wording";
import { positionsIn } from "./position";
import type { Source } from "./read";

/** How each harmless line starts. */
const REMARKS: Readonly<Record<string, RegExp>> = {
  "a shell's prompt or trace": /^(?:[$#%>❯]|\++|\[[^\]]*@[^\]]*\][$#]|\S+@\S+[$#]|\w+-[\d.]+[$#]|PS [^>]*>)(?: |$)/,
  "a Markdown fence": /^```\w*$/,
  "a warning or a note": /^(?:warning:|\[(?:WRN|WARN|WARNING|INF|INFO)\])/i,
  kubectl: /^(?:[IWE]\d{4} \d\d:|No resources found|Default(?:ed|ing) container|Unable to use a TTY)/,
  ssh: /^(?:Shared c|C)onnection to \S+ closed\.$/,
  cephadm:
    /^(?:Inferring (?:fsid|config) |Using (?:recent )?ceph image |\S+\/ceph\S*@sha256:\w+$|\*\*\* DEVELOPER MODE)/,
  Terraform: /^(?:[╷│╵]|(?:Acquiring|Releasing) state lock)/,
  Terragrunt: /^(?:[\d:.]{8,12} (?:INFO|WARN|DEBUG) |time=\S+ level=(?:info|warn|warning|debug) )/,
  "GitHub Actions": /^(?:\[command\]|::(?:debug|group|endgroup|set-output name=\w+)::)/,
};

/** How programs say that they failed. kubectl still prints the kinds that it was allowed to list. */
const FAILURE =
  /(?:^|[\s:])Error: |(?:encountered|finished with) an error|^(?:error:|Error from server|Error E[A-Z]+:|\[errno \d)|^::.*exitcode:+ ?[1-9]/;

/** A sign of JSON, of Kubernetes's YAML, of Ceph's table or of a plan's text, behind something that only looks like a remark. */
const DATA = /\{\s*(?:\\?"|$)|\b(?:apiVersion|kind):|MAX AVAIL|(?:will|must) be (?:destroyed|replaced)/;

/** A line without its colour codes, byte order mark and indentation. */
export function bare(line: string): string {
  return stripVTControlCharacters(line).trim();
}

export function isRemark(line: string): boolean {
  const text = bare(line);
  if (text === "") return true;
  return Object.values(REMARKS).some((form) => form.test(text)) && !FAILURE.test(text) && !DATA.test(text);
}

export function isFailure(line: string): boolean {
  return FAILURE.test(bare(line));
}

/** The error for the line at `offset`, which is neither data nor a remark. */
export function unreadLine(source: Source, offset: number): UserError {
  const { name, text, holdsSecrets } = source;
  const line = bare(/^.*/.exec(text.slice(offset, offset + 2000))?.[0] ?? "");
  const place = `${name}:${positionsIn(text)(offset).line}`;
  if (isFailure(line)) {
    const said = holdsSecrets ? "." : `: ${line.slice(0, 300)}`;
    return new UserError(`${place}: this holds an error, so the command that wrote it failed${said}`);
  }
  const fault = /^(?:"[^"]*"\s*:|[,}\]])/.test(line)
    ? "this is the middle of a JSON value whose start is missing"
    : `${holdsSecrets ? "this line" : quoted(line)} is neither data nor a remark that is known to be harmless`;
  return new UserError(`${place}: ${fault}. Save the command's whole standard output alone, with no log prefix.`);
}

/** Refuses output in which, on any line, the program says that it failed. */
export function refuseFailure(source: Source): void {
  for (const { 0: line, index } of source.text.matchAll(/^\S.*/gm)) {
    if (/rror|errno|exitcode/.test(line) && isFailure(line)) throw unreadLine(source, index);
  }
}
