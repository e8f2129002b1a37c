import { checkStorageObject } from "../../src/manifest/dialects/storage-objects";
import { persistentVolume } from "../schema/persistent-volumes";
import { ivol } from "../testbed/cli";

const storageClass = (provisioner: string, parameters: object, ...mountOptions: unknown[]) => ({
  kind: "StorageClass",
  provisioner,
  parameters,
  mountOptions,
});

test.each([
  ["local disks", storageClass("kubernetes.io/no-provisioner", { fsType: "xfs" }, "rw", "data=ordered")],
  ["EBS volumes, which are ext4 by default", storageClass("kubernetes.io/aws-ebs", {}, "rw", "inode64")],
  ["EBS volumes, with the key in lower case", storageClass("kubernetes.io/aws-ebs", { fstype: "xfs" }, "rw", "acl")],
])("a class of %s is checked against its filesystem", (_, document) => {
  expect(checkStorageObject(document)).toMatchObject([{ rule: "mount-option-unknown", path: ["mountOptions", 1] }]);
});

test.each(["efs.csi.aws.com", "kubernetes.io/no-provisioner"])("a class of %s with no fsType passes", (provisioner) => {
  expect(checkStorageObject(storageClass(provisioner, {}, "nfsvers=4.1"))).toEqual([]);
});

test.each([
  [{ mountOptions: "noatime" }, ["spec", "mountOptions"]],
  [{ mountOptions: [1] }, ["spec", "mountOptions", 0]],
  [{ mountOptions: ["ro"], volumeMode: "block" }, ["spec", "volumeMode"]],
  [{ mountOptions: ["ro"], local: { fsType: 4 } }, ["spec", "local", "fsType"]],
])("the malformed volume %j is an error at its field", (spec, path) => {
  expect(checkStorageObject({ kind: "PersistentVolume", spec })).toMatchObject([{ severity: "error", path }]);
});

test("`ivol validate` refuses a Block PersistentVolume with options", async () => {
  const stdin = JSON.stringify(persistentVolume({ volumeMode: "Block", mountOptions: ["noatime"] }));
  const { code, json } = await ivol(["validate", "-", "--format", "json"], { stdin });
  expect([code, json.problems]).toMatchObject([1, [{ rule: "mount-options-not-taken", path: "spec.mountOptions[0]" }]]);
});
