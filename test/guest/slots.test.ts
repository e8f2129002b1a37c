// A slot's instance is replaced. Terraform, the emulator, the control plane and two guests run together.
import { truncateSync } from "node:fs";
import { AttachVolumeCommand, DetachVolumeCommand, RunInstancesCommand } from "@aws-sdk/client-ec2";
import { type Emulator, IMAGE } from "../testbed/emulator";
import { createGuest, describeGuest, type Disk, type Guest, MiB, newDisk, pathInGuest } from "../testbed/guest";
import type { Kubernetes } from "../testbed/kubernetes";
import { claimBlockVolume, persistentVolumes, schedulePod, startCluster } from "./cluster";
import { type DeployedSlot, deploySlot } from "./deployed-slot";
import { type Gateway, THROTTLED } from "./ec2-gateway";
import { ivolGuest, load, MINUTES, volumeUuid } from "./host";

jest.setTimeout(10 * MINUTES);

const NEVER = "[Unit]\nConditionPathExists=/never\n";

describeGuest("a slot", () => {
  let [slot, emulator, gateway, cluster, guest]: [DeployedSlot, Emulator, Gateway, Kubernetes, Guest] = [] as never;
  let attached: Record<string, Disk>;
  let path: string;

  /** Boots the slot's instance, as kubeadm would have joined it. */
  async function launch(node: string, settings = {}, files = {}) {
    const instance = await slot.instance(settings);
    const { cert, key } = await cluster.nodeCertificate(node);
    const pem = "/var/lib/kubelet/pki/kubelet-client-current.pem";
    await cluster.addNode(node);
    guest = await createGuest({
      ...instance,
      ports: [...instance.ports, cluster.port],
      files: {
        ...instance.files,
        "/etc/kubernetes/kubelet.conf": cluster.kubeconfigFor(
          { "client-certificate": pem, "client-key": pem },
          cluster.guestUrl,
        ),
        [pem]: cert + key,
        ...files,
      },
    });
    await guest.boot();
  }

  const untilRegistered = () => guest.sh("until ivol-guest status | grep xvdd:.registered; do sleep 2; done");

  beforeAll(async () => {
    cluster = await startCluster();
    const db = {
      volumes: [
        { device: "/dev/xvdd", size: 1, persistent: true, persistentVolume: { mode: "Block" as const } },
        { device: "/dev/xvde", size: 1, persistent: true },
      ],
      volumeMounts: [{ device: "/dev/xvde", path: "/data" }],
    };
    slot = await deploySlot(db, { running: () => guest, mibOf: () => 32 });
    ({ emulator, gateway, attached } = slot);
  });
  afterAll(() => Promise.all([guest, slot, cluster].map((part) => part?.stop())));

  test("has its volumes attached and prepared by its first instance, in spite of throttling", async () => {
    const throttled = new Set<string>();
    const callOf = ({ Action, VolumeId }: Record<string, string>) => `${Action} ${VolumeId}`;
    gateway.hooks.refuse = (call) =>
      throttled.has(callOf(call)) ? undefined : (throttled.add(callOf(call)), THROTTLED);
    await launch("old");
    gateway.hooks.refuse = () => undefined;
    await untilRegistered();
    expect([...throttled].filter((call) => call.startsWith("AttachVolume"))).toHaveLength(2);

    await claimBlockVolume(cluster, "data");
    expect(await schedulePod(cluster, "db-0", "data")).toBe("old");
    path = (await persistentVolumes(cluster))[0].spec.local.path;
    expect(path).toBe(`/dev/disk/by-partuuid/${volumeUuid(attached["/dev/xvdd"].volumeId)}`);
    await guest.sh(`echo rows >${path}; echo log >/data/file; sync`);
  });

  describe("whose instance is replaced, and whose volumes have grown", () => {
    let holder: string;
    let volume;

    beforeAll(async () => {
      await guest.stop();
      [volume] = await persistentVolumes(cluster);
      await slot.replaceInstance();
      await cluster.must("DELETE", "/api/v1/nodes/old");
      await cluster.addNode("bystander");
      for (const disk of Object.values(attached)) truncateSync(disk.file, 96 * MiB);

      // The emulator lets go of volumes at once, so another instance plays the one that is slow to die.
      const { Instances } = await emulator.ec2.send(
        new RunInstancesCommand({ ImageId: IMAGE, MinCount: 1, MaxCount: 1, SubnetId: emulator.subnets[0] }),
      );
      holder = Instances![0].InstanceId!;
      for (const [Device, { volumeId }] of Object.entries(attached)) {
        await emulator.ec2.send(new AttachVolumeCommand({ InstanceId: holder, VolumeId: volumeId, Device }));
      }
      gateway.calls.length = 0;
      // These tests restart the unit themselves, so the healer is kept out of their way.
      await launch("new", { IVOL_ATTACH_SECONDS: 0 }, { "/etc/systemd/system/ivol-heal.service.d/off.conf": NEVER });
    });

    test("fails with the reason while the old one holds them, and starts on nothing in their place", async () => {
      const { code, states, output } = await ivolGuest(guest, "status");
      expect(code).toBe(1);
      for (const device of ["/dev/xvdd", "/dev/xvde"])
        expect(states[device]).toMatch(new RegExp(`^failed: .* still attached to ${holder}`));
      expect(output).toMatch(/^ivol.service: failed\n/);
      expect((await guest.exec("touch /data/file")).stderr).toContain("Read-only file system");
      expect(gateway.calls.map(({ Action }) => Action).filter((action) => /tach/.test(action))).toEqual([]);
    });

    test("waits for them, and ends with the whole slot though it is killed between two attaches", async () => {
      const release = (device: string) =>
        emulator.ec2.send(
          new DetachVolumeCommand({ InstanceId: holder, VolumeId: attached[device].volumeId, Device: device }),
        );
      gateway.hooks.after = async (call) => {
        await slot.plugAttached(call);
        if (call.Device === "/dev/xvdd") await guest.sh("systemctl kill -s KILL ivol");
      };
      await release("/dev/xvdd");
      await guest.sh("sed -i /ATTACH/d /etc/ivol/env");
      expect((await guest.exec("systemctl restart ivol")).code).toBe(1);

      const restart = guest.exec("systemctl restart ivol");
      await guest.sh("until journalctl -u ivol -n 1 | grep -q 'xvde: waiting: .* still attached'; do sleep 1; done");
      expect(await ivolGuest(guest, "status")).toMatchObject({
        code: 1,
        output: expect.stringContaining("activating"),
      });
      await release("/dev/xvde");
      expect((await restart).code).toBe(0);
      expect(
        gateway.calls.filter(({ Action }) => /tach/.test(Action)).map(({ Action, Device }) => `${Action} ${Device}`),
      ).toEqual(["AttachVolume /dev/xvdd", "AttachVolume /dev/xvde"]);
    });

    test("has the same data at the same path, and the larger size", async () => {
      expect(await guest.sh(`head -n 1 ${path}; cat /data/file; blockdev --getsize64 ${path}`)).toBe(
        `rows\nlog\n${94 * MiB}`,
      );
      expect(parseInt(await guest.sh("df -BM --output=size /data | tail -n 1"))).toBeGreaterThan(80);
    });

    test("keeps its PersistentVolume, bound and larger, and the pod comes to the new node", async () => {
      await untilRegistered();
      expect(await persistentVolumes(cluster)).toMatchObject([
        {
          metadata: { uid: volume.metadata.uid },
          spec: { capacity: { storage: "94Mi" }, claimRef: { name: "data" } },
          status: { phase: "Bound" },
        },
      ]);
      expect(await schedulePod(cluster, "db-1", "data")).toBe("new");
    });

    test("finds a disk that has no serial by its Xen node and DescribeVolumes", async () => {
      // Declared as /dev/sdd, it appears as /dev/xvdd. A loop device stands in for the Xen disk.
      await guest.sh("truncate -s 16M /srv/xen; ln -s $(losetup -fP --show /srv/xen) /dev/xvdd");
      await load(guest, { volumes: [{ device: "/dev/sdd", size: 1, persistentVolume: {} }] });
      await guest.sh("rm /var/lib/ivol/*.path");
      const { states } = await ivolGuest(guest, "dry-run");
      expect(states["/dev/sdd"]).toContain(
        `/dev/disk/by-uuid/${volumeUuid(attached["/dev/xvdd"].volumeId)} (/dev/loop`,
      );
    });

    test("does not take the label of an adopted copy that another node has registered", async () => {
      const copy = newDisk(16);
      await guest.plug(copy);
      await guest.sh(`mkfs.ext4 -q ${pathInGuest(copy)}`);
      await load(guest, {
        localVolumes: [{ name: "copy", adopt: true, rawBlockDevice: { devicePath: pathInGuest(copy) } }],
      });
      expect(await ivolGuest(guest)).toMatchObject({ code: 0 });
      const theirs = JSON.parse(
        await guest.sh(`cat /var/lib/ivol/manifests/ivol-$(blkid -po value -s UUID ${pathInGuest(copy)}).json`),
      );
      theirs.metadata.labels["ivol.dev/volume"] = volumeUuid("another-host/copy");
      await cluster.apply(theirs);
      expect((await ivolGuest(guest, "register")).states.copy).toMatch(/^failed: .* belongs to another disk/);
      const { labels } = (await cluster.get("/api/v1/nodes/new")).metadata;
      expect(Object.keys(labels)).not.toContain(theirs.metadata.name.replace("ivol-", "volume.ivol.dev/"));
    });
  });

  test("has had no call refused by IAM, and has used all its role's rights but the one that EBS uses for it", async () => {
    expect(emulator.iam.refusals()).toEqual([]);
    // EC2 asks KMS for the grant with the caller's rights, when it attaches an encrypted volume.
    expect(Object.values(await emulator.iam.unusedGrants())).toEqual([["LetEbsUseTheKeys kms:CreateGrant"]]);
  });
});
