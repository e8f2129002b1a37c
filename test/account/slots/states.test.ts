// Slot a is put into each state, beside two healthy slots, and every command must agree on it.
// `prune` needs a cluster, so its part is in claims.cluster.test.ts.
import { ivol } from "../../testbed/cli";
import { usePagingServer } from "../../testbed/paging";
import { launchedFrom } from "../clusters";
import { STATES } from "./states";
import { world } from "./world";

jest.mock("node:timers/promises", () => jest.requireActual("../clock"));

const aws = usePagingServer();
const GROUP = ["--cluster", "prod", "--group", "db"];
const run = (...args: string[]) => ivol([...args, "--format", "json"]);

test.each(STATES)("a slot that %s is %s for every command", async (_, state, arrange) => {
  const db = world(aws.region());
  db.apply();
  db.backUp(6);
  // Only b and c are outdated, so a roll depends on a without touching it.
  db.region.templates["lt-1"] = [1, 2].map(() => ({ disks: {} }));
  for (const slot of "abc") {
    db.groupOf(slot).template = { id: "lt-1", version: "2" };
    Object.assign(db.instanceOf(slot).tags, launchedFrom(slot === "a" ? 2 : 1));
  }
  const original = db.volumesOf("a");
  arrange(db);
  const current = original.filter((volume) => db.region.volumes.includes(volume)).map(({ id }) => id);
  const ofA = (rows) => rows.filter(({ slot }) => slot === "a");

  const status = await run("status", ...GROUP);
  expect([status.code, ofA(status.json.instances)]).toMatchObject([state === "down" ? 1 : 0, [{ slotState: state }]]);
  const { reason } = ofA(status.json.instances)[0];

  const { holds } = (await run("roll", ...GROUP)).json;
  expect(holds).toEqual(
    { down: [expect.stringContaining("Slot a is down")], paused: [expect.stringContaining("Slot a is paused")] }[
      state
    ] ?? [],
  );

  const backup = (await run("backup", ...GROUP)).json;
  expect(ofA(backup.snapshots).map(({ volumeId }) => volumeId)).toEqual(current);
  expect(backup.notes).toEqual(state === "down" ? [`Slot a is down: ${reason}.`] : []);

  const restore = (await run("restore", db.file, "--group", "db", "--slot", "a")).json;
  expect(restore.snapshots.flatMap(({ replaces }) => replaces ?? [])).toEqual(current);

  const audit = (await run("audit", "--cluster", "prod")).json;
  expect(ofA(audit.slots)).toMatchObject([{ slotState: state, volumeIds: current }]);

  const cleanup = (await run("cleanup", "--cluster", "prod")).json;
  expect(cleanup.volumes.filter(({ id, outcome }) => outcome === "planned" && current.includes(id))).toEqual([]);

  const { stderr } = await run("rebind", ...GROUP, "--slot", "a");
  expect(stderr.includes("Slot a is down")).toBe(db.groupOf("a") === undefined || current.length < 2);
});
