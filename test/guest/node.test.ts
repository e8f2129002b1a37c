// A node's life from the construct's user data: its first boot, joining the cluster, and a reboot.
import { randomBytes } from "node:crypto";
import { DescribeAutoScalingGroupsCommand } from "@aws-sdk/client-auto-scaling";
import {
  DescribeTagsCommand,
  DescribeVolumesCommand,
  ModifyInstanceAttributeCommand,
  type Volume,
} from "@aws-sdk/client-ec2";
import { taggingContext } from "../../src/bootstrap/tagging";
import { type Emulator, startEmulator } from "../testbed/emulator";
import {
  createGuest,
  describeGuest,
  type Disk,
  type Guest,
  hashDisk,
  type Metadata,
  MiB,
  newDisk,
  startMetadata,
} from "../testbed/guest";
import type { Kubernetes } from "../testbed/kubernetes";
import { eventually } from "../testbed/servers";
import { synthesize, userDataOf } from "../testbed/synth";
import { workspace } from "../testbed/terraform";
import { claimBlockVolume, persistentVolumes, schedulePod, startCluster } from "./cluster";
import { DENIED, type Gateway, startGateway } from "./ec2-gateway";
import { environment, ivolGuest, load, MINUTES, statesIn, volumeUuid } from "./host";
import { localBackings, offeredAs, PARTITION_UUID } from "./pairs";

jest.setTimeout(10 * MINUTES);

const CLAIMING = {
  launch: "LaunchConfiguration",
  rootVolumeDeleteOnTermination: false,
  iam: { tagUntaggedVolumes: true },
} as const;
const tagsOf = (group: string, device: string, retain: boolean) =>
  `ivol:cluster=prod ivol:device=${device} ivol:group=${group} ivol:retain=${retain} kubernetes.io/cluster/prod=owned`;
const offered = (name: string) => offeredAs(name, name === "disk-files" ? "fast" : "ivol");

/** Stands in for the kubelet, which must find its folder mounted. */
const KUBELET = `[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=sh -c 'findmnt -no UUID /var/lib/containerd >/run/kubelet-saw'
[Install]
WantedBy=multi-user.target
`;

describeGuest("a node", () => {
  let [emulator, cluster, gateway, metadata, guest]: [Emulator, Kubernetes, Gateway, Metadata, Guest] = [] as never;
  let ebs: Record<string, Disk>;
  let [partitioned, physical]: Disk[] = [];
  let paths: Record<string, string>;

  const registered = async () =>
    Object.fromEntries((await persistentVolumes(cluster)).map((volume) => [volume.metadata.labels.name, volume]));
  const untilRegistered = () =>
    guest.sh("until [[ $(systemctl is-active ivol-register) == inactive ]]; do sleep 2; done");
  async function instanceOf(group: string) {
    const command = new DescribeAutoScalingGroupsCommand({ AutoScalingGroupNames: [`${group}.prod`] });
    return (await emulator.autoScaling.send(command)).AutoScalingGroups![0].Instances![0].InstanceId!;
  }
  async function describeVolumes(): Promise<Record<string, Volume>> {
    const Filters = [{ Name: "attachment.instance-id", Values: [metadata.instance.instanceId] }];
    const { Volumes } = await emulator.ec2.send(new DescribeVolumesCommand({ Filters }));
    return Object.fromEntries(Volumes!.map((volume) => [volume.Attachments![0].Device, volume]));
  }
  async function isReady() {
    const Filters = [{ Name: "resource-id", Values: [metadata.instance.instanceId] }];
    const { Tags } = await emulator.ec2.send(new DescribeTagsCommand({ Filters }));
    return Tags!.some(({ Key, Value }) => Key === "ivol:status" && Value === "ready");
  }
  async function tags() {
    await guest.sh("while systemctl -q is-active ivol-tag; do sleep 1; done");
    return Object.values(await describeVolumes())
      .map(({ Tags = [] }) =>
        Tags.filter(({ Key }) => Key !== "Name")
          .map(({ Key, Value }) => `${Key}=${Value}`)
          .sort()
          .join(" "),
      )
      .sort();
  }

  beforeAll(async () => {
    [emulator, cluster] = await Promise.all([startEmulator(), startCluster({ tokenNodes: ["node-1"] })]);
    const volumes = [
      { device: "/dev/xvdd", size: 1, deleteOnTermination: false, persistentVolume: offered("disk-block") },
      { device: "/dev/sde", size: 1, deleteOnTermination: true, persistentVolume: offered("disk-files") },
      { device: "/dev/xvdf", size: 1 },
    ];
    const backings = localBackings();
    const size = { subnets: [emulator.subnets[0]], minSize: 1, maxSize: 1 };
    const db = {
      ...size,
      volumes,
      volumeMounts: [{ device: "/dev/xvdf", path: "/var/lib/containerd", mountOptions: ["noatime"] }],
      storageClasses: [{ name: "fast", fsType: "xfs", mkfsOptions: ["-L", "mine"], mountOptions: ["noatime"] }],
      localVolumes: backings.volumes,
      additionalUserData: [
        backings.userData,
        {
          name: "after.sh",
          type: "text/x-shellscript",
          content: "#!/bin/sh\nfindmnt -no UUID /var/lib/containerd >/srv/saw",
        },
      ],
    };
    const terraform = workspace(emulator.env);
    terraform.write("main.tf.json", JSON.stringify(synthesize({ db, old: { ...size, ...CLAIMING } })));
    await terraform.apply();
    const instanceId = await instanceOf("db");
    [gateway, metadata] = await Promise.all([startGateway(emulator.endpoint), startMetadata({ instanceId })]);
    const attached = await describeVolumes();
    const disk = (device: string, mib: number, content?: Buffer) =>
      newDisk(mib, { volumeId: attached[device].VolumeId, content });
    ebs = {
      block: disk("/dev/xvdd", 32, randomBytes(32 * MiB)),
      files: disk("/dev/sde", 300),
      mount: disk("/dev/xvdf", 32),
    };
    [partitioned, physical] = await backings.newDisks();

    guest = await createGuest({
      userData: userDataOf(db),
      instanceId,
      rootVolumeId: attached["/dev/sda1"].VolumeId,
      ports: [metadata.port, gateway.port, cluster.port],
      files: {
        "/etc/ivol/env": environment({
          IVOL_METADATA_ENDPOINT: metadata.guestUrl,
          IVOL_EC2_ENDPOINT: gateway.guestUrl,
        }),
        "/etc/systemd/system/kubelet.service": KUBELET,
      },
    });
    await guest.boot({ disks: [...Object.values(ebs), partitioned, physical] });

    const local = (name: string) => volumeUuid(`${guest.machineId}/${name}`);
    const lvmId = await guest.sh("lvs --noheadings -o vg_uuid,lv_uuid data/logical-block | tr -d ' -' || :");
    paths = {
      "disk-block": `/dev/disk/by-partuuid/${volumeUuid(ebs.block.volumeId)}`,
      "disk-files": `/dev/disk/by-uuid/${volumeUuid(ebs.files.volumeId)}`,
      "partition-block": `/dev/disk/by-partuuid/${PARTITION_UUID}`,
      "partition-files": `/dev/disk/by-uuid/${local("partition-files")}`,
      "logical-block": `/dev/disk/by-id/dm-uuid-LVM-${lvmId}`,
      "logical-files": `/dev/disk/by-uuid/${local("logical-files")}`,
      "sparse-block": `/dev/disk/by-partuuid/${local("sparse-block")}`,
      "sparse-files": `/dev/disk/by-uuid/${local("sparse-files")}`,
    };
  });
  afterAll(() => Promise.all([guest, gateway, metadata, cluster, emulator].map((part) => part?.stop())));

  test("has its disks ready for the user's own script, and ends its boot before it joins", async () => {
    const { code, output } = await ivolGuest(guest, "status");
    expect({ code, output }).toMatchObject({ code: 0 });
    expect(await guest.booted()).toBe("running");
    expect(await guest.sh("cat /srv/saw")).toBe(volumeUuid(ebs.mount.volumeId));
    expect(await guest.sh("findmnt -no OPTIONS /var/lib/containerd")).toContain("noatime");
    expect(await guest.sh(`blkid -po value -s LABEL ${paths["disk-files"]}`)).toBe("mine");
    expect(await guest.sh("ls /var/lib/ivol/manifests | wc -l")).toBe("8");
  });

  test("reports that it is ready", () => eventually("the state", isReady));

  test("tags the root and each volume with its device and retention", async () => {
    expect(await tags()).toEqual([
      tagsOf("db", "/dev/sda1", false),
      tagsOf("db", "/dev/sde", false),
      tagsOf("db", "/dev/xvdd", true),
      tagsOf("db", "/dev/xvdf", false),
    ]);
  });

  test("registers all eight pairs of backing and mode once it has joined, though the API server was away", async () => {
    const certificate = await cluster.nodeCertificate("node-1");
    await guest.write("/var/lib/kubelet/kubeconfig", cluster.kubeconfigFor(certificate, "https://127.0.0.1:9"));
    const status = await guest.sh('while lines=$(ivol-guest status); do sleep 2; done; echo "$lines"');
    expect(statesIn(status).cluster).toMatch(/^failed: .*127.0.0.1:9/);
    await cluster.addNode("another");
    await cluster.addNode("node-1");
    await guest.write("/var/lib/kubelet/kubeconfig", cluster.kubeconfigFor(certificate, cluster.guestUrl));
    await untilRegistered();

    const volumes = await registered();
    expect(Object.keys(volumes).sort()).toEqual(Object.keys(paths).sort());
    const sizes = (await guest.sh(`blockdev --getsize64 ${Object.values(paths).join(" ")}`)).split("\n");
    for (const [index, [name, path]] of Object.entries(paths).entries()) {
      expect(volumes[name].spec).toMatchObject({
        local: { path },
        capacity: { storage: `${Number(sizes[index]) / MiB}Mi` },
        volumeMode: offered(name).mode,
        storageClassName: offered(name).storageClassName,
        persistentVolumeReclaimPolicy: "Retain",
      });
    }
    expect(volumes["disk-files"]).toMatchObject({
      metadata: { labels: { "ivol.dev/volume-id": ebs.files.volumeId, "ivol.dev/account": "123456789012" } },
      spec: { local: { fsType: "xfs" }, mountOptions: ["noatime"] },
    });
  });

  test("gets the pod whose claim binds to one of them", async () => {
    await claimBlockVolume(cluster, "data", { name: "disk-block" });
    expect(await schedulePod(cluster, "db", "data")).toBe("node-1");
    await eventually("the claim to bind", async () => (await registered())["disk-block"].status.phase === "Bound");
  });

  describe("after a reboot with the disks in another order, and a token from an exec plugin", () => {
    const unmounted = () => Promise.all([ebs.block, ebs.files, partitioned, physical].map(hashDisk));
    const sparseFiles = "cksum /var/lib/ivol/*.img";
    const versions = async () => (await persistentVolumes(cluster)).map(({ metadata }) => metadata.resourceVersion);
    const eachPath = (block: (name: string) => string, files: (name: string) => string) =>
      Object.entries(paths)
        .map(([name, path]) =>
          name.endsWith("block") ? `${block(name)}${path}` : `mount ${path} /mnt; ${files(name)}; umount /mnt`,
        )
        .join("\n");
    let before: { disks: string[]; sparse: string; versions: string[] };

    beforeAll(async () => {
      const write = eachPath(
        (name) => `printf 'bluestore block device\\n${name}\\n' >`,
        (name) => `echo ${name} >/mnt/data`,
      );
      const sparse = await guest.sh(`${write}\nsystemctl -q enable kubelet; sync; ${sparseFiles}`);
      await guest.powerOff();
      before = { disks: await unmounted(), sparse, versions: await versions() };

      // As `ivol protect` would have done.
      const BlockDeviceMappings = [{ DeviceName: "/dev/sde", Ebs: { DeleteOnTermination: false } }];
      await emulator.ec2.send(
        new ModifyInstanceAttributeCommand({ InstanceId: guest.instanceId, BlockDeviceMappings }),
      );
      await cluster.must("DELETE", "/api/v1/nodes/node-1");
      await cluster.addNode("node-1");
      const exec = {
        command: "aws",
        args: ["eks", "get-token", "--cluster-name", "prod"],
        env: [{ name: "STS", value: "regional" }],
      };
      const credential = JSON.stringify({ kind: "ExecCredential", status: cluster.nodeToken("node-1") }, null, 4);
      await guest.boot({
        disks: [physical, ebs.mount, partitioned, guest.root, ebs.files, ebs.block],
        cloudInit: false,
        files: {
          "/var/lib/kubelet/kubeconfig": cluster.kubeconfigFor({ exec }, cluster.guestUrl),
          "/usr/local/bin/aws": `#!/bin/sh\n[ "$STS $*" = "regional eks get-token --cluster-name prod" ] && echo '${credential}'`,
        },
      });
      await untilRegistered();
    });

    test("it has written to no prepared disk, and changed no PersistentVolume", async () => {
      const { code, output } = await ivolGuest(guest, "status");
      expect({ code, output }).toMatchObject({ code: 0 });
      const sparse = await guest.sh(`sync; ${sparseFiles}`);
      expect({ disks: await unmounted(), sparse, versions: await versions() }).toEqual(before);
    });

    test("each path leads to the data that was written through it", async () => {
      const read = eachPath(
        () => "sed -n '2{p;q}' ",
        () => "cat /mnt/data",
      );
      expect((await guest.sh(read)).split("\n")).toEqual(Object.keys(paths));
    });

    test("the mount is there before the kubelet starts", async () => {
      expect(await guest.sh("cat /run/kubelet-saw")).toBe(volumeUuid(ebs.mount.volumeId));
    });

    test("a Node that was made anew has the labels again", async () => {
      const { labels } = (await cluster.get("/api/v1/nodes/node-1")).metadata;
      expect(Object.keys(labels).filter((key) => key.startsWith("volume.ivol.dev/"))).toHaveLength(8);
    });

    test("a volume that was protected meanwhile is tagged as retained, and a failure to tag is a warning", async () => {
      expect(await tags()).toContain(tagsOf("db", "/dev/sde", true));
      gateway.hooks.refuse = ({ Action, ...call }) =>
        Action === "CreateTags" && call["Tag.1.Value"] === "/dev/sde" ? DENIED : undefined;
      const { code, states } = await ivolGuest(guest, "tag", "export IVOL_DISK_SECONDS=0");
      expect([code, states]).toEqual([
        0,
        { "tags-e": expect.stringMatching(/^warning: CreateTags: UnauthorizedOperation/) },
      ]);
    });

    test("with the opt-in of a launch configuration, volumes with no owner get the group's tags", async () => {
      gateway.hooks.refuse = () => undefined;
      metadata.instance.instanceId = await instanceOf("old");
      expect(await tags()).toEqual([""]);
      await load(guest, CLAIMING, taggingContext({ name: "old", cluster: "prod", spec: CLAIMING }));
      expect(await ivolGuest(guest, "tag")).toMatchObject({ code: 0, states: {} });
      expect(await tags()).toEqual([tagsOf("old", "/dev/sda1", true)]);
      await guest.sh("systemctl restart ivol-report");
      await eventually("the state of an instance that has no tags from a template", isReady);
    });

    test("IAM has refused no call of either role, and each has used all its rights", async () => {
      expect(emulator.iam.refusals()).toEqual([]);
      expect(Object.values(await emulator.iam.unusedGrants())).toEqual([[], []]);
    });
  });
});
