import { type ColumnOf, type Gauge, type Section, tableSection } from "../../report/document";
import type { Views } from "../../report/formats";
import { groupedBy } from "../../text/order";
import { counted, listed, thousands } from "../../text/wording";
import { column, GROUP, INSTANCE, noteSections, regionColumns, reportAsJson, SLOT } from "../report-parts";
import { INSTANCE_STATES } from "../slots/condition";
import { backupGauges, backupSections, lacksBackup } from "./backups";
import { type InstanceStatus, needsAttention, type Status } from "./status";

export const STATUS_VIEWS: Views<Status> = {
  document: (status) => ({
    sections: [
      verdict(status),
      ...tableSection(undefined, status.instances, [...regionColumns(status), ...COLUMNS]),
      ...advice(status),
      ...backupSections(status.backups),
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

function verdict({ instances, backups, partial }: Status): Section {
  const byState = groupedBy(instances, shownState);
  const counts = ["failed", "stuck", "starting", "unknown", "paused", "ready"].flatMap((state) => {
    const count = byState.get(state)?.length;
    return count ? `${thousands(count)} ${state}` : [];
  });
  const found = counts.length > 0 ? listed(counts, "and") : "no instance";
  if (partial) return { text: `Found so far: ${found}.`, tone: "alarming" };
  const exposed = backups.filter(lacksBackup).length;
  const warning = exposed > 0 ? ` Backups are overdue or not scheduled for ${counted(exposed, "volume")}.` : "";
  const isAlarming = exposed > 0 || instances.some(needsAttention);
  return { text: `Status: ${found}.${warning}`, tone: isAlarming ? "alarming" : undefined };
}

function advice({ instances }: Status): Section[] {
  const outdatedSlots = instances.filter(({ slot, outdated }) => slot !== null && outdated).length;
  const remarks = [
    instances.some((each) => needsAttention(each) && each.instanceId) &&
      "On the instance, `journalctl -u 'ivol*'` has the whole story.",
    outdatedSlots > 0 && `\`ivol roll\` replaces ${counted(outdatedSlots, "outdated slot")}, one at a time.`,
  ].filter((remark) => remark !== false);
  return remarks.length > 0 ? [{ remarks }] : [];
}

function metrics({ cluster, instances, backups, partial }: Status): Gauge[] {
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
