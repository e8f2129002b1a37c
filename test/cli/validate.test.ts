import { readFileSync } from "node:fs";
import { join } from "node:path";
import { KOPS, manifest, withVolumeField } from "../manifest/manifests";
import { persistentVolume } from "../schema/persistent-volumes";
import { ivol } from "../testbed/cli";
import { ROOT, scratch } from "../testbed/files";

const caseOf = (name: string) => readFileSync(join(ROOT, "test/cases", name), "utf8");
const validate = (stdin: string) => ivol(["validate", "-", "--format", "json"], { stdin });
const problemsOf = async (stdin: string) => (await validate(stdin)).json.problems;
const GROUP = manifest("minSize: 1");

test("the EBS driver mounts ext4, which has no tls: in a class and in a volume", async () => {
  const { code, json } = await validate(caseOf("csi-class-tls.yaml"));
  const refused = { severity: "error", message: expect.stringContaining('ext4 has no mount option "tls"') };
  expect([code, json.problems]).toMatchObject([1, [refused, refused]]);
});

test("a class of the EBS driver is checked against the filesystem that it names", async () => {
  const text = caseOf("csi-class-tls.yaml").split("---")[0]!.replace("tls", "inode64");
  expect(await problemsOf(text)).toMatchObject([{ rule: "mount-option-unknown" }]);
  expect(await problemsOf(text.replace("ext4", "xfs"))).toEqual([]);
});

test("an unknown kops field about volumes is an error, and the name that it suggests gives its IOPS", async () => {
  const text = caseOf("kops-io1.yaml");
  expect(await problemsOf(text)).toContainEqual(
    expect.objectContaining({ severity: "error", line: 15, message: expect.stringContaining("mean rootVolumeIops?") }),
  );
  const { json } = await ivol(["show", "-", "--format", "json"], { stdin: text.replace("Provisioned", "Volume") });
  expect([json.problems, json.groups[0].volumes[0].iops]).toEqual([[], 400]);
});

test.each(["ebsThroughput", "rootSize", "mounts", "storageEncrypted", "snapshotId"])(
  "the unknown kops field %s is not ignored either",
  async (field) => {
    expect(await problemsOf(manifest(`${field}: 1`, { apiVersion: KOPS }))).toMatchObject([{ rule: "unknown-field" }]);
  },
);

describe("a kops mount of /dev/nvme1n1", () => {
  const text = caseOf("kops-nvme-mount.yaml");

  test("on a type with no instance store is told to mount the volume, and that validates", async () => {
    const [{ message }] = await problemsOf(text);
    expect(message).toMatch(/Mount \/dev\/sdf: .* no instance store on m5\.4xlarge\.$/);
    expect(await problemsOf(text.replace("/dev/nvme1n1", "/dev/sdf"))).toEqual([]);
  });

  test.each(["m5d.large", "m6gd.large", "i3.large", "m3.large"])("on %s may be instance store", async (type) => {
    const [{ message }] = await problemsOf(text.replace("m5.4xlarge", type));
    expect(message).toContain("fine for an instance-store disk");
  });

  test("with no free volume is never told to add one of that name", async () => {
    const [{ message }] = await problemsOf(text.replace(/ {2}volumes:.*\n/, ""));
    expect(message).toContain("Add a volume at a device such as /dev/xvdd, and mount that");
  });
});

test.each(["type: gp3a\n    iops: 1000", "type: io2a\n    iops: 256000"])(
  "%j is valid, with a warning about the provider",
  async (fields) => {
    const { code, json } = await validate(withVolumeField(fields));
    expect([code, json.problems]).toMatchObject([0, [{ severity: "warning", rule: "type-needs-newer-provider" }]]);
  },
);

test("what was not checked is counted apart", async () => {
  const documents = [
    persistentVolume({ source: "csi", mountOptions: ["noatime"] }),
    persistentVolume({ source: "nfs", mountOptions: ["anything"] }),
    persistentVolume({ fsType: "btrfs", mountOptions: ["anything"] }),
    { apiVersion: "ocs.openshift.io/v1alpha1", kind: "StorageClaim" },
  ];
  const stdin = `${GROUP}---\n${JSON.stringify(documents)}`;
  expect((await ivol(["validate", "-"], { stdin, columns: 200 })).stdout).toBe(
    "Checked 1 group and 1 storage object: 0 errors, 0 warnings.\n" +
      "Not checked: 2 storage objects whose driver or filesystem ivol does not know and 1 document of another kind.\n",
  );
  expect((await validate(stdin)).json).toEqual({ problems: [], unchecked: { storageObjects: 2, otherDocuments: 1 } });
});

test.each([
  ["the API server's own list", (item) => ({ kind: "PersistentVolumeList", items: [{ ...item, kind: undefined }] })],
  ["a list within a list", (item) => ({ kind: "List", items: [{ kind: "List", items: [item] }] })],
])("the volumes of %s are checked", async (_, wrap) => {
  const list = JSON.stringify(wrap(persistentVolume({ mountOptions: ["tls"] })));
  expect(await problemsOf(`${GROUP}---\n${list}`)).toMatchObject([{ rule: "mount-option-unknown" }]);
});

test.each([
  ["is cut off", "apiVersion: v1\nitems:\n- kind: PersistentVolume\n"],
  ["ends in an error", "items: []\nkind: List\nError from server (Forbidden): no pv\n"],
  ["is one page", "items: []\nkind: List\nmetadata: { continue: abc }\n"],
])("a list that %s is an error, also beside a valid group", async (_, list) => {
  expect(await problemsOf(`${GROUP}---\n${list}`)).toMatchObject([{ severity: "error", rule: "incomplete-list" }]);
});

describe.each(["validate", "show"])("`%s`", (command) => {
  test.each([
    ["bottlerocket-root-flag", ["warning karpenter-root-volume"]],
    ["own-image-sda1", []],
    ["eksctl-no-node-groups", []],
    ["kops-other-cloud", ["warning kops-other-cloud"]],
  ])("passes %s with %j", async (name, problems) => {
    const { code, json } = await ivol([command, "-", "--format", "json"], { stdin: caseOf(`${name}.yaml`) });
    expect([code, json.problems.map(({ severity, rule }) => `${severity} ${rule}`)]).toEqual([0, problems]);
  });
});

test.each([
  ["uid=postgres", /stores owners and permissions itself/],
  ["noatme=1", /^(?!.*Did you mean)/],
  ["comit=5", /Did you mean commit=5\?/],
])("the mount option %s gets advice that would work", async (option, advice) => {
  const text = caseOf("csi-class-tls.yaml").split("---")[0]!.replace("tls", option);
  expect(await problemsOf(text)).toMatchObject([{ message: expect.stringMatching(advice) }]);
});

test.each(["Size", "Type", "Iops"])("volume%s in a kops group suggests the root's field", async (name) => {
  const text = caseOf("kops-other-cloud.yaml")
    .split("---")[1]!
    .replace(/rootVolumeType: .*/, `volume${name}: 1`);
  expect(await problemsOf(text)).toMatchObject([
    { message: expect.stringContaining(`Did you mean rootVolume${name}?`) },
  ]);
});

describe("a folder with a Helm chart", () => {
  const FILES = {
    "db.yaml": GROUP,
    "chart/Chart.yaml": "apiVersion: v2\nname: web\n",
    "chart/values.yaml": "replicaCount: 1\nvolumes: []\nvolumeMounts: []\n",
    "chart/templates/pod.yaml":
      '{{- if .Values.on }}\nkind: Pod\nmetadata:\n  name: "{{ include "name" . }}"\n{{- end }}\n',
  };

  test("passes, and counts the chart's files as not checked", async () => {
    const { code, json } = await ivol(["validate", scratch(FILES), "--format", "json"]);
    expect([code, json]).toMatchObject([0, { problems: [], unchecked: { otherDocuments: 3 } }]);
  });

  test("fails on a template of one of our kinds, and on one that is named", async () => {
    const ours = scratch({ ...FILES, "chart/templates/db.yaml": `{{- if .Values.on }}\n${GROUP}{{- end }}\n` });
    for (const path of [ours, join(scratch(FILES), "chart/templates/pod.yaml")]) {
      const { json } = await ivol(["validate", path, "--format", "json"]);
      expect(json.problems).toMatchObject([{ rule: "unrendered-template" }]);
    }
  });
});

test.each([
  ["ivol.dev/v1alpha1", "InstanceGroup"],
  ["kops.k8s.io/v1alpha2", "InstanceGroup"],
  ["kops.k8s.io/v1alpha2", "Cluster"],
  ["karpenter.k8s.aws/v1", "EC2NodeClass"],
  ["eksctl.io/v1alpha5", "ClusterConfig"],
  ["storage.k8s.io/v1", "StorageClass"],
  ["v1", "PersistentVolume"],
  ["storage.metalk8s.scality.com/v1alpha1", "Volume"],
])("a %s %s in the wrong letter case is an error beside a valid group", async (apiVersion, kind) => {
  for (const written of [kind.toLowerCase(), kind.toUpperCase()]) {
    const other = `apiVersion: ${apiVersion}\nkind: ${written}\nmetadata: { name: x }\nspec: {}\n`;
    const problems = await problemsOf(`${GROUP}\n---\n${other}`);
    expect(problems).toMatchObject([{ severity: "error", rule: "kind", message: expect.stringContaining(kind) }]);
  }
});
