import { chmodSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { quantityBytes } from "../../src/capacity";
import { spawnIvol } from "../testbed/cli";
import { scratch, scratchFile } from "../testbed/files";
import { type Kubernetes, startKubernetes } from "../testbed/kubernetes";
import { eventually } from "../testbed/servers";
import { tool } from "../testbed/tools";
import {
  carrier,
  claim,
  df,
  GiB,
  host,
  inPool,
  layout,
  localClass,
  localOn,
  report,
  storageClass,
  volume,
} from "./fixtures";

const CLAIMS = "/api/v1/namespaces/default/persistentvolumeclaims";
const VOLUMES = "/api/v1/persistentvolumes";
const ceph = { df: df({ rbd: [9, 91] }), pools: [layout("rbd", 3)] };
const inFast = { storageClassName: "fast" };
let cluster: Kubernetes;

const create = (...objects) => cluster.apply(objects.map((object) => ({ ...object, status: undefined })));
const reaches = (path: string, phase: string) =>
  eventually(`${path} to be ${phase}`, async () => (await cluster.get(path)).status.phase === phase);

beforeAll(async () => {
  cluster = await startKubernetes({ controllers: true });
  await cluster.addNode("db-1", { labels: { "volume.ivol.dev/x": "true" } });
  const isDefault = { annotations: { "storageclass.kubernetes.io/is-default-class": "true" } };
  await create(
    { ...storageClass("fast", { pool: "rbd" }, isDefault), allowVolumeExpansion: true },
    localClass("local"),
    volume("grown", "10Gi", { ...inFast, ...inPool("rbd") }),
    volume("left", "1.5Gi", { ...inFast, ...inPool("rbd") }),
    volume("disk-1", "100Gi", localOn(carrier("x"))),
    volume("disk-2", "40Gi", localOn(host("db-1"))),
    claim("db", "8Gi", { ...inFast, volumeName: "grown" }),
    claim("again", "1Gi", { ...inFast, volumeName: "left" }),
    claim("scratch", "50Gi", { storageClassName: "local" }),
  );
  for (const name of ["db", "again", "scratch"]) await reaches(`${CLAIMS}/${name}`, "Bound");
  await cluster.must("PATCH", `${CLAIMS}/db`, { spec: { resources: { requests: { storage: "20Gi" } } } });
  await cluster.must("DELETE", `${CLAIMS}/again`);
  await reaches(`${VOLUMES}/left`, "Released");
  await create(claim("again", "4Gi"));
}, 240_000);

afterAll(() => cluster?.stop());

const EXPECTED = {
  pools: [
    {
      name: "rbd",
      reservedBytes: 25.5 * GiB,
      pendingBytes: 4 * GiB,
      releasedBytes: 1.5 * GiB,
      availableBytes: 74.5 * GiB,
    },
  ],
  local: [{ storageClass: "local", node: "db-1", boundBytes: 100 * GiB, freeBytes: 40 * GiB }],
  unmapped: [],
  notes: [],
};

test.each(["json", "yaml", "kyaml"])("the list that kubectl prints as %s is counted", async (format) => {
  const { stdout } = await cluster.kubectl(["get", "pv,pvc,sc,nodes", "-A", "-o", format], {
    env: { KUBECTL_KYAML: "true", KUBECONFIG: cluster.kubeconfig },
  });
  expect(await report({ ...ceph, volumes: stdout })).toMatchObject(EXPECTED);
});

test("a quantity is worth the same before and after the API server has respelt it", async () => {
  for (const text of ["1.5Gi", "0.1Ki", "1.2Gi", ".5T", "+1e9", "12E2", "1500m", "1E", "7Ei", "9007199254740993"]) {
    const stored = await cluster.must("POST", `${VOLUMES}?dryRun=All`, volume("v", text, inPool("rbd")));
    expect([text, quantityBytes(stored.spec.capacity.storage)]).toEqual([text, quantityBytes(text) ?? "a quantity"]);
  }
});

// Scripts stand in for `ceph` and for `kubectl exec` alone. ceph.long.test.ts has the real `ceph`.
const CEPH = `case "$*" in
  "df detail -f json") echo '${JSON.stringify(ceph.df)}' ;;
  "osd pool ls detail -f json") echo '${JSON.stringify(ceph.pools)}' ;;
  *) exit 22 ;;
esac`;
const KUBECTL_WITH_TOOLBOX = `[ "$1" = exec ] || exec '${tool("kubectl")}' "$@"
[ "$2 $3 $4 $5" = "--namespace=default tools -- ceph" ] || exit 1
shift 5
${CEPH}`;

/** Runs `--live` with nothing on the PATH but kubectl and these scripts. */
function live(scripts: Record<string, string>, args: string[] = [], kubeconfig = cluster.kubeconfig) {
  const folder = scratch(
    Object.fromEntries(Object.entries(scripts).map(([name, text]) => [name, `#!/bin/sh\n${text}`])),
  );
  for (const name of Object.keys(scripts)) chmodSync(join(folder, name), 0o755);
  if (!scripts.kubectl) symlinkSync(tool("kubectl"), join(folder, "kubectl"));
  const env = { PATH: folder, HOME: folder, KUBECONFIG: kubeconfig };
  return spawnIvol(["capacity", "--live", "--format=json", ...args], { env });
}

const failure = (cause: string) => ({ code: 2, stdout: "", stderr: expect.stringContaining(cause) });

describe("--live", () => {
  test("runs kubectl and ceph", async () => {
    expect(await live({ ceph: CEPH }, ["--context=test"])).toMatchObject({ code: 0, stderr: "", json: EXPECTED });
  });

  test("takes Ceph's report from a file, if one is given", async () => {
    const { json } = await live({}, ["--ceph-df", scratchFile("df.json", JSON.stringify(ceph.df))]);
    expect(json.pools).toMatchObject(EXPECTED.pools);
  });

  test("needs no Ceph where no volume names a pool", async () => {
    const volumes = scratchFile("local.json", JSON.stringify(volume("v", "1Gi", localOn(host("db-1")))));
    expect(await live({}, ["--volumes", volumes])).toMatchObject({ code: 0, stderr: "", json: { pools: [] } });
  });

  test("finds Rook's toolbox once it runs, and prefers it to ceph when told to", async () => {
    expect(await live({})).toMatchObject(failure("Can't reach Ceph"));
    const pods = "/api/v1/namespaces/default/pods";
    await cluster.must("POST", pods, {
      metadata: { name: "tools", labels: { app: "rook-ceph-tools" } },
      spec: { nodeName: "db-1", containers: [{ name: "tools", image: "none" }] },
    });
    expect(await live({}, ["--toolbox=default"])).toMatchObject(failure("is running in default"));
    await cluster.must("PATCH", `${pods}/tools/status`, { status: { phase: "Running" } });
    const kubectl = KUBECTL_WITH_TOOLBOX;
    expect((await live({ kubectl })).json).toMatchObject(EXPECTED);
    expect((await live({ kubectl, ceph: "exit 1" }, ["--toolbox=default"])).json).toMatchObject(EXPECTED);
  });

  test("passes on why ceph failed", async () => {
    expect(await live({ ceph: "echo no keyring >&2; exit 13" })).toMatchObject(failure("failed: no keyring"));
  });

  test("gives no figure to a user who may not list everything", async () => {
    const kubeconfig = scratchFile("kubeconfig", cluster.kubeconfigFor(await cluster.nodeCertificate("db-1")));
    expect(await live({ ceph: CEPH }, [], kubeconfig)).toMatchObject(failure("Forbidden"));
  });

  test("says when kubectl is not installed", async () => {
    const env = { PATH: scratch(), KUBECONFIG: cluster.kubeconfig };
    expect(await spawnIvol(["capacity", "--live"], { env })).toMatchObject(failure("needs kubectl"));
  });
});
