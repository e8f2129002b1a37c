// The whole built command, in a process of its own, against a process that only reads the same file and calls
// JSON.parse. The lists hold 100,000 volumes. The first has bound ceph-csi volumes in four pools, each with its claim.
// The second has local volumes on 5,000 nodes, each found by its label. Both are saved without indentation, which
// makes the baseline as short as it can be.
import { bound, carrier, df, inPool, list, localOn, node, storageClass, volume } from "../test/capacity/fixtures";
import { BIN } from "../test/testbed/cli";
import { scratchFile } from "../test/testbed/files";
import { type Ratio, sideBySide } from "./measure";

const VOLUMES = 100_000;
const NODES = 5_000;
const POOLS = ["a", "b", "c", "d"];
const PARSE = "JSON.parse(require('fs').readFileSync(process.argv[1], 'latin1'))";

const times = <Item>(count: number, make: (index: number) => Item) =>
  Array.from({ length: count }, (_, at) => make(at));
const uuid = (index: number) => `${index.toString(16).padStart(8, "0")}-7d3c-4b1e-9a52-0c6f1e8d4b27`;

/** Adds what the API server gives every object. */
const served = (object, index: number) => ({
  ...object,
  metadata: {
    creationTimestamp: "2025-01-01T00:00:00Z",
    finalizers: ["kubernetes.io/pv-protection"],
    resourceVersion: String(index),
    uid: uuid(index),
    ...object.metadata,
  },
});

const cephObjects = () => [
  ...POOLS.map((pool) => storageClass(pool, { pool })),
  ...times(VOLUMES, (index) => {
    const pool = POOLS[index % POOLS.length]!;
    const source = inPool(pool, {
      clusterID: "rook-ceph",
      imageFeatures: "layering",
      imageName: `csi-vol-${uuid(index)}`,
    });
    return bound(`data-${index}`, `${1 + (index % 500)}Gi`, { ...source, storageClassName: pool, volumeMode: "Block" });
  }).flat(),
];

const localObjects = () => [
  ...times(VOLUMES, (index) => volume(uuid(index), `${1 + (index % 500)}Gi`, localOn(carrier(uuid(index))))),
  ...times(NODES, (index) => {
    const labels = times(VOLUMES / NODES, (disk) => [carrier(uuid(disk * NODES + index)).key, "true"]);
    return node(`node-${index}`, Object.fromEntries(labels));
  }),
];

export async function measure(): Promise<Ratio[]> {
  const report = scratchFile(
    "df.json",
    JSON.stringify(df(Object.fromEntries(POOLS.map((pool) => [pool, [1e6, 1e8]])))),
  );
  return Object.entries({ Ceph: cephObjects, local: localObjects }).map(([name, objects]) => {
    const file = scratchFile("volumes.json", JSON.stringify(list(objects().map(served))));
    const command = [BIN, "capacity", "--ceph-df", report, "--volumes", file];
    const [ours, parsing] = sideBySide([command, ["-e", PARSE, file]], { runs: 5, exitCodes: [0] });
    return {
      name: `capacity of 100,000 ${name} volumes, against parsing their JSON`,
      unit: "ms",
      measured: ours!.ms,
      baseline: parsing!.ms,
      limit: 2,
    };
  });
}
