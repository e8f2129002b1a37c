/** Works out the edit that restores a group's slots, or undoes a restore. It changes nothing: Terraform does the work. */
import { atDevice } from "../../aws/devices";
import { generationIn } from "../../aws/slot-tags";
import { TAG } from "../../aws/tags";
import type { EbsVolume, Region, Snapshot } from "../../cloud/records";
import { persistentVolumes } from "../../spec/disks/defaults";
import type { InstanceGroupSpec } from "../../spec/group";
import { generationOf } from "../../spec/instances/slots";
import type { Slot } from "../../spec/instances/types";
import { gib, toSecond } from "../../text/units";
import { UserError } from "../../text/user-error";
import { listed } from "../../text/wording";
import { snapshotAt } from "../backups/sets";
import { backupsOf, restoredSnapshots, type SlotBackup } from "../slots/backups";
import { slotsNamed, type SurveyedSlot } from "../slots/read";
import { type Choice, chooseBackup, isNamed, refuseMixedRuns, refuseTwoHistories, RUN_MS, type Wish } from "./choose";
import { asDeclared, declarationOf, restored, undone } from "./generations";
import { whyWritesMayBeLost } from "./last-write";
import { checkKeys, refuseEditedZone, zoneOfSubnet } from "./prerequisites";
import { findHistory, type GroupHistory, type GroupName, readHistory } from "./read";
import { checkSharing } from "./separation";

export interface RestoreRequest extends GroupName, Wish {
  /** Absent for a program, which is not read. */
  readonly spec: InstanceGroupSpec | undefined;
  /** With none, the whole group. */
  readonly slots: readonly string[];
  /** The group whose backups to take, for a clone. */
  readonly from: GroupName | undefined;
  /** The subnet to move to. */
  readonly subnet: string | undefined;
  readonly undo: boolean;
  /** The generation that an undo goes back to. */
  readonly generation: number | undefined;
  readonly acceptLostWrites: boolean;
  readonly acceptMixedTimes: boolean;
}

export interface RestoredVolume {
  /** The snapshot. */
  readonly id: string;
  readonly slot: string;
  readonly device: string;
  readonly startedAt: Date;
  readonly sizeGiB: number;
  /** The volume that becomes a previous one. */
  readonly replaces: string | null;
}

export interface SlotChange {
  readonly before: Slot;
  readonly after: Slot;
  /** Absent for an undo. */
  readonly backup?: SlotBackup;
  readonly snapshots: readonly RestoredVolume[];
  /** The time whose writes are given up: at most this long, and 0 if the backup has the last write. */
  readonly givenUpSeconds: number;
}

export interface RestorePlan {
  readonly region: string;
  readonly changes: readonly SlotChange[];
  /** No restored slot may start beside an unrestored one, so a whole group that runs is paused by an apply of its own. */
  readonly pausesFirst: boolean;
  readonly notes: readonly string[];
}

export async function planRestore(
  regions: readonly Region[],
  request: RestoreRequest,
  now: Date,
): Promise<RestorePlan> {
  const source = await findHistory(regions, request.from ?? request);
  const own = request.from ? await readHistory(source.region, request) : source;
  const all = request.spec?.slots ?? slotsOfProgram(own, source, request.slots);
  const declared = request.spec && persistentVolumes(request.spec);
  const subjects = slotsNamed(all, request.slots, request.group).map((slot): Subject => {
    const found = own.slots.find(({ name }) => name === slot.name);
    // An undo whose apply stopped halfway may be run again, and must not turn around.
    const deployed = found && !request.undo ? asDeclared(found, slot) : found;
    return { slot, deployed, declared, devices: declared?.map(({ device }) => device) ?? deployed?.devices };
  });
  if (subjects.some(({ devices }) => devices?.length === 0))
    throw new UserError(`The group ${request.group} has no persistent volume, and only those can be restored.`);

  if (request.spec) for (const { slot, deployed } of subjects) await refuseEditedZone(source.region, slot, deployed);
  const zone = request.subnet && (await zoneOfSubnet(source.region, request.subnet));
  const { changes, notes } = request.undo
    ? { changes: undo(subjects, request), notes: [] }
    : await fromBackups(subjects, own, source, request, now);
  const sources = changes.flatMap((each, index) => sourcesOf(each, subjects[index]!));
  notes.push(...(await checkKeys(source.region, sources, request.spec)));
  if (request.spec === undefined && own.slots.length === 0)
    notes.push(
      `Found no deployed slot of group ${request.group} (cluster ${request.cluster}) in ${source.region.name}, so these ` +
        "props keep no previous volumes. If the group is deployed, check --cluster and --region before you use them.",
    );
  if (subjects[0]?.deployed?.volumes.some((volume) => volume.zone === zone))
    notes.push(`${request.subnet} is in ${zone}, where the slot is now. If that zone is lost, name another subnet.`);
  const isWhole = request.slots.length === 0 && all.length > 1;
  const running = isWhole ? own.slots.filter(mayStillWrite).map(({ name }) => name) : [];
  const pausesFirst = running.length > 0;
  const waiting =
    `Every slot is declared as paused, but slot ${listed(running, "and")} has not stopped yet. Apply, and wait for that. ` +
    "If a slot's zone is lost, first move that slot with --slot, --subnet and --accept-lost-writes.";
  const finish = ({ before, after }: SlotChange): Slot =>
    pausesFirst ? { ...before, paused: true } : isWhole ? { ...after, paused: undefined } : after;
  if (pausesFirst && all.every(({ paused }) => paused)) notes.push(waiting);
  return {
    region: source.region.name,
    changes: changes.map((each) => ({ ...each, after: finish(each) })),
    pausesFirst,
    notes,
  };
}

/** The snapshots that a slot is restored from, or the volumes that an undo goes back to. */
function sourcesOf({ backup, after }: SlotChange, { deployed }: Subject): readonly (Snapshot | EbsVolume)[] {
  if (backup) return restoredSnapshots(backup);
  return deployed?.previous.filter(({ generation }) => generation === after.generation) ?? [];
}

/** An instance in a zone that the slot has left is not counted: it may never finish terminating. */
function mayStillWrite({ autoScalingGroup, otherInstances }: SurveyedSlot): boolean {
  if (autoScalingGroup === undefined) return otherInstances.some(({ state }) => state === "running");
  const { desiredCapacity, instanceIds, name } = autoScalingGroup;
  return desiredCapacity + instanceIds.length > 0 || otherInstances.some((each) => each.autoScalingGroup === name);
}

interface Subject {
  readonly slot: Slot;
  readonly deployed: SurveyedSlot | undefined;
  /** The persistent volumes of a manifest. */
  readonly declared: readonly { readonly device: string; readonly size?: number }[] | undefined;
  readonly devices: readonly string[] | undefined;
}

/** The slots that are deployed. One that only its backups tell of counts if it is named, or if none is deployed. */
function slotsOfProgram(own: GroupHistory, source: GroupHistory, named: readonly string[]): Slot[] {
  const backedUp = source.snapshots.flatMap(({ tags }) => tags[TAG.slot] ?? []);
  const further = own.slots.length === 0 ? backedUp : named.filter((name) => backedUp.includes(name));
  const names = [...new Set([...own.slots.map(({ name }) => name), ...further])].sort();
  const deployed = new Map(own.slots.map((slot) => [slot.name, slot]));
  return names.map((name) => declarationOf(name, deployed.get(name)));
}

function undo(subjects: readonly Subject[], request: RestoreRequest): SlotChange[] {
  const { generation, slots, acceptMixedTimes } = request;
  const changes = subjects.map(({ slot, deployed, devices = [] }): SlotChange => {
    return { before: slot, after: undone(slot, deployed, devices, generation), snapshots: [], givenUpSeconds: 0 };
  });
  // The slots must all leave one restore, or all return to one.
  const isTogether =
    areOfOneRun(subjects.map(({ deployed }) => deployed?.volumes[0]?.tags[TAG.restorePoint])) ||
    areOfOneRun(changes.map(({ after }) => after.restorePoint));
  if (isTogether || slots.length > 0 || changes.length < 2 || generation !== undefined || acceptMixedTimes)
    return changes;
  const targets = changes.map(({ after }) => `${after.name} to generation ${after.generation}`);
  throw new UserError(
    `The slots were not restored together, so this undo would take them to different times: ${listed(targets, "and")}. ` +
      "Name the slots with --slot, or pass --accept-mixed-times.",
  );
}

function areOfOneRun(restorePoints: readonly (string | undefined)[]): boolean {
  const times = restorePoints.map((point) => Date.parse(point ?? ""));
  return Math.max(...times) - Math.min(...times) <= RUN_MS;
}

async function fromBackups(
  subjects: readonly Subject[],
  own: GroupHistory,
  source: GroupHistory,
  request: RestoreRequest,
  now: Date,
): Promise<{ changes: SlotChange[]; notes: string[] }> {
  const { cluster, group, region, snapshots } = source;
  const histories = subjects.map(({ slot: { name, previous = [] }, deployed, devices }) => {
    const left = request.from ? [] : previous.map(({ generation }) => generation);
    const original = request.from ? source.slots.find((slot) => slot.name === name) : deployed;
    const subject = { region: region.name, cluster, group, name, left, ...original, ...(devices && { devices }) };
    return { name, among: backupsOf(subject, snapshots), since: original?.volumes[0]?.createdAt };
  });
  refuseTwoHistories(histories, request);
  const choices = histories.map(({ name, among }) =>
    chooseBackup(among, request, `slot ${name} of group ${group} (cluster ${cluster}) in ${region.name}`),
  );
  const backups = choices.map(({ backup }) => backup);
  const stranger = request.named.find((id) => !backups.some((backup) => isNamed(backup, [id])));
  if (stranger !== undefined)
    throw new UserError(`${stranger} is in no backup of these slots. \`ivol backup --list\` shows them.`);
  if (!request.acceptMixedTimes) refuseMixedRuns(choices);
  const unchecked = checkSharing(request.spec, region.name, backups, request.from && source.slots);
  const changes = await Promise.all(
    subjects.map((subject, index) => change(subject, choices[index]!, own, request, now)),
  );
  return { changes, notes: [...choices.flatMap(({ notes }) => notes), ...unchecked] };
}

async function change(
  subject: Subject,
  choice: Choice,
  own: GroupHistory,
  request: RestoreRequest,
  now: Date,
): Promise<SlotChange> {
  const { slot, deployed, declared = [] } = subject;
  const { backup } = choice;
  const snapshots = backup.devices.map((device): RestoredVolume => {
    const { id, startedAt, sizeGiB } = snapshotAt(backup, device)!;
    const size = atDevice(declared, device)?.size;
    if (size !== undefined && size < sizeGiB)
      throw new UserError(`${id} is of ${gib(sizeGiB)}, and ${device} has a size of ${size}. Raise it to ${sizeGiB}.`);
    const replaces = atDevice(deployed?.volumes ?? [], device)?.id ?? null;
    return { id, slot: slot.name, device, startedAt: backup.isCopy ? backup.takenAt : startedAt, sizeGiB, replaces };
  });
  // After the apply, the same command would restore the old backup once more, and give up the writes since the move.
  const running = [slot, ...(slot.previous ?? [])].find((each) => generationOf(each) === deployed?.generation);
  if (running && running.subnet === request.subnet)
    throw new UserError(
      `Slot ${slot.name} is already in ${request.subnet}. Name another subnet, or leave out --subnet to restore it there.`,
    );
  const mayLose = await whyWritesMayBeLost(deployed, choice, now);
  if (request.subnet !== undefined && mayLose !== undefined && !request.acceptLostWrites) {
    const command = `ivol backup --cluster ${request.cluster} --group ${request.group} --slot ${slot.name} --yes`;
    throw new UserError(
      `This move may lose writes, because ${mayLose}. Apply \`paused: true\` for slot ${slot.name}, run \`${command}\`, ` +
        "and then run this again. If the zone is lost, pass --accept-lost-writes instead.",
    );
  }
  const after = restored(slot, deployed, {
    restorePoint: toSecond(backup.takenAt),
    volumes: snapshots.map(({ device, id }) => ({ device, snapshotId: id })),
    subnet: request.subnet,
    used: own.snapshots.flatMap(({ tags }) => (tags[TAG.slot] === slot.name ? generationIn(tags) : [])),
  });
  const givenUpSeconds = mayLose === undefined ? 0 : Math.max(1, Math.ceil((+now - +backup.takenAt) / 1000));
  return { before: slot, after, backup, snapshots, givenUpSeconds };
}
