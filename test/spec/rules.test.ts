import { checkSpec } from "../../src/spec/check";
import { formatPath } from "../../src/spec/problem";

const found = (spec) => checkSpec(spec).map(({ rule, path }) => `${rule} at ${formatPath(path)}`);
const rules = (spec) => checkSpec(spec).map(({ rule }) => rule);
const withVolume = (volume, rest = {}) => ({ volumes: [{ device: "/dev/xvdd", ...volume }], ...rest });
const LC = { launch: "LaunchConfiguration" };
const SLOTS = { slots: [{ name: "a", subnet: "subnet-1" }] };

// The figures are AWS's, written out again here so that a slip in the table fails.
describe.each([
  ["size", 1, 65_536, { type: "gp3" }],
  ["size", 1, 16_384, { type: "gp2" }],
  ["size", 4, 16_384, { type: "io1", iops: 100 }],
  ["size", 4, 65_536, { type: "io2", iops: 100 }],
  ["size", 125, 16_384, { type: "st1" }],
  ["size", 125, 16_384, { type: "sc1" }],
  ["size", 1, 1024, { type: "standard" }],
  ["iops", 3000, 80_000, { type: "gp3", size: 5000 }],
  ["iops", 100, 64_000, { type: "io1", size: 5000 }],
  ["iops", 100, 256_000, { type: "io2", size: 5000 }],
  ["throughput", 125, 2000, { size: 5000, iops: 80_000 }],
])("%s runs from %d to %d on %j", (figure, min, max, volume) => {
  test.each([
    [min - 1, [`${figure}-range`]],
    [min, []],
    [max, []],
    [max + 1, [`${figure}-range`]],
  ])("at %d it gives %j", (value, expected) => {
    expect(rules(withVolume({ ...volume, [figure]: value }))).toEqual(expected);
  });
});

test.each([
  ["iops", 5000, "iops-per-gib", { size: 10 }, {}],
  ["iops", 3000, "iops-per-gib", { size: 4 }, {}],
  ["iops", 500, "iops-per-gib", { type: "io1", size: 10 }, {}],
  ["iops", 10_000, "iops-per-gib", { type: "io2", size: 10 }, {}],
  ["throughput", 750, "throughput-per-iops", { size: 10 }, {}],
  ["throughput", 1999, "throughput-per-iops", { size: 16, iops: 7999 }, {}],
  ["size", 16_384, "launch-configuration-size", {}, LC],
  ["iops", 16_000, "launch-configuration-iops", { size: 500 }, LC],
  ["iops", 20_000, "launch-configuration-iops", { type: "io1", size: 500 }, LC],
  ["throughput", 1000, "launch-configuration-throughput", { size: 500, iops: 8000 }, LC],
])("%s may be %d, and one more breaks %s, on %j %j", (figure, most, rule, volume, group) => {
  expect(rules(withVolume({ ...volume, [figure]: most }, group))).toEqual([]);
  expect(rules(withVolume({ ...volume, [figure]: most + 1 }, group))).toEqual([rule]);
});

test("a root above 2 TiB gets a warning, and no other volume does", () => {
  expect(found(withVolume({ size: 2049 }, { rootVolumeSize: 2048 }))).toEqual([]);
  expect(checkSpec({ rootVolumeSize: 2049 })).toMatchObject([
    { severity: "warning", rule: "root-above-mbr", path: ["rootVolumeSize"] },
  ]);
});

test.each([
  {},
  withVolume({ size: 16, iops: 8000, throughput: 2000 }),
  withVolume({ snapshotId: "snap-0123", iops: 50_000 }),
  withVolume({ device: "/dev/xvdba", size: 1 }),
  withVolume({ device: "/dev/sda2", size: 1 }),
  withVolume({ size: 1 }, { volumeMounts: [{ device: "/dev/sdd", path: "/data" }] }),
  withVolume({ size: 4, type: "io2", iops: 100, key: "alias/a", persistent: true }, { ...SLOTS, ...LC }),
  { minSize: 0, maxSize: 0 },
  { maxSize: 0 },
  { minSize: 5 },
  { role: "Etcd", rootVolumeSize: 20 },
  { cloudLabels: { "ivol:keep": "", "a b": "${x}" } },
  { maxPrice: "0.1" },
  { image: "ssm:/a", instanceRefresh: {} },
])("%j is valid", (spec) => {
  expect(found(spec)).toEqual([]);
});

const mount = (path, device = "/dev/xvdd") => ({ device, path });
const sparse = (name, size = "1Gi") => ({ name, sparseLoopDevice: { size } });
const store = (more = {}) => ({ name: "a", instanceStore: { raid0: true }, ...more });
const storeMounted = (more = {}) => ({ localVolumes: [store(more)], volumeMounts: [mount("/data", "/dev/ivol/a")] });

test("instance store gets a warning on a type without any, and beside user data that takes it for the node", () => {
  const warnings = (more) =>
    checkSpec({ ...storeMounted(), ...more }).map(({ severity, rule }) => `${severity} ${rule}`);
  const content = "spec:\n  instance:\n    localStorage:\n      strategy: RAID0\n";
  expect(warnings({ machineType: "i4i.large" })).toEqual([]);
  expect(warnings({ machineType: "m6i.large" })).toEqual(["warning instance-store-missing"]);
  expect(warnings({ mixedInstancesPolicy: { instances: ["r6id.large", "r6i.large"] } })).toHaveLength(1);
  expect(warnings({ additionalUserData: [{ name: "node", type: "application/node.eks.aws", content }] })).toEqual([
    "warning instance-store-taken",
  ]);
});

const persistent = (slotVolumes, volume = {}) =>
  withVolume({ size: 1, persistent: true, ...volume }, { slots: [{ name: "a", subnet: "s", volumes: slotVolumes }] });

test.each([
  ["size-required at volumes[0].size", withVolume({})],
  ["size-required at rootVolumeSize", { role: "Etcd" }],
  ["iops-required at rootVolumeIops", { rootVolumeType: "io1" }],
  ["iops-not-settable at volumes[0].iops", withVolume({ size: 1, type: "gp2", iops: 100 })],
  ["throughput-not-settable at rootVolumeThroughput", { rootVolumeType: "gp2", rootVolumeThroughput: 125 }],
  ["iops-per-gib at rootVolumeIops", { role: "Bastion", rootVolumeIops: 16_001 }],
  ["root-type at rootVolumeType", { rootVolumeType: "st1" }],
  ["key-needs-encryption at volumes[0].key", withVolume({ size: 1, key: "k", encrypted: false })],
  ["key-needs-encryption at rootVolumeEncryptionKey", { rootVolumeEncryptionKey: "k", rootVolumeEncryption: false }],
  ["device-name at volumes[0].device", withVolume({ size: 1, device: "/dev/nvme1n1" })],
  ["device-name at volumes[0].device", withVolume({ size: 1, device: "/dev/xvdf1" })],
  ["device-is-root at volumes[0].device", withVolume({ size: 1, device: "/dev/xvda" })],
  ["device-is-root at volumes[0].device", withVolume({ size: 1, device: "/dev/sda1" })],
  [
    "device-duplicate at volumes[1].device",
    { volumes: ["/dev/sdf", "/dev/xvdf"].map((device) => ({ device, size: 1 })) },
  ],
  ["min-above-max at minSize", { minSize: 3, maxSize: 2 }],
  ["mount-without-volume at volumeMounts[0].device", { volumeMounts: [mount("/data")] }],
  ["mount-over-system at volumeMounts[0].path", withVolume({ size: 1 }, { volumeMounts: [mount("/etc")] })],
  ["mount-path at volumeMounts[0].path", withVolume({ size: 1 }, { volumeMounts: [mount("/a/../etc")] })],
  ["mount-path at volumeMounts[0].path", withVolume({ size: 1 }, { volumeMounts: [mount("/a $(b)")] })],
  [
    "mount-device-duplicate at volumeMounts[1].device",
    withVolume({ size: 1 }, { volumeMounts: [mount("/a"), mount("/b", "/dev/sdd")] }),
  ],
  [
    "mount-of-persistent-volume at volumeMounts[0].device",
    withVolume({ size: 1, deleteOnTermination: true, persistentVolume: {} }, { volumeMounts: [mount("/a")] }),
  ],
  ["local-volume-backing at localVolumes[0]", { localVolumes: [{ name: "a" }] }],
  ["instance-store-duplicate at localVolumes[1].instanceStore", { localVolumes: [store(), store({ name: "b" })] }],
  ["instance-store-adopt at localVolumes[0].adopt", { localVolumes: [store({ adopt: true })] }],
  ["instance-store-mount at localVolumes[0].instanceStore", storeMounted({ instanceStore: {} })],
  ["instance-store-mount at localVolumes[0].persistentVolume", storeMounted({ persistentVolume: {} })],
  ["mount-without-volume at volumeMounts[0].device", storeMounted({ name: "other" })],
  ["bucket-name at guest.bucket", { guest: { bucket: "s3://mine" } }],
  ["local-volume-duplicate at localVolumes[1].name", { localVolumes: [sparse("a"), sparse("a")] }],
  ["local-volume-size at localVolumes[0].sparseLoopDevice.size", { localVolumes: [sparse("a", "10")] }],
  [
    "mkfs-option-uuid at storageClasses[0].mkfsOptions[0]",
    { storageClasses: [{ name: "a", mkfsOptions: ["-U", "x"] }] },
  ],
  ["launch-configuration-type at volumes[0].type", withVolume({ size: 4, type: "io2", iops: 100 }, LC)],
  ["launch-configuration-key at rootVolumeEncryptionKey", { ...LC, rootVolumeEncryptionKey: "k" }],
  ["launch-configuration-mixed at mixedInstancesPolicy", { ...LC, mixedInstancesPolicy: {} }],
  ['reserved-tag at cloudLabels["ivol:cluster"]', { cloudLabels: { "ivol:cluster": "other" } }],
  ["own-profile at iam.managedPolicyArns", { iam: { profile: "p", managedPolicyArns: ["a"] } }],
  ["slots-replace-sizes at minSize", { ...SLOTS, minSize: 1 }],
  ["slots-with-refresh at instanceRefresh", { ...SLOTS, instanceRefresh: {} }],
  ["slot-duplicate at slots[1].name", { slots: [...SLOTS.slots, ...SLOTS.slots] }],
  ["persistent-needs-slots at volumes[0].persistent", withVolume({ size: 1, persistent: true })],
  ["persistent-is-kept at volumes[0].deleteOnTermination", persistent([], { deleteOnTermination: true })],
  ["final-snapshot-needs-persistent at volumes[0].finalSnapshot", withVolume({ size: 1, finalSnapshot: true })],
  [
    "slot-volume-not-persistent at slots[0].volumes[0].device",
    persistent([{ device: "/dev/xvde", volumeId: "vol-1" }]),
  ],
  ["slot-volume-source at slots[0].volumes[0]", persistent([{ device: "/dev/sdd" }])],
])("%s is an error", (expected, spec) => {
  expect(found(spec)).toEqual([expected]);
  expect(checkSpec(spec)[0]!.severity).toBe("error");
});

test.each([
  ["launch-configuration-untagged", { ...LC, rootVolumeDeleteOnTermination: false }],
  ["launch-configuration-machine-type", { ...LC, machineType: "m7i.large" }],
  ["spot-with-data", { maxPrice: "0.1", rootVolumeDeleteOnTermination: false }],
  [
    "spot-with-data",
    withVolume(
      { size: 1, deleteOnTermination: true, persistentVolume: {} },
      { mixedInstancesPolicy: { onDemandAboveBase: 0 } },
    ),
  ],
  ["refresh-with-changing-image", { image: "ssm:/a", instanceRefresh: {}, localVolumes: [sparse("a")] }],
  [
    "refresh-with-changing-image",
    { image: "debian/debian-12-*", instanceRefresh: {}, rootVolumeDeleteOnTermination: false },
  ],
])("%s only warns", (rule, spec) => {
  expect(checkSpec(spec)).toMatchObject([{ rule, severity: "warning" }]);
});

test("all problems come at once, and a malformed value causes no second one", () => {
  const volumes = [{ device: "/dev/xvdd", size: "20Gi", type: "gp4", iops: 1 }, null, { device: "/dev/sdd", size: 0 }];
  expect(found({ minSize: 2, maxSize: 1, volumes }).sort()).toEqual([
    "device-duplicate at volumes[2].device",
    "min-above-max at minSize",
    "not-a-choice at volumes[0].type",
    "size-range at volumes[2].size",
    "wrong-type at volumes[0].size",
    "wrong-type at volumes[1]",
  ]);
});

test("a message says what is allowed, what was found, and both ways out", () => {
  expect(checkSpec(withVolume({ size: 100, throughput: 1000 }))).toMatchObject([
    {
      message: "gp3 allows 0.25 MiB/s per IOPS, so 750 at 3000 IOPS; got 1000.",
      fix: "Set iops to 4000 or more, or throughput to 750 or less.",
    },
  ]);
});
