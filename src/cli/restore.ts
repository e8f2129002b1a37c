import { InvalidArgumentError } from "commander";
import { readSlot } from "../account/backups/slot";
import { planRestore, type RestoreRequest } from "../account/restore/plan";
import { rebindCommand, RESTORE_VIEWS, restoreProps, type RestoreReport } from "../account/restore/report";
import { rewriteFile } from "../input/write";
import { readSources } from "../manifest/files";
import { type DeclaredSlot, findDeclaredSlot, withRestore } from "../manifest/restored-slot";
import { UserError } from "../text/user-error";
import { type AccountOptions, clusterOption, onlyName, withAccountOptions } from "./account-options";
import { inRegions, printReport } from "./account-run";
import { EXIT, type Subcommand } from "./command";
import { groupsIn, remarkOn } from "./manifest-input";

interface Options extends AccountOptions {
  readonly group: string;
  readonly slot: string;
  readonly at?: Date;
  readonly subnet?: string;
  readonly yes?: boolean;
}

const PROGRAM = /\.[cm]?[jt]s$/i;

export const command: Subcommand<Options> = {
  summary: "put a slot back to a backup, or move it to another zone",
  description:
    "Picks the slot's newest complete set of snapshots, and says how much time that gives up. With --yes it writes the " +
    "set into the manifest, and one apply then does the restore. For a TypeScript program it prints the props. " +
    "It changes nothing in AWS. Exits 1 while the edit is still to be made.",
  examples: [
    "ivol restore db.yaml --group db --slot a --at 2026-03-01T12:00Z --yes",
    "ivol restore db.yaml --group db --slot a --subnet subnet-1a2b3c4d --yes",
    "ivol restore main.ts --cluster prod --group db --slot a",
  ],
  configure(declared) {
    declared
      .argument("<file>", "the manifest, a folder of them, or the TypeScript program")
      .addOption(clusterOption("the cluster, where the file does not name just one"))
      .requiredOption("--group <name>", "the group", onlyName)
      .requiredOption("--slot <name>", "the slot", onlyName)
      .option("--at <time>", "the newest set at or before this time, such as 2026-03-01T12:00Z", instant)
      .option("--subnet <id>", "move the slot here, with a set that was taken while it was paused", onlyName)
      .option("--yes", "edit the manifest");
    return withAccountOptions(declared, RESTORE_VIEWS);
  },
  async run([path = ""], options, io) {
    if (path === "-") throw new UserError("Standard input can't be edited. Name the manifest's file.");
    let declared: DeclaredSlot | undefined;
    if (!PROGRAM.test(path)) {
      const sources = await readSources([path], io.stdin);
      const { groups, problems } = groupsIn(sources, options.cluster);
      if (!remarkOn(problems, io)) return EXIT.failed;
      declared = findDeclaredSlot(sources, groups, options);
    }
    const request = requestOf(options, declared);
    const region = options.region ?? (declared?.group.region ? [declared.group.region] : undefined);
    const plan = await inRegions({ ...options, region }, io, async (regions) =>
      planRestore(await readSlot(regions, request), request, new Date()),
    );
    const props = restoreProps(plan);
    // The edit is tried without --yes too, so that the plan tells if it can't be made.
    const edited = declared && withRestore(declared, props);
    if (edited && options.yes) rewriteFile(edited.before, edited.text);
    const hasClaims = declared?.volumes.some(({ persistentVolume }) => persistentVolume) ?? true;
    const report: RestoreReport = {
      ...plan,
      file: edited?.before.name ?? path,
      outcome: edited === undefined ? "by-hand" : options.yes ? "edited" : "planned",
      props,
      commands: hasClaims ? [rebindCommand(plan, options.profile)] : [],
    };
    return printReport(report, RESTORE_VIEWS, report.outcome !== "edited", options, io);
  },
};

function requestOf(options: Options, declared: DeclaredSlot | undefined): RestoreRequest {
  const { group, slot, at, subnet, cluster = declared?.group.cluster } = options;
  if (cluster === undefined) throw new UserError("Only a manifest's label can name the cluster. Pass --cluster.");
  return { cluster, group, slot, at, subnet, volumes: declared?.volumes };
}

/** A time with no zone is refused: a guess at one could pick a set from after the damage. */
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
  // Reports give a set's time to the second, and that must choose the set.
  return new Date(time + (fraction === undefined ? 999 : 0));
}
