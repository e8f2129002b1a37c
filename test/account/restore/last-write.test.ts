import { whyWritesMayBeLost } from "../../../src/account/restore/last-write";
import { backupsOf } from "../../../src/account/slots/backups";
import { byPolicy, final, NOON, onDemand } from "../backups/snapshots";

const minute = (count: number) => new Date(NOON + count * 60_000);
const VOLUME = { id: "vol-d", device: "/dev/xvdd", attachments: [], tags: {} };
const GROUP = { name: "db_a.prod", createdAt: minute(-60) };

/** Asks about a slot that was paused before noon and backed up at noon, but for what is given. */
function why({
  snapshots = [onDemand("d", 0)],
  scaledAt = minute(-5) as Date | null,
  now = minute(30),
  removed = false,
  ...rest
}) {
  const slot = {
    api: { lastScaledAt: async () => scaledAt },
    state: "paused",
    autoScalingGroup: GROUP,
    volumes: [VOLUME],
    ...rest,
  };
  const among = backupsOf({ cluster: "prod", group: "db", name: "a" }, snapshots);
  return whyWritesMayBeLost(removed ? undefined : (slot as never), { backup: among[0]!, among, notes: [] }, now);
}

test.each([
  ["a backup from after the pause", {}],
  ["the final snapshots of a slot that was removed", { removed: true, snapshots: [final("d", 0)] }],
])("%s has the last write", async (_, given) => expect(await why(given)).toBeUndefined());

test.each([
  ["was taken while the slot ran", { snapshots: [byPolicy("d", 0)] }],
  ["may have run since", { scaledAt: minute(1) }],
  ["may have run since", { autoScalingGroup: { ...GROUP, createdAt: minute(1) }, scaledAt: null }],
  ["is of other volumes", { snapshots: [final("d", 0, {}, { volumeId: "vol-0" })] }],
  ["are still attached", { volumes: [{ ...VOLUME, attachments: [{}] }] }],
  ["AWS no longer tells", { now: minute(42 * 1440), scaledAt: null }],
  ["is not the slot's last", { removed: true }],
])("writes may be lost: %s", async (reason, given) => expect(await why(given)).toContain(reason));
