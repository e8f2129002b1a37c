import { InvalidArgumentError, Option } from "commander";
import { planRestore, type RestorePlan, type RestoreRequest } from "../account/restore/plan";
import type { GroupName } from "../account/restore/read";
import { RESTORE_VIEWS, type RestoreReport, restoreReport } from "../account/restore/report";
import { SNAPSHOT_ID } from "../aws/identifiers";
import { rewriteFile } from "../input/write";
import { readSources } from "../manifest/files";
import { type DeclaredGroup, findDeclaredGroup, withSlots } from "../manifest/restored-slot";
import { shellCommand } from "../text/shell";
import { UserError } from "../text/user-error";
import { type AccountOptions, clusterOption, names, onlyName, slotOption, withAccountOptions } from "./account-options";
import { runOnAccount } from "./account-run";
import { EXIT, type Subcommand } from "./command";
import { groupsIn, remarkOn } from "./manifest-input";

interface Options extends AccountOptions {
  readonly group: string;
  readonly slot?: readonly string[];
  readonly at?: Date;
  readonly backup?: readonly string[];
  readonly subnet?: string;
  readonly from?: GroupName;
  readonly undo?: boolean;
  readonly generation?: number;
  readonly acceptLostWrites?: boolean;
  readonly acceptMixedTimes?: boolean;
}

const PROGRAM = /\.[cm]?[jt]s$/i;

export const command: Subcommand<Options> = {
  summary: "put slots back to a backup, move one to another zone, or clone a group",
  description:
    "Picks each slot's newest usable backup, and says how much time that gives up. With --yes it writes the backup " +
    "into the manifest, and the next apply creates new volumes from it. The old volumes are kept, and --undo goes " +
    "back to them. For a TypeScript program it prints the props. It changes nothing in AWS. " +
    "It exits 1 while an edit is still to be made.",
  examples: [
    "ivol restore db.yaml --group db --slot a --at 2026-03-01T12:00Z --yes",
    "ivol restore db.yaml --group db --slot a --undo --yes",
    "ivol restore db.yaml --group db --slot a --subnet subnet-1a2b3c4d --yes",
    "ivol restore staging.yaml --group db --from prod/db --yes",
    "ivol restore main.ts --cluster prod --group db",
  ],
  configure(declared) {
    declared
      .argument("<file>", "the manifest, a folder of them, or the TypeScript program")
      .addOption(clusterOption("the cluster, where the file does not name just one"))
      .requiredOption("--group <name>", "the group", onlyName)
      .addOption(slotOption("only this slot, and not the whole group"))
      .option("--at <time>", "the newest backup at or before this time, such as 2026-03-01T12:00Z", instant)
      .option("--backup <snapshot-id>", "the backup that has this snapshot; may be repeated", snapshotIds)
      .option("--subnet <id>", "move the slot to this subnet", onlyName)
      .option("--accept-lost-writes", "move a slot that can't be paused, and give up the writes since its backup")
      .option("--accept-mixed-times", "restore slots from backups of different runs")
      .option("--from <cluster/group>", "take the backups of this other group", groupName)
      .addOption(new Option("--undo", "go back to the previous volumes").conflicts(["at", "backup", "subnet", "from"]))
      .addOption(new Option("--generation <number>", "with --undo, go back to this generation").argParser(generation))
      .option("--yes", "edit the manifest");
    return withAccountOptions(declared, RESTORE_VIEWS);
  },
  async run([path = ""], options, io) {
    if (path === "-") throw new UserError("Standard input can't be edited. Name the manifest's file.");
    let declared: DeclaredGroup | undefined;
    if (!PROGRAM.test(path)) {
      const sources = await readSources([path], io.stdin);
      const { groups, problems } = groupsIn(sources, options.cluster);
      if (!remarkOn(problems, io)) return EXIT.failed;
      declared = findDeclaredGroup(sources, groups, options);
    }
    const request = requestOf(options, declared);
    const region = options.region ?? (declared?.group.region ? [declared.group.region] : undefined);
    return runOnAccount({ ...options, region }, io, {
      views: RESTORE_VIEWS,
      async prepare(regions) {
        const plan = await planRestore(regions, request, new Date());
        // The edit is tried without --yes too, so that the plan tells if it can't be made.
        const slots = plan.changes.map(({ after }) => after);
        const edited = declared && withSlots(declared, slots);
        const report = restoreReport(plan, request, {
          file: edited?.before.name ?? path,
          outcome: edited ? "planned" : "by-hand",
          commands: nextCommands(plan, request, path, options),
        });
        if (edited === undefined) return { plan: report };
        const apply = (): Promise<RestoreReport> => {
          rewriteFile(edited.before, edited.text);
          return Promise.resolve({ ...report, outcome: "edited" });
        };
        return { plan: report, apply };
      },
      isDone: ({ outcome, pausesFirst }) => outcome === "edited" && !pausesFirst,
    });
  },
};

function requestOf(options: Options, declared: DeclaredGroup | undefined): RestoreRequest {
  const { group, at, subnet, from, generation, slot: slots = [], cluster = declared?.group.cluster } = options;
  if (cluster === undefined)
    throw new UserError(
      "Only a manifest's label can name the cluster. Pass --cluster with the cluster of the group that you restore into.",
    );
  if (subnet !== undefined && slots.length !== 1) throw new UserError("--subnet moves one slot. Name it with --slot.");
  if (generation !== undefined && !options.undo) throw new UserError("--generation needs --undo.");
  if (from?.cluster === cluster && from.group === group)
    throw new UserError("--from names this very group. A clone needs a cluster or a name of its own.");
  const { backup: named = [], undo = false, acceptLostWrites = false, acceptMixedTimes = false } = options;
  const spec = declared?.group.spec;
  return { cluster, group, spec, slots, at, named, subnet, from, undo, generation, acceptLostWrites, acceptMixedTimes };
}

/** The second half of a whole group's restore, held to the backups that were chosen now; or else the rebind. */
function nextCommands(
  { region, changes, pausesFirst }: RestorePlan,
  request: RestoreRequest,
  path: string,
  { profile }: Options,
): string[] {
  const { cluster, group, spec, from, undo, generation, slots, acceptMixedTimes } = request;
  const line = (
    words: string[],
    flags: Record<string, string | number | boolean | undefined | readonly string[]>,
  ): string => {
    const given = Object.entries({ cluster, group, ...flags, region, profile, yes: true }).flatMap(([name, value]) =>
      [value].flat().flatMap((each) => (each === true ? [`--${name}`] : each ? [`--${name}`, `${each}`] : [])),
    );
    return shellCommand(["ivol", ...words, ...given]);
  };
  if (!pausesFirst)
    return (spec?.volumes?.some(({ persistentVolume }) => persistentVolume) ?? !spec)
      ? [line(["rebind"], { slot: slots })]
      : [];
  const flags = {
    backup: changes.flatMap(({ snapshots }) => snapshots[0]?.id ?? []),
    from: from && `${from.cluster}/${from.group}`,
    undo,
    generation,
    "accept-mixed-times": acceptMixedTimes,
  };
  return [line(["restore", path], flags)];
}

function snapshotIds(text: string, earlier?: readonly string[]): string[] {
  if (SNAPSHOT_ID.test(text)) return names(text, earlier);
  throw new InvalidArgumentError("Expected a snapshot's id, as `ivol backup --list` shows them.");
}

function groupName(text: string): GroupName {
  const [, cluster, group] = /^([^/\s]+)\/([^/\s]+)$/.exec(text) ?? [];
  if (cluster && group) return { cluster, group };
  throw new InvalidArgumentError("Expected a cluster and a group, such as prod/db.");
}

function generation(text: string): number {
  if (/^[1-9]\d{0,3}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Expected the number of an entry under `previous`, such as 1.");
}

/** A time with no zone is refused: a guess at one could pick a backup from after the damage. */
function instant(text: string): Date {
  const [, day, clock, fraction, zone] =
    /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d)?)(\.\d+)?(Z|[+-]\d\d:?\d\d)$/.exec(text.trim().toUpperCase()) ?? [];
  const time = Date.parse(`${day}T${clock}${fraction ?? ""}${zone}`);
  // Date.parse would take 30 February for a day in March.
  if (Number.isNaN(time) || !new Date(`${day}T00:00Z`).toISOString().startsWith(`${day}`)) {
    throw new InvalidArgumentError(
      "Expected a time with its zone, such as 2026-03-01T12:00Z or 2026-03-01T13:00+01:00.",
    );
  }
  // Reports give a backup's time to the second, and that must choose the backup.
  return new Date(time + (fraction === undefined ? 999 : 0));
}
