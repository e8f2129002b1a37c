import { edgeLists, randomList } from "./mount-option-lists";
import { seeded } from "./random";

const SOURCES = {
  local: { path: "/dev/xvdd" },
  awsElasticBlockStore: { volumeID: "vol-1" },
  iscsi: { targetPortal: "127.0.0.1", iqn: "iqn.2026-01.test:a", lun: 0 },
  fc: { wwids: ["1"] },
  flexVolume: { driver: "test/test" },
  csi: { driver: "ebs.csi.aws.com", volumeHandle: "vol-1" },
  otherCsi: { driver: "efs.csi.aws.com", volumeHandle: "fs-1" },
  hostPath: { path: "/data" },
  nfs: { server: "127.0.0.1", path: "/data" },
};

const ON_A_NODE = { required: { nodeSelectorTerms: [{ matchExpressions: [{ key: "a", operator: "Exists" }] }] } };

interface Choices {
  source?: string;
  fsType?: string;
  volumeMode?: string;
  mountOptions?: string[];
}

export const persistentVolume = ({ source = "local", fsType, volumeMode, mountOptions }: Choices, name = "data") => ({
  apiVersion: "v1",
  kind: "PersistentVolume",
  metadata: { name },
  spec: {
    capacity: { storage: "1Gi" },
    accessModes: ["ReadWriteOnce"],
    nodeAffinity: ON_A_NODE,
    [source === "otherCsi" ? "csi" : source]: { ...SOURCES[source], ...(!["hostPath", "nfs"].includes(source) && { fsType }) },
    volumeMode,
    mountOptions,
  },
});

/** What a group's manifest has no way to write. */
const ODD_LISTS = [
  ['context="system_u:object_r:container_file_t:s0:c1,c2"'],
  ['context="a', 'b"'],
  ['context="a,ro,b"', "rw"],
  ['context="a'],
  ['ro"'],
  ['x-a="b,c"'],
  ["ro", "x-a\nb", "rw"],
  ["commit=1", "x-a\nb", "commit=2"],
  ["noatime\n"],
  ["noatime, ro"],
  ["commit=٣"],
  ["", "ro"],
  ["%s"],
  ["constructor=1"],
];

export function generatedVolumes(seed = Number(process.env.IVOL_SEED ?? 1)) {
  const random = seeded(seed);
  const atEdges = ["ext4", "xfs"].flatMap((fsType) =>
    [...edgeLists(fsType), ...ODD_LISTS].map((mountOptions): Choices => ({ fsType, mountOptions })),
  );
  const volumes = new Map(atEdges.map((choices) => [JSON.stringify(choices), choices]));
  while (volumes.size < 2000) {
    const fsType = random.pick(["ext4", "ext4", "xfs", "xfs", "xfs", "btrfs", "", undefined]);
    const choices = {
      source: random.percent(40) ? "local" : random.pick(Object.keys(SOURCES)),
      fsType,
      volumeMode: random.percent(10) ? "Block" : random.pick(["Filesystem", undefined]),
      mountOptions: randomList(random, fsType ?? "ext4", 35),
    };
    volumes.set(JSON.stringify(choices), choices);
  }
  return [...volumes.values()].map((choices) => persistentVolume(choices));
}
