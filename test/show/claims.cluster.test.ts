import { quantityBytes } from "../../src/kubernetes/quantity";
import { manifest } from "../manifest/manifests";
import { ivol } from "../testbed/cli";
import { type Kubernetes, startKubernetes } from "../testbed/kubernetes";
import { registered } from "../testbed/registered";
import { eventually } from "../testbed/servers";

const CLAIMS = "/api/v1/namespaces/default/persistentvolumeclaims";
const GIB = 2 ** 30;
let cluster: Kubernetes;

beforeAll(async () => {
  cluster = await startKubernetes({ controllers: true });
}, 240_000);

afterAll(() => cluster?.stop());

describe.each(["Block", "Filesystem"])(
  "in %s mode, the claim that `show` prints binds, and one byte more does not",
  (mode) => {
    test.each([
      ["volumes", "device: /dev/xvdd, disposable: true, size: 1", GIB],
      ["volumes", "device: /dev/xvdd, disposable: true, size: 500", 500 * GIB],
      ["volumes", "device: /dev/xvdd, disposable: true, size: 65536", 65_536 * GIB],
      ["localVolumes", "name: a, sparseLoopDevice: { size: 1G }", 954 * 2 ** 20],
    ])("%s: { %s }", async (list, fields, bytes) => {
      const name = `${mode.toLowerCase()}-${bytes}`;
      const stdin = manifest(`${list}: [{ ${fields}, persistentVolume: { mode: ${mode} } }]`);
      const [{ largestClaim }] = (await ivol(["show", "-", "--format", "json"], { stdin })).json.groups[0]
        .persistentVolumes;
      await cluster.apply(await registered({ bytes, mode, className: name }));
      const claim = (claimName: string, storage: string) =>
        cluster.must("POST", CLAIMS, {
          metadata: { name: claimName },
          spec: {
            storageClassName: name,
            volumeMode: mode,
            accessModes: ["ReadWriteOnce"],
            resources: { requests: { storage } },
          },
        });
      const volumes = async () => (await cluster.get("/api/v1/persistentvolumes")).items;
      await eventually("the volume", async () => (await volumes()).every(({ status }) => status.phase !== "Pending"));

      // The larger claim comes first, and is turned down while the volume is still free.
      await claim(`${name}-over`, String(quantityBytes(largestClaim)! + 1n));
      const events = `/api/v1/namespaces/default/events?fieldSelector=involvedObject.name=${name}-over`;
      await eventually("the refusal", async () => (await cluster.get(events)).items.length > 0);
      await claim(name, largestClaim);
      await eventually("the binding", async () => (await cluster.get(`${CLAIMS}/${name}`)).status.phase === "Bound");
      expect((await cluster.get(`${CLAIMS}/${name}-over`)).status.phase).toBe("Pending");
    });
  },
);
