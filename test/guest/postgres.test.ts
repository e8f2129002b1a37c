// Real PostgreSQL on one slot of the example, from the example's own user data, while a client commits numbered rows.
// The emulator's snapshots hold no bytes, so the test copies the disks' files at one instant when a backup is taken.
import { DescribeVolumesCommand } from "@aws-sdk/client-ec2";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { parse, parseDocument, stringify } from "yaml";
import { spawnIvol } from "../testbed/cli";
import { ROOT, scratch } from "../testbed/files";
import { createGuest, describeGuest, type Disk, type Guest, HOST_FROM_GUEST, newDisk } from "../testbed/guest";
import { eventually } from "../testbed/servers";
import { type DeployedSlot, deploySlot } from "./deployed-slot";
import { MINUTES } from "./host";

jest.setTimeout(10 * MINUTES);

const EXAMPLE = parse(readFileSync(join(ROOT, "stacks/postgres/db.yaml"), "utf8"));
const AWKWARD = `a "b" 'c' $HOME \`id\` \\ %n #\nsecond line`;
const SLOT_A = { ...EXAMPLE.spec.slots[0], env: { ...EXAMPLE.spec.slots[0].env, AWKWARD } };
const BIN = "/usr/lib/postgresql/15/bin";
const AS_POSTGRES = `setpriv --reuid postgres --regid postgres --clear-groups ${BIN}`;
const POSTMASTER = "head -1 /srv/data/15/postmaster.pid";
const NEXT_ROW = "insert into rows select coalesce(max(n), 0) + 1, repeat('x', 500) from rows returning n;";

/** A service that the image enables. As an instance of `postgres`, it too must wait for the mounts. It says what it finds. */
const earlyService = (port: number) => ({
  "/etc/systemd/system/multi-user.target.d/early.conf": "[Unit]\nWants=postgres@early.service\n",
  "/etc/systemd/system/postgres@.service": `[Service]
    Type=oneshot
    RemainAfterExit=yes
    ExecStart=bash -c 'echo start $(findmnt -no FSTYPE /srv/data) >/dev/tcp/${HOST_FROM_GUEST}/${port}'
    ExecStop=bash -c 'sleep 3; echo stop $(findmnt -no FSTYPE /srv/data) >/dev/tcp/${HOST_FROM_GUEST}/${port}'`,
});

describeGuest("PostgreSQL on a slot", () => {
  let [slot, guest]: [DeployedSlot, Guest] = [] as never;
  const disks = new Map<string, Disk>();
  const fileOfSnapshot = new Map<string, string>();
  /** The disks of the running guest. */
  let plugged: Disk[] = [];
  let isWithheld = true;

  // The client sends each row's number here once its commit has returned, so the record survives the guest.
  let acknowledged = 0;
  const early: string[] = [];
  const recorder = createServer((socket) => {
    createInterface({ input: socket })
      .on("line", (line) =>
        /^\d+$/.test(line) ? (acknowledged = Math.max(acknowledged, Number(line))) : early.push(line),
      )
      .on("error", () => undefined);
  });
  const recorderPort = () => (recorder.address() as AddressInfo).port;

  const copy = (from: string, to: string) => execFileSync("cp", ["--sparse=always", from, to]);
  const sql = (statement: string) => guest.sh(`cd /; ${AS_POSTGRES}/psql -qAt`, { stdin: statement });
  const lastTag = (key: string) => slot.reported(key).at(-1);

  async function untilTagged(key: string, pattern: RegExp) {
    await eventually(`${key} to match ${pattern}`, () => pattern.test(lastTag(key) ?? ""), 150).catch(async (error) => {
      const { stdout } = await guest.exec(
        "ivol-guest status; journalctl -n 60 -o cat -u 'ivol*' -u postgres -u cloud-final",
      );
      throw new Error(`It is "${lastTag(key)}".\n${stdout}`, { cause: error });
    });
  }

  async function ivol(...args: string[]) {
    const result = await spawnIvol(args, { cwd: slot.terraform.folder, env: slot.emulator.env });
    expect(result).toMatchObject({ code: 0 });
    return result;
  }

  async function plugAttached({ Action, VolumeId }: Record<string, string>) {
    if (Action !== "AttachVolume") return;
    if (!disks.has(VolumeId)) {
      const { Volumes } = await slot.emulator.ec2.send(new DescribeVolumesCommand({ VolumeIds: [VolumeId] }));
      disks.set(VolumeId, newDisk(256, { volumeId: VolumeId }));
      const source = fileOfSnapshot.get(Volumes![0].SnapshotId!);
      if (source) copy(source, disks.get(VolumeId)!.file);
    }
    plugged.push(disks.get(VolumeId)!);
    if (!isWithheld) await guest.plug(disks.get(VolumeId)!, { wait: false });
  }

  /** Boots the slot's present instance from a new root disk. */
  async function launch(settings = {}, files = {}) {
    const instance = await slot.instance({ IVOL_USAGE_SECONDS: 5, ...settings });
    [plugged, slot.gateway.calls.length] = [[], 0];
    const ports = [...instance.ports, recorderPort()];
    guest = await createGuest({ ...instance, imageName: "postgres", ports, files: { ...instance.files, ...files } });
    await guest.boot();
  }

  async function untilCommitted(rows: number) {
    const enough = acknowledged + rows;
    await eventually(`${rows} more commits`, () => acknowledged >= enough, 120);
  }

  async function startClient() {
    const client = `yes "${NEXT_ROW}" | ${AS_POSTGRES}/psql -qAt >/dev/tcp/${HOST_FROM_GUEST}/${recorderPort()}`;
    await guest.write("/root/client", `#!/bin/bash\n${client}`);
    await guest.sh("systemd-run -q /root/client");
    await untilCommitted(100);
  }

  /** The number of rows, once the instance is ready, pg_amcheck has passed, and no number is missing. */
  async function soundRows() {
    await untilTagged("ivol:status", /^ready$/);
    await guest.sh(`cd /; ${AS_POSTGRES}/pg_amcheck --install-missing --heapallindexed --parent-check -d postgres`);
    const [count, highest] = (await sql("select count(*), max(n) from rows")).split("|").map(Number);
    expect(count).toBe(highest);
    return count;
  }

  async function backUp() {
    const { json } = await ivol("backup", "--cluster", "prod", "--group", "db", "--yes", "--format", "json");
    return () => {
      for (const { id, volumeId } of json.snapshots) {
        fileOfSnapshot.set(id, join(scratch(), id));
        copy(disks.get(volumeId)!.file, fileOfSnapshot.get(id)!);
      }
    };
  }

  const restore = (...flags: string[]) => ivol("restore", "db.yaml", "--group", "db", "--slot", "a", ...flags, "--yes");

  async function apply() {
    await ivol("synth", "db.yaml", "--out", ".");
    await slot.terraform.apply();
  }

  function setPaused(paused: boolean) {
    const document = parseDocument(readFileSync(join(slot.terraform.folder, "db.yaml"), "utf8"));
    document.setIn(["spec", "slots", 0, "paused"], paused);
    slot.terraform.write("db.yaml", String(document));
  }

  beforeAll(async () => {
    await once(recorder.listen(0, "127.0.0.1"), "listening");
    slot = await deploySlot({ ...EXAMPLE.spec, slots: [SLOT_A] }, { running: () => guest, mibOf: () => 0 });
    slot.gateway.hooks.after = plugAttached;
    const spec = { ...EXAMPLE.spec, slots: [{ ...SLOT_A, subnet: slot.emulator.subnets[0] }] };
    const metadata = { name: "db", labels: { "ivol.dev/cluster": "prod" } };
    slot.terraform.write("db.yaml", stringify({ ...EXAMPLE, metadata, spec }));
    rmSync(join(slot.terraform.folder, "main.tf.json"));
  });
  afterAll(async () => {
    await Promise.all([guest, slot].map((part) => part?.stop()));
    recorder.close();
  });

  describe("at its first boot", () => {
    test("does not start while its disks are withheld, and writes nothing to the root", async () => {
      await launch({ IVOL_DISK_SECONDS: 0 }, earlyService(recorderPort()));
      await untilTagged("ivol:status", /^failed: \/dev\/xvdd: .* has not appeared as a disk/);
      const facts = await guest.sh(`
        systemctl start postgres; systemctl is-enabled postgres; systemctl is-active postgres || :
        mount --bind / /mnt; find /mnt/srv/* /mnt/var/lib/postgresql -mindepth 1 2>/dev/null || :
        umount /mnt`);
      expect([facts, early]).toEqual(["enabled\ninactive", []]);
    });

    test("starts by itself when they arrive, on mounts with their owner and mode", async () => {
      isWithheld = false;
      for (const disk of plugged) await guest.plug(disk, { wait: false });
      await untilTagged("ivol:status", /^ready$/);
      expect(await guest.sh("stat -c '%U:%G %a' /srv/data /srv/wal; realpath /srv/data/15/pg_wal")).toBe(
        "postgres:postgres 750\npostgres:postgres 750\n/srv/wal/15",
      );
      await sql("create table rows (n int primary key, filling text)");
    });

    test("knows who it is, and a shell and systemd read the same text", async () => {
      const print = "printenv IVOL_CLUSTER IVOL_GROUP IVOL_SLOT IVOL_ADDRESS AWKWARD";
      const expected = `prod\ndb\na\n10.0.2.15\n${AWKWARD}`;
      expect(await guest.sh(`set -a; . /etc/ivol/instance.env; ${print}`)).toBe(expected);
      await guest.sh(`systemd-run -q --wait -p EnvironmentFile=/etc/ivol/instance.env sh -c '${print} >/run/printed'`);
      expect(await guest.sh("cat /run/printed")).toBe(expected);
      expect(await sql("show cluster_name")).toBe("shard1");
    });

    test("reports a filling disk and a read-only one, and calls AWS for nothing less", async () => {
      await untilTagged("ivol:usage", /^(xvd[de]=\d{1,2} ?){2}$/);
      await guest.sh("fallocate -l $(($(df -B1 --output=avail /srv/data | tail -1) - 2 ** 22)) /srv/data/filler");
      await untilTagged("ivol:usage", /^xvdd=9\d xvde=\d+$/);
      expect(await slot.status()).toMatchObject({ code: 1 });
      await guest.sh("rm /srv/data/filler");
      await untilTagged("ivol:usage", /xvdd=[1-4]\d\b/);
      expect(await slot.status()).toMatchObject({ code: 0, state: "ready" });

      const calls = slot.gateway.calls.length;
      await guest.sh("echo little >/srv/data/note; sleep 15");
      expect(slot.gateway.calls).toHaveLength(calls);

      await guest.sh("systemctl stop postgres; mount -o remount,ro /srv/wal");
      await untilTagged("ivol:usage", /^xvde=\d+,ro xvdd=\d+$/);
      await guest.sh("mount -o remount,rw /srv/wal");
      await untilTagged("ivol:usage", /^[^,]+$/);
    });

    test("is not skipped if it starts while its volumes are being prepared again", async () => {
      const state = await guest.sh(`
        ivol-guest prepare >/dev/null &
        while [[ -e /run/ivol/prepare/ended ]] && kill -0 $!; do sleep 0.1; done
        systemctl start postgres; systemctl is-active postgres || :
        wait $!`);
      expect(state).toBe("active");
    });

    test("calls AWS once for each exit code of a check whose output has the time in it", async () => {
      await untilTagged("ivol:status", /^ready$/);
      const exitWith = (code: number) => `echo ${code} >/root/next; mv /root/next /root/code`;
      await guest.write("/root/noisy", "#!/bin/sh\ndate +%s.%N; exit $(cat /root/code)");
      await guest.sh(`${exitWith(3)}; mount --bind /root/noisy ${BIN}/pg_isready`);
      await untilTagged("ivol:status", /^failed: readyCheck: exit 3 [\d.]+$/);
      const reported = slot.reported();
      await guest.sh(`sleep 15; ${exitWith(4)}`);
      await untilTagged("ivol:status", /^failed: readyCheck: exit 4 [\d.]+$/);
      expect(slot.reported().slice(0, -1)).toEqual(reported);
      await guest.sh(`umount -l ${BIN}/pg_isready`);
    });

    test("does not wait for the healer's run, which can be slow over some other volume", async () => {
      const state = await guest.sh(`
        flock /run/ivol/prepare/.lock timeout 100 systemctl restart postgres
        systemctl is-active postgres`);
      expect(state).toBe("active");
    });

    test("fails while its check fails, with the reason that holds now", async () => {
      // At SIGTERM, PostgreSQL refuses new sessions and waits for the open one to end.
      await guest.write("/root/session", `#!/bin/sh\n${AS_POSTGRES}/psql -c "\\! kill $(${POSTMASTER}); sleep 999"`);
      await guest.sh("systemd-run -q --unit session /root/session");
      await untilTagged("ivol:status", /^failed: readyCheck: exit 1 .* rejecting connections$/);
      await guest.sh("systemctl stop session postgres");
      await untilTagged("ivol:status", /^failed: readyCheck: exit 2 .* no response$/);
      expect(await slot.status()).toMatchObject({ code: 1, reason: expect.stringContaining("no response") });
    });

    test("does not start on the files of another uid", async () => {
      const setUid = (uid: number) => `sed -i 's/^postgres:x:[0-9]*/postgres:x:${uid}/' /etc/passwd`;
      await guest.sh(`${setUid(501)}; systemctl start postgres`);
      await untilTagged("ivol:status", /^failed: \/srv\/data: its files belong to uid 500, but postgres is 501/);
      expect(await guest.sh("find /srv/data /srv/wal -uid 501; systemctl is-active postgres || :")).toBe("inactive");
      await guest.sh(setUid(500));
      await untilTagged("ivol:status", /^ready$/);
      expect(await slot.status()).toMatchObject({ code: 0, state: "ready" });
    });
  });

  describe("keeps every acknowledged row", () => {
    test("through a power cut", async () => {
      await startClient();
      await guest.sh("sync -f /");
      await untilCommitted(50);
      await guest.stop();
      slot.gateway.calls.length = 0;
      await guest.boot({ disks: plugged.toReversed(), cloudInit: false });
      expect(await soundRows()).toBeGreaterThanOrEqual(acknowledged);
    });

    test("through a replacement of its instance, at whose shutdown a service stops while its mount is there", async () => {
      await startClient();
      await guest.powerOff();
      expect(early).toEqual(["start ext4", "start ext4", "stop ext4"]);
      await slot.replaceInstance();
      await launch();
      expect(await soundRows()).toBeGreaterThanOrEqual(acknowledged);
    });

    test("through a move to another zone", async () => {
      await startClient();
      await guest.powerOff();
      setPaused(true);
      await apply();
      (await backUp())();
      await restore("--subnet", slot.emulator.subnets[1]);
      setPaused(false);
      await apply();
      await launch();
      expect(await soundRows()).toBeGreaterThanOrEqual(acknowledged);
      const { Volumes } = await slot.emulator.ec2.send(
        new DescribeVolumesCommand({ VolumeIds: plugged.map(({ volumeId }) => volumeId) }),
      );
      expect(Volumes!.map(({ AvailabilityZone }) => AvailabilityZone)).toEqual(["us-east-1b", "us-east-1b"]);
    });
  });

  describe("that is backed up under load", () => {
    test("has, after a restore, a gapless prefix of its rows that reaches the backup's start", async () => {
      await startClient();
      const atStart = acknowledged;
      await guest.whileFrozen(await backUp());
      await untilCommitted(200);
      await guest.stop();
      await restore();
      await apply();
      await launch();
      const rows = await soundRows();
      expect(rows).toBeGreaterThanOrEqual(atStart);
      expect(rows).toBeLessThan(acknowledged);
      expect(await guest.sh("grep RESTORE_POINT /etc/ivol/instance.env")).toMatch(/="\d{4}-.*Z"$/);
    });

    test("has all its rows again after restore --undo", async () => {
      await guest.stop();
      await restore("--undo");
      await apply();
      await launch();
      expect(await soundRows()).toBeGreaterThanOrEqual(acknowledged);
      expect(slot.emulator.iam.refusals()).toEqual([]);
    });
  });
});
