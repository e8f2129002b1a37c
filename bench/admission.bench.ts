// The latency of creating a group of 8 volumes under the CRD, under the same CRD with its CEL rules taken out, and at
// the floor: with each rule replaced by one that only looks once for each field that it names, up to the first absent.
// All are served by one API server, and the creates alternate, one at a time, over a connection that stays open.
// The test bed's etcd does not sync to disk, so the rules' share is larger here than in a real cluster.
import { instanceGroupCrd } from "../src/schema/crd";
import type { Validation } from "../src/schema/validations";
import { startKubernetes } from "../test/testbed/kubernetes";
import { median, type Ratio } from "./measure";

const [WARM_UP, ROUNDS] = [100, 500];

const KINDS = [
  { type: "gp3", size: 500, iops: 6000, throughput: 500, deleteOnTermination: false },
  {
    type: "io2",
    size: 200,
    iops: 10_000,
    key: "alias/data",
    deleteOnTermination: true,
    persistentVolume: { mode: "Block" },
  },
  { type: "st1", size: 2000, deleteOnTermination: true, persistentVolume: {} },
  { size: 100, disposable: true },
];

const SPEC = {
  image: "ami-1e749f67",
  machineType: "m6i.large",
  minSize: 3,
  maxSize: 3,
  subnets: ["subnet-0a1b2c3d"],
  rootVolumeSize: 64,
  volumes: [..."defghijk"].map((letter, index) => ({ device: `/dev/xvd${letter}`, ...KINDS[index % KINDS.length] })),
  volumeMounts: [{ device: "/dev/xvdg", filesystem: "xfs", path: "/var/lib/containerd", mountOptions: ["noatime"] }],
};

/** The number keeps rules apart, as the API server wants them, and makes each of them pass. */
function onlyLooking({ rule }: Validation, index: number) {
  const fields = new Set(rule.match(/\bself\.\w+\b(?!\()/g));
  return { rule: `!(${[...[...fields].map((field) => `has(${field})`), `${index} < 0`].join(" && ")})` };
}

/** What becomes of each list of rules, by the API group that serves the result. */
const VARIANTS: Record<string, (rules: Validation[]) => object[] | undefined> = {
  "ivol.dev": (rules) => rules,
  "bare.dev": () => undefined,
  "floor.dev": (rules) => rules.map(onlyLooking),
};

export async function measure(): Promise<Ratio[]> {
  const crds = Object.entries(VARIANTS).map(([group, change]) =>
    JSON.stringify(instanceGroupCrd(), (key, value) =>
      key === "x-kubernetes-validations" ? value && change(value) : value,
    ).replaceAll("ivol.dev", group),
  );
  const kubernetes = await startKubernetes();
  try {
    await kubernetes.apply(crds.map((crd) => JSON.parse(crd)));
    const sides = Object.keys(VARIANTS).map((group) => ({ apiVersion: `${group}/v1alpha1`, ms: [] as number[] }));
    for (let round = 0; round < WARM_UP + ROUNDS; round++) {
      for (const { apiVersion, ms } of sides) {
        const group = { apiVersion, kind: "InstanceGroup", metadata: { name: `g${round}` }, spec: SPEC };
        const path = await kubernetes.collectionOf(group);
        const start = performance.now();
        await kubernetes.must("POST", path, group);
        if (round >= WARM_UP) ms.push(performance.now() - start);
      }
    }
    const [measured, bare, floor] = sides.map(({ ms }) => median(ms)) as [number, number, number];
    return [
      { name: "create a group of 8 volumes: with / without CEL rules", unit: "ms", measured, baseline: bare, limit: 2 },
      {
        name: "the same: with the rules / only looking at their fields",
        unit: "ms",
        measured,
        baseline: floor,
        limit: 1.3,
      },
    ];
  } finally {
    await kubernetes.stop();
  }
}
