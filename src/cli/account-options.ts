/** What the commands that read an AWS account share: their options, the connection, and the way they end. */
import { type Command, InvalidArgumentError, Option } from "commander";
import type { Coverage } from "../account/inventory/coverage";
import type { Selection } from "../account/inventory/selection";
import { REGION_NAME } from "../aws/identifiers";
import type { Region } from "../cloud/records";
import { type FormatName, formatsOf, render, type Views } from "../report/formats";
import { printable, wrapped } from "../report/terminal";
import { UserError } from "../text/user-error";
import { EXIT, type ExitCode, formatOption, type Io } from "./command";

export interface AccountOptions {
  readonly cluster?: string;
  readonly region?: readonly string[];
  readonly allRegions?: boolean;
  readonly profile?: string;
  readonly format: FormatName;
}

export interface GroupOptions extends AccountOptions {
  readonly group?: readonly string[];
}

/** An unset shell variable gives an empty name, which must not widen a command to everything. */
export function nonEmpty(value: string): string {
  if (value.trim() === "") throw new InvalidArgumentError("It is empty.");
  return value;
}

export function onlyName(value: string, earlier?: string): string {
  if (earlier !== undefined && earlier !== value) throw new InvalidArgumentError(`It is already ${earlier}: name one.`);
  return nonEmpty(value);
}

/** Collects an option that may be repeated. A name that is given twice counts once. */
export function names(value: string, earlier: readonly string[] = []): string[] {
  return [...new Set([...earlier, nonEmpty(value)])];
}

function regions(value: string, earlier: readonly string[] = []): string[] {
  const given = value.split(",").map((each) => each.trim().toLowerCase());
  if (given.every((each) => REGION_NAME.test(each))) return [...earlier, ...given];
  throw new InvalidArgumentError("Expected a region such as us-east-1.");
}

export function clusterOption(description: string): Option {
  return new Option("--cluster <name>", description).argParser(onlyName);
}

export function roleOption(description: string): Option {
  return new Option("--role <name>", description).argParser((value, earlier: string | undefined) => {
    if (/^[\w+=,.@-]+(\/[\w+=,.@-]+)*$/.test(value)) return onlyName(value, earlier);
    throw new InvalidArgumentError("Expected a role's name such as ivol-audit, or path/name; not an ARN.");
  });
}

export function groupOption(description: string): Option {
  return new Option("--group <name>", `${description}; may be repeated`).argParser(names);
}

export function withRegionOptions(
  command: Command,
  profileOption = new Option("--profile <name>", "AWS profile").argParser(onlyName),
): Command {
  return command
    .option("--region <region>", "AWS region; may be repeated", regions)
    .addOption(new Option("--all-regions", "every region that the account has enabled").conflicts("region"))
    .addOption(profileOption);
}

export function withAccountOptions(command: Command, views: Views<never>, profileOption?: Option): Command {
  return withRegionOptions(command, profileOption).addOption(formatOption(...formatsOf(views)));
}

/** For `drift` and `protect`. */
export function withSelectionOptions(command: Command): Command {
  return command
    .addOption(
      clusterOption("the cluster; not needed with the name of an Auto Scaling group, a node group or a node pool"),
    )
    .addOption(groupOption("only this group, or Auto Scaling group"));
}

export function selectionOf({ cluster, group: groups = [] }: GroupOptions): Selection {
  if (cluster !== undefined || groups.length > 0) return { cluster, groups };
  throw new UserError("Name a cluster with --cluster, or an Auto Scaling group with --group.");
}

export async function inRegions<Result>(
  { region, allRegions, profile }: AccountOptions,
  io: Io,
  work: (regions: readonly Region[]) => Promise<Result>,
): Promise<Result> {
  const { withRegions } = await import("../cloud/connect");
  return withRegions({ regions: region, allRegions, profile, ...dialogue(io) }, work);
}

/** How the code that calls AWS reaches the user. */
export function dialogue(io: Io): Pick<Io, "progress" | "ask"> {
  return { progress: (text) => io.progress(text), ask: (question) => io.ask(question) };
}

/** Prints a report, then on standard error what its format has no place for, and gives the exit code. */
export function printReport<Report extends Coverage>(
  report: Report,
  views: Views<Report>,
  found: boolean,
  { format }: Pick<AccountOptions, "format">,
  io: Io,
): ExitCode {
  io.print(render(report, views, format, io));
  if (format === "csv" || format === "prometheus")
    for (const note of report.notes) io.remark(wrapped(note, io.columns));
  for (const failure of report.failures) io.remark(`error: ${printable(failure)}`);
  return report.partial ? EXIT.failed : found ? EXIT.found : EXIT.nothingFound;
}
