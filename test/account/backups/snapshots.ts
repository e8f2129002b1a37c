import type { Snapshot } from "../../../src/cloud/records";

export const NOON = Date.parse("2026-03-01T12:00:00Z");
const OWNER = { "ivol:cluster": "prod", "ivol:group": "db", "ivol:slot": "a" };
let count = 0;

/** What the provider leaves of slot a's volume at /dev/xvdLETTER, this many minutes after noon. */
export const final = (letter: string, minutes: number, tags = {}, fields: Partial<Snapshot> = {}): Snapshot => ({
  id: `snap-${++count}`,
  volumeId: `vol-${letter}`,
  state: "completed",
  sizeGiB: 10,
  startedAt: new Date(NOON + minutes * 60_000),
  percentDone: 100,
  description: "",
  archived: false,
  isCopy: false,
  tags: { ...OWNER, "ivol:device": `/dev/xvd${letter}`, ...tags },
  ...fields,
});

export const onDemand = (letter: string, minutes: number, tags = {}, fields: Partial<Snapshot> = {}) =>
  final(letter, minutes, { "ivol:backup": `${minutes}`, "ivol:backup-of": "prod/db", ...tags }, fields);

export const byPolicy = (letter: string, minutes: number, tags = {}, fields: Partial<Snapshot> = {}) =>
  onDemand(letter, minutes, { "aws:dlm:lifecycle-policy-id": "policy-1", "ivol:instance": "i-1", ...tags }, fields);
