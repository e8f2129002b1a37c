import { backupSets } from "../../../src/account/backups/sets";
import { planRestore } from "../../../src/account/restore/plan";
import { byPolicy, final, NOON, onDemand } from "../backups/snapshots";

const minute = (count: number) => new Date(NOON + count * 60_000);
const VOLUME = { id: "vol-d", device: "/dev/xvdd", snapshotId: null, attachments: [], tags: {} };
const PAUSED = { name: "db_a.prod", desiredCapacity: 0, createdAt: minute(-60), tags: {} };

/** Moves a slot that was paused before noon and backed up at noon, but for what is given. */
function move({ snapshots = [onDemand("d", 0)], scaledAt = minute(-5) as Date | null, now = minute(30), ...history }) {
  const region = { name: "us-east-1", lastScaledAt: async () => scaledAt };
  return planRestore(
    { region, autoScalingGroup: PAUSED, volumes: [VOLUME], sets: backupSets(snapshots), ...history } as never,
    { cluster: "prod", group: "db", slot: "a", volumes: [{ device: "/dev/xvdd" }], at: undefined, subnet: "subnet-2" },
    now,
  );
}

test.each([
  ["a set from after the pause", {}],
  [
    "the final snapshots of a slot that was removed",
    { autoScalingGroup: undefined, volumes: [], snapshots: [final("d", 0)] },
  ],
])("a move takes %s, and gives up nothing", async (_, given) => {
  expect(await move(given)).toMatchObject({ givenUpSeconds: 0, restorePoint: "2026-03-01T12:00:00Z" });
});

test.each([
  ["was taken while the slot ran", { snapshots: [byPolicy("d", 0)] }],
  ["may have run since", { scaledAt: minute(1) }],
  ["may have run since", { autoScalingGroup: { ...PAUSED, createdAt: minute(1) }, scaledAt: null }],
  ["is of earlier volumes", { snapshots: [final("d", 0, {}, { volumeId: "vol-0" })] }],
  ["are still attached", { volumes: [{ ...VOLUME, attachments: [{}] }] }],
  ["AWS no longer tells", { now: minute(42 * 1440), scaledAt: null }],
  ["is not of the slot's end", { autoScalingGroup: undefined, volumes: [] }],
])("a move is refused with: %s", (reason, given) => expect(move(given)).rejects.toThrow(reason));

test("the set that the volumes already come from is refused", async () => {
  const snapshot = onDemand("d", 0);
  const volumes = [{ ...VOLUME, snapshotId: snapshot.id, tags: { "ivol:restore-point": "x" } }];
  await expect(move({ snapshots: [snapshot], volumes })).rejects.toThrow("plan with a -replace");
});
