/** The ways to put slot a into each state. */
import { daysAgo } from "../../testbed/paging";
import type { world } from "./world";

type World = ReturnType<typeof world>;
const a = (db: World) => db.instanceOf("a");
const pause = (db: World) => ([db.groupOf("a").desired] = [0, db.region.terminate(a(db))]);

export const STATES: [string, string, (db: World) => unknown][] = [
  ["is ready", "up", () => undefined],
  ["has no state tag", "up", (db) => delete a(db).tags["ivol:status"]],
  [
    "has an old volume back from the Recycle Bin",
    "up",
    (db) => db.region.volume(db.volumesOf("a")[0]!.tags, { created: daysAgo(9) }),
  ],
  ["is starting", "starting", (db) => (a(db).tags["ivol:status"] = "starting")],
  ["is paused", "paused", pause],
  ["has volumes but no Auto Scaling group", "down", (db) => db.removeGroup("a")],
  ["has no instance", "down", (db) => db.region.terminate(a(db)) ?? db.region.instances.shift()],
  ["is stopped", "down", (db) => (a(db).state = "stopped")],
  ["is unhealthy", "down", (db) => (a(db).unhealthy = true)],
  ["has failed", "down", (db) => (a(db).tags["ivol:status"] = "failed: no xfs")],
  [
    "is stuck starting",
    "down",
    (db) => Object.assign(a(db), { launched: daysAgo(1) }, { tags: { ...a(db).tags, "ivol:status": "starting" } }),
  ],
  ["has a volume detached", "down", (db) => delete db.volumesOf("a")[0]!.attachment],
  ["has lost a volume", "down", (db) => db.region.remove(db.volumesOf("a")[0]!)],
  ["is paused and has lost a volume", "down", (db) => [pause(db), db.region.remove(db.volumesOf("a")[0]!)]],
  [
    "has an old instance that still runs",
    "down",
    (db) =>
      db.region.instance(null, { "/dev/xvda": {} }, { tags: { ...a(db).tags, "aws:autoscaling:groupName": "old" } }),
  ],
];
