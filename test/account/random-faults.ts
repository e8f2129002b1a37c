/** Seeded faults for the paging server, and a record of what really happened under them. */
import { createHash } from "node:crypto";
import { ivol } from "../testbed/cli";
import { BadReply, type Call, type PagingServer, PROXY_PAGE, Refusal, type StoredVolume } from "../testbed/paging";
import { secondsWaited } from "./clock";

/** Longer than the 16 s between two polls, so a command that watches a volume can see every such use. */
const ATTACHED_SECONDS = 20;
const ELSEWHERE = { instanceId: "i-0elsewhere", device: "/dev/xvdf", deleted: false };

export class RandomFaults {
  /** The kinds of fault that have struck. */
  readonly struck = new Set<string>();
  /** The volumes that DeleteVolume deleted, and those of them with no complete snapshot after their last write. */
  readonly deleted = new Set<string>();
  readonly deletedWithLoss: string[] = [];
  /** The volumes that were attached at some time during the latest command. */
  readonly used = new Set<string>();

  private interrupted = false;
  private flickered = false;
  private runs = 0;
  /** Orders writes and snapshots. */
  private tick = 0;
  private readonly lastWrite = new Map<string, number>();
  private readonly snapshotStart = new Map<string, number>();
  private timers: { at: number; act: () => unknown }[] = [];

  constructor(
    private readonly aws: PagingServer,
    private readonly seed: number,
    /** By kind, in place of the usual ones. */
    private readonly chances: Record<string, number> = {},
  ) {
    aws.before("*", (call, count) => this.beforeCall(call, count));
    aws.after("CreateSnapshot", (_, count) => this.slowSnapshot(count));
    aws.after("DeleteVolume", ({ params }) => this.judgeDeletion(params.get("VolumeId")!));
    aws.after("*", ({ action }, count) => this.spoilReply(`reply to ${action} ${count}`));
  }

  /** From 0 to 1. It depends on the seed and the label alone, so calls that race each other still meet the same faults. */
  draw(label: string) {
    return createHash("sha256").update(`${this.seed} ${this.runs} ${label}`).digest().readUInt32BE() / 2 ** 32;
  }

  strikes(kind: string, chance: number, label = "") {
    const strikes = this.draw(`${kind} ${label}`) < (this.chances[kind] ?? chance);
    if (strikes) this.struck.add(kind);
    return strikes;
  }

  /** Runs a command. After an interrupt none of its calls reaches the account, and it has no result. */
  async run(...args: string[]) {
    [this.interrupted, this.flickered, this.aws.calls] = [false, false, []];
    this.runs++;
    this.used.clear();
    const ended = await ivol([...args, "--format", "json"]);
    expect(ended.stderr).not.toContain("a fault in ivol");
    return this.interrupted ? undefined : ended;
  }

  /** Lets all that is under way come to its end: snapshots complete, and volumes are detached. */
  settle() {
    for (const { act } of this.timers.splice(0)) act();
  }

  write({ id }: StoredVolume) {
    this.lastWrite.set(id, ++this.tick);
  }

  private later(seconds: number, act: () => unknown) {
    this.timers.push({ at: secondsWaited() + seconds, act });
  }

  private async beforeCall({ action, region, params }: Call, count: number) {
    const label = `${action} ${count}`;
    if ((this.interrupted ||= this.strikes("interrupt", 0.01, label))) throw new Refusal("Interrupted");
    const due = this.timers.filter(({ at }) => at <= secondsWaited());
    this.timers = this.timers.filter((timer) => !due.includes(timer));
    for (const { act } of due) act();

    const pick = <Item>(items: Item[]) => items[Math.floor(this.draw(`pick ${label}`) * items.length)];
    const free = pick(region.volumes.filter(({ attachment }) => !attachment));
    if (free && this.strikes("attach", 0.03, label)) {
      free.attachment = ELSEWHERE;
      this.later(ATTACHED_SECONDS, () => (this.write(free), delete free.attachment));
    }
    for (const { id, attachment } of region.volumes) if (attachment) this.used.add(id);

    if (action === "DescribeVolumes") {
      for (const volume of region.volumes.filter(({ attachment }) => !attachment || attachment === ELSEWHERE))
        delete volume.lag;
      // Only a listing by id or instance lacks it: no command can know of a volume that it has never been shown.
      if (
        free &&
        params.has("Filter.1.Name") &&
        !this.flickered &&
        (this.flickered = this.strikes("volume left out", 0.05, label))
      )
        free.lag = "unlisted";
    }
    if (this.strikes("late reply", 0.05, label)) await new Promise((resolve) => setTimeout(resolve, 5));
    if (this.strikes("throttling", 0.08, label)) throw new Refusal("RequestLimitExceeded", "Slow down.", 503);
    this.spoilReply(`request ${label}`);
  }

  private spoilReply(label: string) {
    const scale = label.startsWith("reply to CreateSnapshot") ? 8 : 1;
    if (this.strikes("lost reply", 0.02 * scale, label)) throw new BadReply();
    if (this.strikes("empty reply", 0.005 * scale, label)) throw new BadReply("");
    if (this.strikes("proxy's page", 0.005 * scale, label)) throw new BadReply(PROXY_PAGE);
  }

  private slowSnapshot(count: number) {
    const snapshot = this.aws.region().snapshots.at(-1)!;
    this.snapshotStart.set(snapshot.id, ++this.tick);
    snapshot.state = "pending";
    snapshot.unlisted = this.strikes("late snapshot", 0.3, `${count}`);
    this.later(5, () => (snapshot.unlisted = false));
    const end = this.strikes("failed snapshot", 0.1, `${count}`) ? "error" : "completed";
    this.later(90 * this.draw(`seconds ${count}`), () => (snapshot.state = end));
  }

  private judgeDeletion(id: string) {
    this.deleted.add(id);
    const current = this.aws
      .region()
      .snapshots.filter(
        (each) =>
          each.volumeId === id &&
          each.state === "completed" &&
          this.snapshotStart.get(each.id)! > (this.lastWrite.get(id) ?? 0),
      );
    if (current.length === 0) this.deletedWithLoss.push(id);
  }
}
