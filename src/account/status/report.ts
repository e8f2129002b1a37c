import { TAG } from "../../aws/tags";
import { type ColumnOf, type Gauge, type Section, tableSection } from "../../report/document";
import type { Views } from "../../report/formats";
import { groupedBy } from "../../text/order";
import { counted, listed, thousands } from "../../text/wording";
import { column, GROUP, INSTANCE, noteSections, regionColumns, reportAsJson, SLOT } from "../report-parts";
import { INSTANCE_STATES } from "../slots/condition";
import { backupGauges, backupSections, lacksBackup } from "./backups";
import { previousSections } from "./previous";
import { type InstanceStatus, isHealthy, needsAttention, type Status } from "./status";
import { volumeGauges, volumeSections } from "./volumes";

export const STATUS_VIEWS: Views<Status> = {
  document: (status) => ({
    sections: [
      verdict(status),
      ...tableSection(undefined, status.instances, [...regionColumns(status), ...COLUMNS]),
      ...advice(status),
      ...volumeSections(status.volumes),
      ...backupSections(status.backups),
      ...previousSections(status.previous),
      ...noteSections(status),
    ],
  }),
  json: reportAsJson,
  metrics,
};

function shownState({ state, stuck, paused }: InstanceStatus): string {
  return paused && state !== "failed" ? "paused" : stuck ? "stuck" : state;
}

const COLUMNS: readonly ColumnOf<InstanceStatus>[] = [
  GROUP,
  SLOT,
  INSTANCE,
  { title: "state", essential: true, cell: shownState },
  { title: "launch", cell: ({ outdated }) => (outdated === null ? null : outdated ? "outdated" : "current") },
  {
    ...column("reason"),
    optional: true,
    essential: true,
    cell: (row) => (shownState(row) === "paused" ? null : row.reason),
  },
];

function verdict(status: Status): Section {
  const { instances, volumes, backups, notReady, partial } = status;
  const byState = groupedBy(instances, shownState);
  const counts = ["failed", "stuck", "starting", "unknown", "paused", "ready"].flatMap((state) => {
    const count = byState.get(state)?.length;
    return count ? `${thousands(count)} ${state}` : [];
  });
  const found = counts.length > 0 ? listed(counts, "and") : "no instance";
  if (partial) return { text: `Found so far: ${found}.`, tone: "alarming" };
  const [exposed, faulty] = [
    backups.filter(lacksBackup).length,
    volumes.filter(({ faults }) => faults.length > 0).length,
  ];
  const sentences = [
    `Status: ${found}.`,
    faulty > 0 && `Something is wrong with ${counted(faulty, "volume")}.`,
    exposed > 0 && `Backups are overdue, not scheduled or not usable for ${counted(exposed, "volume")}.`,
    notReady !== null && `Stopped waiting for ${notReady}.`,
  ];
  return { text: sentences.filter(Boolean).join(" "), tone: isHealthy(status) ? undefined : "alarming" };
}

function advice({ instances }: Status): Section[] {
  const outdatedSlots = instances.filter(({ slot, outdated }) => slot !== null && outdated).length;
  const failing = instances.filter(needsAttention);
  const remarks = [
    failing.some(({ instanceId }) => instanceId) &&
      "On the instance, `journalctl -u 'ivol*'` shows what the guest did.",
    instances.some(({ reason }) => reason?.includes(`no ${TAG.status} tag`)) &&
      "An instance with no tag may be unable to reach the EC2 API. Its log, `journalctl -u 'ivol*'`, then names the " +
        "route or the VPC endpoint that it needs. See docs/troubleshoot.md in the manual.",
    ...ADVICE.flatMap(([cause, text]) => (failing.some(({ reason }) => reason?.includes(cause)) ? text : [])),
    outdatedSlots > 0 && `\`ivol roll\` replaces ${counted(outdatedSlots, "outdated slot")}, one at a time.`,
  ].filter((remark) => remark !== false);
  return remarks.length > 0 ? [{ remarks }] : [];
}

/** By the words of a reason. */
const ADVICE = [
  [
    "no Auto Scaling group",
    "A slot with no Auto Scaling group needs its apply to be finished. If you removed the slot, `ivol audit` lists its volumes.",
  ],
  [
    "no volume exists",
    "Don't apply while a volume is missing. Bring it back with `ivol undelete`, or use `ivol restore`. " +
      "The exception is a restore whose apply failed halfway: apply it again, or revert it.",
  ],
  ["is still running", "An old instance can still write and answer. Terminate it with `aws ec2 terminate-instances`."],
] as const;

function metrics({ cluster, instances, volumes, backups, partial }: Status): Gauge[] {
  const count = (holds: (row: InstanceStatus) => boolean, more = {}): Gauge["samples"] =>
    instances.map((row) => ({
      labels: { cluster, region: row.region, group: row.group, slot: row.slot, ...more },
      value: BigInt(holds(row)),
    }));
  return [
    {
      name: "ivol_status_instances",
      help: "The instances, and the slots with none, by the state of their disks.",
      samples: [...INSTANCE_STATES, "stuck", "paused"].flatMap((state) =>
        count((row) => shownState(row) === state, { state }),
      ),
    },
    {
      name: "ivol_status_outdated_instances",
      help: "The instances whose group would launch another template or image now.",
      samples: count(({ outdated }) => outdated === true),
    },
    ...volumeGauges(cluster, volumes),
    ...backupGauges(cluster, backups),
    {
      name: "ivol_status_timestamp_seconds",
      help: "When the status was read.",
      samples: [{ labels: { cluster }, value: Math.floor(Date.now() / 1000) }],
    },
    {
      name: "ivol_status_partial",
      help: "1 if a call failed, so that the other metrics may miss something.",
      samples: [{ labels: { cluster }, value: BigInt(partial) }],
    },
  ];
}
