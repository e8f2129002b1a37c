/** The options that the commands which call AWS share. */
import { type Command, InvalidArgumentError, Option } from "commander";
import type { Selection } from "../account/inventory/selection";
import { REGION_NAME } from "../aws/identifiers";
import { type FormatName, formatsOf, type Views } from "../report/formats";
import { UserError } from "../text/user-error";
import { formatOption } from "./command";

export interface AccountOptions {
  readonly cluster?: string;
  readonly region?: readonly string[];
  readonly allRegions?: boolean;
  readonly profile?: string;
  readonly format: FormatName;
  /** Only of a command that changes something. */
  readonly yes?: boolean;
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

export function contextOption(): Option {
  return new Option("--context <name>", "the Kubernetes context; by default, kubectl's current one").argParser(
    onlyName,
  );
}

/** `--cluster` and `--group`, for a command about one group. */
export function withGroupOptions(command: Command): Command {
  return command
    .addOption(clusterOption("the cluster").makeOptionMandatory())
    .requiredOption("--group <name>", "the group", onlyName);
}

export function slotOption(description: string): Option {
  return new Option("--slot <name>", `${description}; may be repeated`).argParser(names);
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
