import { type ColumnOf, type Document, tableSection } from "../report/document";
import type { Views } from "../report/formats";
import { jsonText } from "../report/json";
import { groupedBy } from "../text/order";
import { counted, listed, thousands } from "../text/wording";
import { larger, type PoolCapacity } from "./arithmetic";
import type { AssessedPool, Assessment, Unmapped } from "./assess";
import type { LocalCapacity } from "./local";
import { capacityMetrics } from "./metrics";
import type { Minimum } from "./minimum";
import { size } from "./size";

const BAR = { written: "#", promised: "+", free: ".", over: "!" };
const LEGEND = `${BAR.written} written, ${BAR.promised} promised, ${BAR.free} free, ${BAR.over} over-committed`;
const NAMES_SHOWN = 3;

export function capacityViews(minimum?: Minimum): Views<Assessment> {
  return { document: (found) => capacityDocument(found, minimum), json: capacityJson, metrics: capacityMetrics };
}

function capacityDocument(assessment: Assessment, minimum: Minimum | undefined): Document {
  const { pools, local, notes } = assessment;
  const bars = { legend: LEGEND, draw: (row: number, width: number) => bar(pools[row]!, width) };
  return {
    sections: [
      {
        text: verdict(assessment, minimum),
        tone: pools.some(({ status }) => status !== "ok") ? "alarming" : undefined,
      },
      ...tableSection(undefined, pools, poolColumns(pools), bars),
      { remarks: idleSpace(pools) },
      ...tableSection(undefined, local, localColumns(local)),
      { remarks: uncounted(assessment) },
      { remarks: notes, tone: "quiet" },
    ],
  };
}

/** Bytes are written as JSON numbers with all their digits, which `JSON.stringify` can't do for a bigint. */
function capacityJson(assessment: Assessment): string {
  const quoted = JSON.stringify(assessment, (_, value: unknown) => (typeof value === "bigint" ? String(value) : value));
  return jsonText(JSON.parse(quoted) as object).replace(/^( *"\w+Bytes": )"(-?\d+)"/gm, "$1$2");
}

function verdict({ pools, local, unmapped }: Assessment, minimum: Minimum | undefined): string {
  const sentences: string[] = [];
  const over = pools.filter((pool) => pool.status === "over-committed");
  const low = pools.filter((pool) => pool.status === "low");
  if (over.length > 0) {
    // Pools that have promised nothing are short only through their neighbours, so they are named last.
    const names = over
      .toSorted((a, b) => Number(b.reservedBytes - a.reservedBytes))
      .map((pool) => `${pool.name} by ${size(-pool.availableBytes)}`);
    sentences.push(`${counted(over.length, "pool is", "pools are")} over-committed: ${some(names)}.`);
  }
  if (low.length > 0) {
    const names = some(low.map((pool) => pool.name));
    sentences.push(`${counted(low.length, "pool has", "pools have")} less than ${minimum?.text} available: ${names}.`);
  }
  if (pools.length > 0 && sentences.length === 0) {
    const [only] = pools.length === 1 ? pools : [];
    sentences.push(
      only ? `${only.name} can still promise ${size(only.availableBytes)}.` : "No pool is over-committed.",
    );
  }
  if (local.length > 0) {
    const [usable, gone] = [local.filter(({ nodeGone }) => !nodeGone), local.filter(({ nodeGone }) => nodeGone)];
    const [free, total] = [sum(usable, (row) => row.freeBytes), sum(usable, (row) => row.totalBytes)];
    sentences.push(`Local volumes have ${size(free)} free, of ${size(total)}.`);
    if (gone.length > 0)
      sentences.push(`Another ${size(sum(gone, (row) => row.totalBytes))} is on nodes that have left the cluster.`);
  }
  if (unmapped.length > 0) {
    const bytes = size(sum(unmapped, (each) => each.sizeBytes));
    sentences.push(`Not counted: ${counted(unmapped.length, "volume or claim", "volumes and claims")} (${bytes}).`);
  }
  return sentences.join(" ") || "There are no pools, volumes or claims.";
}

function figure<Field extends string>(title: string, field: Field): ColumnOf<Record<Field, bigint>> {
  return { title, align: "right", cell: (row) => size(row[field]) };
}

function poolColumns(pools: readonly PoolCapacity[]): ColumnOf<PoolCapacity>[] {
  return [
    { title: "pool", cell: ({ name }) => name },
    figure("total", "totalBytes"),
    figure("stored", "storedBytes"),
    figure("reserved", "reservedBytes"),
    ...(pools.some((pool) => pool.sharedBytes > 0n) ? [figure("shared", "sharedBytes")] : []),
    { ...figure("available", "availableBytes"), essential: true },
  ];
}

/** An over-committed pool's bar is as long as its promises, and marks those beyond its total. */
function bar({ totalBytes, storedBytes, availableBytes }: PoolCapacity, width: number): string {
  const takenBytes = totalBytes - availableBytes;
  const whole = Number(larger(larger(totalBytes, takenBytes), 1n));
  const cells = (bytes: bigint): number => Math.round((Number(bytes) / whole) * width);
  const isOver = availableBytes < 0n;
  const taken = isOver ? Math.min(cells(totalBytes), width - 1) : cells(takenBytes);
  const filled = BAR.written.repeat(Math.min(cells(storedBytes), taken)).padEnd(taken, BAR.promised);
  return filled.padEnd(width, isOver ? BAR.over : BAR.free);
}

function localColumns(local: readonly LocalCapacity[]): ColumnOf<LocalCapacity>[] {
  return [
    { title: "local class", cell: ({ storageClass }) => storageClass ?? "(none)" },
    { title: "node", cell: ({ node, nodeGone }) => (nodeGone ? `${node} (gone)` : (node ?? "(unknown)")) },
    figure("total", "totalBytes"),
    figure("bound", "boundBytes"),
    ...(local.some((row) => row.releasedBytes > 0n) ? [figure("released", "releasedBytes")] : []),
    figure("free", "freeBytes"),
    figure("largest free", "largestFreeBytes"),
  ];
}

/** Reserved space that no claim uses is the first place to look for more. */
function idleSpace(pools: readonly AssessedPool[]): string[] {
  return pools.flatMap(({ name, pendingBytes, releasedBytes, unclaimedBytes }) => {
    const parts = [
      [pendingBytes, "for pending claims"],
      [releasedBytes, "in released volumes"],
      [unclaimedBytes, "in unclaimed volumes"],
    ] as const;
    const texts = parts.filter(([bytes]) => bytes > 0n).map(([bytes, what]) => `${size(bytes)} ${what}`);
    return texts.length > 0 ? [`Reserved in ${name} includes ${listed(texts, "and")}.`] : [];
  });
}

/** One sentence for each class and cause. JSON has every name. */
function uncounted({ unmapped, pools }: Assessment): string[] {
  const causes = {
    "no-pool": ({ storageClass }) =>
      `names no Ceph pool${storageClass && pools.length > 0 ? ` (if it has one, give \`--pool ${storageClass}=POOL\`)` : ""}`,
    "pool-not-reported": ({ pool }) =>
      `is in the pool ${pool}, ${pools.length > 0 ? "which Ceph's report does not have" : "which needs --ceph-df"}`,
    "no-local-volume": () => "waits for a local volume",
    lost: () => "is claimed from a volume that is gone",
  } satisfies Record<Unmapped["reason"], (each: Unmapped) => string>;
  const groups = groupedBy(unmapped, ({ storageClass, reason, pool }) => `${storageClass}\n${reason}\n${pool}`);
  return [...groups.values()].map((group) => {
    const first = group[0]!;
    const owner = first.storageClass === null ? "with no class" : `of class ${first.storageClass}`;
    const bytes = size(sum(group, (each) => each.sizeBytes));
    return `${bytes} ${owner} ${causes[first.reason](first)}: ${some(group.map((each) => each.name))}.`;
  });
}

function some(names: readonly string[]): string {
  const rest = names.length - NAMES_SHOWN;
  return listed(rest > 1 ? [...names.slice(0, NAMES_SHOWN), `${thousands(rest)} more`] : names, "and");
}

function sum<Item>(items: readonly Item[], bytes: (item: Item) => bigint): bigint {
  return items.reduce((total, item) => total + bytes(item), 0n);
}
