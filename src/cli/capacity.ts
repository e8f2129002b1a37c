import { InvalidArgumentError, Option } from "commander";
import { assess } from "../capacity/assess";
import { CEPH_REPORT, readCephDf } from "../capacity/ceph-df";
import { readCephPools } from "../capacity/ceph-pools";
import { type ClusterStorage, KUBECTL_COMMAND, takeInventory } from "../capacity/inventory";
import { type CephReports, type Live, liveCeph, liveObjects } from "../capacity/live";
import { type Minimum, readMinimum } from "../capacity/minimum";
import { type Ceph, type CapacityMethod, METHODS } from "../capacity/pools";
import { capacityViews } from "../capacity/report";
import { readSource, type Source, sourceName } from "../input/read";
import { KUBERNETES_LIST, kubernetesObjects } from "../kubernetes/list";
import { type FormatName, formatsOf, render } from "../report/formats";
import { printable } from "../report/terminal";
import type { UnknownRecord } from "../text/parsed";
import { UserError } from "../text/user-error";
import { EXIT, formatOption, type Io, repeated, type Subcommand } from "./command";

interface Options {
  readonly volumes?: readonly string[];
  readonly cephDf?: string;
  readonly cephPools?: string;
  readonly live?: boolean;
  readonly context?: string;
  readonly toolbox?: string;
  readonly pool?: ReadonlyMap<string, string>;
  readonly method: CapacityMethod;
  readonly replicas?: number;
  readonly minAvailable?: Minimum;
  readonly format: FormatName;
}

export const command: Subcommand<Options> = {
  summary: "show how much storage can still be promised",
  description:
    "Shows how much storage can still be promised: for each Ceph pool, its total less what Kubernetes has " +
    "reserved; for local volumes, what is free on each node. Exits 1 if a pool is over-committed, or has less " +
    "than --min-available.",
  examples: [
    "ivol capacity --live",
    "ivol capacity --ceph-df df.json --volumes volumes.json --min-available 20%",
    `${KUBECTL_COMMAND} | ivol capacity --volumes -`,
  ],
  configure: (declared) =>
    declared
      .option(
        "--volumes <file>",
        "output of `kubectl get pv,pvc,sc,nodes -A`, as JSON or YAML; may be repeated",
        repeated,
      )
      .option("--ceph-df <file>", "output of `ceph df detail`, as JSON or text")
      .option("--ceph-pools <file>", "output of `ceph osd pool ls detail -f json`")
      .option("--live", "run kubectl and ceph for any input that you give no file for")
      .option("--context <name>", "with --live, kubectl's context")
      .option("--toolbox <namespace>", "with --live, run ceph in Rook's toolbox there")
      .option("--pool <class=pool>", "the pool of a storage class; may be repeated", parsePool)
      .addOption(
        new Option("--method <method>", "how to calculate what is available").choices(METHODS).default("max-avail"),
      )
      .option("--replicas <n>", "for raw-free, in place of each pool's own size", parseReplicas)
      .option("--min-available <size>", "exit 1 below this, such as 500Gi or 20%", parseMinimum)
      .addOption(formatOption(...formatsOf(capacityViews()))),

  async run(_, options, io) {
    checkOptions(options);
    // Ceph's files are small, so a fault in them is found before the long list is read.
    const saved = options.cephDf === undefined ? undefined : await readCeph(options, io);
    const inventory = await readInventory(options, io);
    const ceph = saved ?? (options.live ? await askCeph(options, inventory, io) : undefined);
    const minimum = options.minAvailable;
    const assessment = assess({ inventory, ceph, minimum, poolsByClass: options.pool ?? new Map() });
    io.print(render(assessment, capacityViews(minimum), options.format, io));
    return assessment.pools.every((pool) => pool.status === "ok") ? EXIT.nothingFound : EXIT.found;
  },
};

function checkOptions(options: Options): void {
  const { volumes, cephDf, cephPools, live } = options;
  if (volumes === undefined && !live) {
    throw new UserError(`Give --volumes FILE, with the output of \`${KUBECTL_COMMAND}\`, or --live.`);
  }
  if ([...(volumes ?? []), cephDf, cephPools].filter((path) => path === "-").length > 1) {
    throw new UserError("Only one file can be `-`, standard input.");
  }
  if (!live && (options.context ?? options.toolbox) !== undefined) {
    throw new UserError(`${options.context === undefined ? "--toolbox" : "--context"} needs --live.`);
  }
  if (cephDf === undefined && cephPools !== undefined) throw new UserError("--ceph-pools needs --ceph-df.");
  const flag = flagForCeph(options);
  if (flag && cephDf === undefined && !live) throw new UserError(`${flag} is about Ceph's pools, and needs --ceph-df.`);
}

/** A flag that would do nothing without Ceph, and so would pass a check that was never made. */
function flagForCeph({ minAvailable, pool, replicas, method }: Options): string | undefined {
  const given = {
    "--min-available": minAvailable,
    "--pool": pool,
    "--replicas": replicas,
    "--method": method !== "max-avail",
  };
  return Object.entries(given).find(([, value]) => value)?.[0];
}

async function readInventory(options: Options, io: Io): Promise<ClusterStorage> {
  if (options.volumes === undefined) {
    return takeInventory(await liveObjects(liveOf(options, io)), "kubectl's list");
  }
  let objects: UnknownRecord[] = [];
  for (const path of options.volumes) {
    objects = objects.concat(kubernetesObjects(await readSource(path, KUBERNETES_LIST, io.stdin), KUBECTL_COMMAND));
  }
  return takeInventory(objects, options.volumes.map(sourceName).join(" + "));
}

async function readCeph(options: Options, io: Io): Promise<Ceph | undefined> {
  const read = async (path?: string): Promise<Source | undefined> =>
    path === undefined ? undefined : readSource(path, CEPH_REPORT, io.stdin);
  return cephOf({ df: await read(options.cephDf), pools: await read(options.cephPools) }, options);
}

async function askCeph(options: Options, { volumes, classes }: ClusterStorage, io: Io): Promise<Ceph | undefined> {
  const namesPool = [...volumes.values(), ...classes.values()].some((each) => each.pool !== undefined);
  const needed = namesPool || (flagForCeph(options) ?? options.toolbox) !== undefined;
  return cephOf((await liveCeph(liveOf(options, io), needed)) ?? {}, options);
}

function cephOf({ df, pools }: Partial<CephReports>, { method, replicas }: Options): Ceph | undefined {
  return df && { df: readCephDf(df), layouts: pools && readCephPools(pools), method, replicas };
}

function liveOf({ context, toolbox }: Options, io: Io): Live {
  return {
    context,
    toolbox,
    progress: (text) => io.progress(text),
    warn: (text) => io.remark(`warning: ${printable(text)}`),
  };
}

function parsePool(text: string, earlier: ReadonlyMap<string, string> = new Map()): Map<string, string> {
  const [, storageClass, pool] = /^([^=]+)=(.+)$/.exec(text) ?? [];
  if (!storageClass || !pool) throw new InvalidArgumentError("Expected CLASS=POOL, such as fast=replicapool.");
  const other = earlier.get(storageClass) ?? pool;
  if (other !== pool) throw new InvalidArgumentError(`${storageClass} is already given the pool ${other}.`);
  return new Map(earlier).set(storageClass, pool);
}

function parseReplicas(text: string): number {
  if (/^(?:[1-9]|10)$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Expected a whole number from 1 to 10. For erasure coding, give --ceph-pools.");
}

function parseMinimum(text: string): Minimum {
  const minimum = readMinimum(text);
  if (minimum !== undefined) return minimum;
  throw new InvalidArgumentError("Expected a size such as 500Gi or 2T, or a share of the total such as 20%.");
}
