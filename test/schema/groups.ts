// Groups that are dense around every limit. The table says where the limits are; nothing here knows a verdict.
import { VOLUME_TYPES } from "../../src/aws/volume-types";
import { ROOT_SIZE_BY_ROLE } from "../../src/spec/disks/defaults";
import type { Field, TextField } from "../../src/spec/field-kinds";
import { GROUP_SPEC } from "../../src/spec/group";
import { ROOT_FIELDS } from "../../src/spec/rules/rule";
import { edgeLists, randomList } from "./mount-option-lists";
import { type Random, seeded } from "./random";

export const manifest = (spec: unknown, name = "db") => ({
  apiVersion: "ivol.dev/v1alpha1",
  kind: "InstanceGroup",
  metadata: { name, labels: { "ivol.dev/cluster": "prod" } },
  spec,
});

const around = (limit: number) => [limit - 1, limit, limit + 1];
const times = <Item>(length: number, make: (index: number) => Item) =>
  Array.from({ length }, (_, index) => make(index));

/** /dev/xvdba, /dev/xvdbb and so on. */
export const deviceAt = (index: number) =>
  `/dev/xvd${String.fromCharCode(98 + Math.floor(index / 26), 97 + (index % 26))}`;

const diskAt = (index: number, more = {}) => ({ device: deviceAt(index), size: 10, ...more });

/** The least that makes an item of each list valid, and what its group needs for that. */
const ITEMS: Record<string, { item: (index: number) => unknown; group?: object }> = {
  volumes: { item: diskAt },
  volumeMounts: {
    item: (index) => ({ device: deviceAt(index), path: `/mnt/${index}` }),
    group: { volumes: times(40, diskAt) },
  },
  localVolumes: { item: (index) => ({ name: `v${index}`, sparseLoopDevice: { size: "1Gi" } }) },
  storageClasses: { item: (index) => ({ name: `c${index}` }) },
  slots: { item: (index) => ({ name: `s${index}`, subnet: "a" }) },
  "slots.volumes": {
    item: (index) => ({ device: deviceAt(index), snapshotId: "snap-1" }),
    group: { volumes: times(40, (index) => diskAt(index, { persistent: true })) },
  },
  "slots.previous": { item: (index) => ({ generation: index + 2, subnet: "a", volumes: [] }) },
  "slots.previous.volumes": { item: (index) => ({ device: deviceAt(index), volumeId: `vol-${index}` }) },
  externalLoadBalancers: { item: (index) => ({ loadBalancerName: `lb${index}` }) },
  "mixedInstancesPolicy.instances": { item: (index) => `m${index}.large` },
  "volumeMounts.mountOptions": { item: () => "noatime" },
  "storageClasses.mountOptions": { item: () => "x-a" },
};

function plain(field: Field, path: string, index = 0): unknown {
  if (field.kind === "text") return field.choices?.[0] ?? field.form?.example ?? "a";
  if (field.kind !== "object") return field.kind === "integer" ? field.min : undefined;
  return (
    ITEMS[path]?.item(index) ?? Object.fromEntries(field.required.map((name) => [name, plain(field.fields[name]!, "")]))
  );
}

function texts(field: TextField, usual = String(plain(field, ""))) {
  const others = ["", " ", `${usual}\n`, `${usual}$`, usual.toUpperCase()];
  if (field.choices) return [...field.choices, ...others];
  const padded = (length: number) => usual.padEnd(length, /\d$/.test(usual) ? "1" : "a");
  return [usual, ...around(field.maxLength).map(padded), "😀".repeat(Math.min(field.maxLength, 300)), ...others];
}

/** Values of a field, each with one thing in it at, within or past a limit of the table. */
function edges(field: Field, path: string): unknown[] {
  switch (field.kind) {
    case "flag":
      return [true, false, null, "false"];
    case "integer":
      return [field.min - 1, field.min, field.min + 1, ...around(field.max), 1.5, "8", null];
    case "text":
      return [...texts(field, ITEMS[path]?.item(0) as string | undefined), 1, null];
    case "map": {
      const filled = (count: number) => Object.fromEntries(times(count, (index) => [`k${index}`, "v"]));
      const keys = [...texts(field.keys), "aws:a", "ivol:a", "ivol:keep", "AWS:a"].map((key) => ({ [key]: "v" }));
      return [
        ...around(field.maxEntries).map(filled),
        ...keys,
        ...edges(field.values, "").map((a) => ({ a })),
        {},
        [],
        null,
      ];
    }
    case "list": {
      const item = (index: number) => ITEMS[path]?.item(index) ?? plain(field.items, path, index);
      const lists = around(field.maxItems).map((count) => times(count, item));
      return [...lists, [item(0), item(0)], ...edges(field.items, path).map((each) => [each]), [], "a", null];
    }
    case "object": {
      const base = plain(field, path) as object;
      const changed = Object.entries(field.fields).flatMap(([name, inner]) =>
        [undefined, ...edges(inner, [path, name].filter(Boolean).join("."))].map((value) => ({
          ...base,
          ...(/^(rawBlockDevice|lvmLogicalVolume|instanceStore)$/.test(name) && { sparseLoopDevice: undefined }),
          ...(name === "volumeId" && { snapshotId: undefined }),
          ...(path === "" && (ITEMS[name] ?? {}).group),
          ...(path === "" && name === "slots" && ITEMS["slots.volumes"]!.group),
          [name]: value,
        })),
      );
      return [...changed, { ...base, unknown: 1 }, [], null];
    }
  }
}

/** Keeps only the volumes that the rest of a group names, so that most groups stay small. */
function trimmed(spec) {
  if (!Array.isArray(spec?.volumes) || !("volumeMounts" in spec || "slots" in spec)) return spec;
  const named = JSON.stringify([spec.volumeMounts, spec.slots]);
  return { ...spec, volumes: spec.volumes.filter(({ device }) => named.includes(device)) };
}

/** Each figure of each type, around its range, its ratios, and its ceiling under a launch configuration. */
function ebsEdges() {
  return Object.entries(VOLUME_TYPES).flatMap(([type, { size, iops, throughput, launchConfiguration }]) => {
    const roomy = { type, size: Math.min(size.max, 4000), iops: iops && Math.min(iops.max, 8000) };
    const varied = (figure: string, limits: (number | undefined)[], rest = {}) =>
      limits.flatMap((limit) => (limit ? around(limit) : [])).map((value) => ({ ...roomy, ...rest, [figure]: value }));
    const volumes = [
      ...varied("size", [size.min, size.max, launchConfiguration?.size], { iops: iops?.min }),
      ...varied("iops", [iops?.min ?? 3000, iops?.max, launchConfiguration?.iops]),
      ...varied("iops", [iops?.perGiB && 10 * iops.perGiB], { size: 10 }),
      ...varied("iops", [iops?.baseline], { size: 1 }),
      ...varied("iops", [iops?.perGiB && ROOT_SIZE_BY_ROLE.Node! * iops.perGiB], { size: undefined }),
      ...varied("throughput", [throughput?.min ?? 125, throughput?.max, launchConfiguration?.throughput]),
      ...varied("throughput", [throughput?.iopsPerMiB && 3000 / throughput.iopsPerMiB], { iops: undefined }),
      ...varied("iops", [throughput?.iopsPerMiB && 900 * throughput.iopsPerMiB], { throughput: 900 }),
      ...[{ iops: undefined }, { key: "k" }, { key: "k", encrypted: false }].map((more) => ({ ...roomy, ...more })),
    ];
    return volumes.flatMap((volume) => {
      const root = Object.fromEntries(Object.entries(volume).map(([name, value]) => [ROOT_FIELDS[name], value]));
      const data = { device: "/dev/xvdd", ...volume };
      const launch = "LaunchConfiguration";
      const slots = [{ name: "a", subnet: "a" }];
      return [
        root,
        { volumes: [data] },
        { launch, ...root },
        { launch, volumes: [data] },
        { launch, slots, volumes: [{ ...data, persistent: true }] },
      ];
    });
  });
}

function mountOptionEdges() {
  return ["ext4", "xfs"].flatMap((filesystem) =>
    edgeLists(filesystem).map((mountOptions, index) =>
      index % 2
        ? { storageClasses: [{ name: "a", fsType: filesystem, mountOptions }] }
        : { volumes: [diskAt(0)], volumeMounts: [{ device: deviceAt(0), path: "/a", filesystem, mountOptions }] },
    ),
  );
}

/** Two items of a list that may be one device, by each pair of spellings. */
function aliases() {
  const spellings = ["/dev/sdb", "/dev/xvdb", "/dev/sdc", "/dev/sda1", "/dev/xvda", "/dev/sdb1", "/dev/sdba"];
  const volumes = ["/dev/xvdb", "/dev/xvdc"].map((device) => ({ device, size: 10 }));
  const persistent = volumes.map((volume) => ({ ...volume, persistent: true }));
  return spellings
    .flatMap((one) => spellings.map((other) => [one, other]))
    .flatMap((devices) => [
      { volumes: devices.map((device) => ({ device, size: 1 })) },
      { volumes, volumeMounts: devices.map((device, index) => ({ device, path: `/${index}` })) },
      { localVolumes: devices.map((devicePath, index) => ({ name: `v${index}`, rawBlockDevice: { devicePath } })) },
      {
        volumes: persistent,
        slots: [{ name: "a", subnet: "a", volumes: devices.map((device) => ({ device, snapshotId: "snap-1" })) }],
      },
    ]);
}

/** Mount paths and existing volumes that may be used twice. */
function repeats() {
  const volumes = [diskAt(0, { persistent: true }), diskAt(1, { persistent: true })];
  const slot = (name: string, ...ids: string[]) => ({
    name,
    subnet: "a",
    volumes: ids.map((volumeId, index) => ({ device: deviceAt(index), volumeId })),
  });
  const mounts = (...paths: string[]) => paths.map((path, index) => ({ device: deviceAt(index), path }));
  const paths = ["/a", "/a/", "/a/b"];
  return [
    ...paths.flatMap((one) => paths.map((other) => ({ slots: [slot("a")], volumeMounts: mounts(one, other) }))),
    ...["vol-1", "vol-11"].flatMap((other) => [
      { slots: [slot("a", "vol-1", other)] },
      { slots: [slot("a", "vol-1"), slot("b", other)] },
      { slots: [slot("c", "vol-2", "vol-1"), slot("b"), slot("a", other)] },
    ]),
  ].map((spec) => ({ volumes, ...spec }));
}

const spotPools = () =>
  [undefined, "lowest-price", "capacity-optimized"].flatMap((spotAllocationStrategy) =>
    [0, 1].map((spotInstancePools) => ({ mixedInstancesPolicy: { spotAllocationStrategy, spotInstancePools } })),
  );

/** A group whose parts refer to each other. Each choice is a risky one `risk` times in a hundred. */
export function tangledGroup(random: Random, risk: number) {
  const { pick, percent, upTo } = random;
  const mostly = <Value>(usual: Value, ...risky: unknown[]) => (percent(risk) ? (pick(risky) as Value) : usual);
  const sometimes = <Value>(value: Value) => (percent(50) ? value : undefined);
  const spelled = (letter: string) => `/dev/${pick(["sd", "xvd"])}${letter}`;
  const anyDevice = () => spelled(pick(["a", "a1", "b", "c", "d", "z"]));
  const mkfsOptions = () =>
    mostly(sometimes(["-K"]), ["-U", "a"], ["-m", "crc=1,uuid=a"], ["-muuid=a"], ["-L", "nouuid=a"]);
  const filesystemAndOptions = () => {
    const filesystem = pick(["ext4", "xfs", undefined]);
    return [filesystem, sometimes(randomList(random, filesystem ?? "ext4", risk))] as const;
  };

  const hasSlots = percent(40);
  const volumes = upTo(4, (index) => {
    const persistent = mostly(hasSlots && percent(70), true, undefined);
    return {
      letter: "bcde"[index]!,
      fields: {
        device: mostly(spelled("bcde"[index]!), anyDevice()),
        size: mostly(100, undefined),
        snapshotId: sometimes("snap-1"),
        persistent,
        deleteOnTermination: mostly(persistent ? sometimes(false) : percent(50), true, undefined),
        disposable: mostly(sometimes(!persistent), true),
        finalSnapshot: mostly(sometimes(persistent), true),
        persistentVolume: percent(40) ? { mode: sometimes("Block"), storageClassName: sometimes("c0") } : undefined,
      },
    };
  });
  const volumeMounts = volumes
    .filter(({ fields }) => mostly(!fields.persistentVolume && percent(60), true))
    .map(({ letter }) => {
      const [filesystem, mountOptions] = filesystemAndOptions();
      const path = mostly(`/mnt/${letter}`, "/mnt/b", "/mnt/b/", "/mnt/c/", "/etc", "/usr/", "/usr/local", "/boot/efi");
      return {
        device: mostly(spelled(letter), anyDevice()),
        path,
        filesystem,
        mountOptions,
        formatOptions: mkfsOptions(),
      };
    });
  const localVolumes = upTo(3, (index) => {
    const size = mostly(
      "8Mi",
      "8388607",
      "8388607.5",
      "8388608",
      "8191Ki",
      "8M",
      "9M",
      "0.008Gi",
      "8e6",
      "1E7",
      "9e99",
      "0",
    );
    const raw = { rawBlockDevice: { devicePath: percent(3 * risk) ? anyDevice() : `/dev/nvme${index}n1` } };
    const backings = [{ sparseLoopDevice: { size } }, { lvmLogicalVolume: { vgName: "vg", size } }, raw, raw];
    return { name: mostly(`v${index}`, "v0"), ...mostly(pick(backings), {}, { ...pick(backings), ...raw }) };
  });
  const slots = upTo(3, (index) => ({
    name: mostly(`s${index}`, "s0"),
    subnet: "subnet-1",
    paused: sometimes(percent(50)),
    volumes: sometimes(
      volumes
        .filter(({ fields }) => mostly(fields.persistent, true))
        .map(({ letter }) => ({
          device: mostly(spelled(letter), anyDevice(), spelled("b")),
          ...mostly(
            pick([{ snapshotId: "snap-1" }, { volumeId: percent(2 * risk) ? "vol-1" : `vol-${index}${letter}` }]),
            {},
            { snapshotId: "snap-1", volumeId: "vol-2" },
          ),
        })),
    ),
  }));
  const unlessSlots = <Value>(value: Value) => mostly(hasSlots ? undefined : value, value);
  const launch = sometimes(pick(["LaunchTemplate", "LaunchConfiguration"]));
  const mix = { instances: ["m5.large"] };
  return {
    launch,
    image: "ami-1e749f67",
    machineType: "m5.large",
    role: mostly(sometimes(pick(Object.keys(ROOT_SIZE_BY_ROLE))), "Etcd"),
    rootVolumeSize: sometimes(20),
    rootVolumeIops: mostly(undefined, 16_000, 16_001, 32_001),
    subnets: unlessSlots(["subnet-1"]),
    minSize: unlessSlots(sometimes(mostly(2, 3, 4))),
    maxSize: unlessSlots(sometimes(mostly(3, 0, 1, 2))),
    instanceRefresh: unlessSlots(sometimes({})),
    mixedInstancesPolicy: mostly(launch === "LaunchConfiguration" ? undefined : sometimes(mix), mix),
    instanceMetadata: sometimes({}),
    iam: sometimes({
      profile: sometimes("own"),
      ...mostly({}, { permissionsBoundary: "arn" }, { managedPolicyArns: [] }),
    }),
    slots: hasSlots ? slots : undefined,
    volumes: mostly(
      volumes.map(({ fields }) => fields),
      undefined,
    ),
    volumeMounts: sometimes(volumeMounts),
    localVolumes: sometimes(localVolumes),
    storageClasses: sometimes(
      upTo(2, (index) => {
        const [fsType, mountOptions] = filesystemAndOptions();
        return { name: mostly(`c${index}`, "c0"), fsType, mountOptions, mkfsOptions: mkfsOptions() };
      }),
    ),
  };
}

/** Every way to declare instance store: once or twice, adopted, offered, and mounted by its name or another. */
function instanceStores() {
  const volumes = [{}, { raid0: true }, { raid0: false }].flatMap((instanceStore) =>
    [{}, { adopt: true }, { adopt: false }, { persistentVolume: {} }].map((more) => ({ name: "a", instanceStore, ...more })),
  );
  const others = [[], [{ name: "b", instanceStore: {} }], [{ name: "b", sparseLoopDevice: { size: "1Gi" } }]];
  const mounts = [undefined, ...["a", "b"].map((name) => [{ device: `/dev/ivol/${name}`, path: "/data" }])];
  return volumes.flatMap((volume) =>
    others.flatMap((other) => mounts.map((volumeMounts) => ({ localVolumes: [volume, ...other], volumeMounts }))),
  );
}

/** Each field that a managed node group has a rule about, with and without settings of its own. */
function nodeGroups() {
  const part = (type: string) => ({ additionalUserData: [{ name: "a", type, content: "a" }] });
  const settings = [undefined, { amiType: "BOTTLEROCKET_ARM_64" }, { amiType: "AL2_x86_64", nodeRole: "arn" }];
  const fields = [
    ...[{ image: "ami-1" }, { slots: [{ name: "a", subnet: "subnet-1" }] }, { instanceRefresh: {} }, { maxPrice: "1" }],
    ...[{ profile: "own" }, { managedPolicyArns: [] }, { permissionsBoundary: "arn" }].map((iam) => ({ iam })),
    ...[{ instances: ["m5.large"] }, { onDemandBase: 0 }].map((mixedInstancesPolicy) => ({ mixedInstancesPolicy })),
    ...[20, 21].map((count) => ({ mixedInstancesPolicy: { instances: times(count, (index) => `m${index}.large`) } })),
    ...[{ minSize: 0 }, { maxSize: 0 }, { minSize: 0, maxSize: 1 }, { suspendProcesses: [] }, { healthCheck: {} }, { externalLoadBalancers: [] }, { localVolumes: [] }],
    ...[undefined, {}].map((persistentVolume) => ({ volumes: [{ device: "/dev/xvdd", size: 1, persistentVolume }] })),
    { localVolumes: [{ name: "a", sparseLoopDevice: { size: "1Gi" } }] },
    ...["application/toml", "text/x-shellscript"].map(part),
    ...["k8s.io/a", "node.k8s.io/a"].map((key) => ({ eks: { labels: { [key]: "b" } } })),
  ];
  return fields.flatMap((field) => settings.map((eks) => ({ launch: "EksNodeGroup", eks, ...field })));
}

/** Each way to state a volume's fate, or not to, in each kind of group that needs it. */
function fates() {
  const flags = ["persistent", "disposable", "deleteOnTermination"];
  const stated = [{}, ...flags.flatMap((flag) => [{ [flag]: true }, { [flag]: false }])];
  const groups = [{}, { instanceRefresh: {} }, { launch: "EksNodeGroup" }, { slots: [{ name: "a", subnet: "a" }] }];
  return groups.flatMap((group) =>
    stated.flatMap((fate) =>
      [undefined, {}].map((persistentVolume) => ({ ...group, volumes: [diskAt(0, { ...fate, persistentVolume })] })),
    ),
  );
}

/** What the guest can't do: run on Amazon Linux 2, create a small xfs, or hold back a unit that is no service. */
function guestLimits() {
  const mounted = (more = {}) => ({ volumes: [diskAt(0)], volumeMounts: [{ device: deviceAt(0), path: "/a", ...more }] });
  const needs = [{}, { readyCheck: "true" }, { volumeMounts: [] }, mounted()];
  const images = ["amazon/amzn2-ami-hvm-*", "ssm:/aws/service/eks/optimized-ami/1.34/amazon-linux-2023/x"];
  const classes = [undefined, {}, { mode: "Block" }, { storageClassName: "other" }];
  return [
    ...images.flatMap((image) => needs.map((need) => ({ image, ...need }))),
    ...["IVOL_SLOT", "MY_IVOL_SLOT"].map((name) => ({ slots: [{ name: "a", subnet: "a", env: { [name]: "b" } }] })),
    ...["a.service", "a.socket", "a.socket.service"].map((unit) => mounted({ services: [unit] })),
    ...["299Mi", "300Mi"].flatMap((size) =>
      classes.flatMap((persistentVolume) =>
        [{ sparseLoopDevice: { size } }, { lvmLogicalVolume: { vgName: "vg", size } }].map((backing) => ({
          storageClasses: [{ name: "ivol", fsType: "xfs" }],
          localVolumes: [{ name: "a", persistentVolume, ...backing }],
        })),
      ),
    ),
  ];
}

/** Stable addresses, generations and copies, each with what it needs and with what it can't have. */
function addressesAndGenerations() {
  const slot = (name: string, more = {}) => ({ name, subnet: "a", ...more });
  const entry = (generation: number) => ({ generation, subnet: "a", volumes: [] });
  const slots = [
    undefined,
    [slot("a")],
    ...["10.0.0.4", "10.0.0.5"].map((privateIp) => [slot("a", { privateIp: "10.0.0.4" }), slot("b", { privateIp })]),
    ...[undefined, 1, 2, 3].map((generation) => [slot("a", { generation, previous: [entry(1), entry(3)] })]),
  ];
  const others = [{}, { launch: "LaunchConfiguration" }, { associatePublicIp: false }];
  const key = "arn:aws:kms:us-west-2:111122223333:key/a";
  return [
    ...[undefined, {}].flatMap((stableAddress) =>
      slots.flatMap((each) => others.map((other) => ({ stableAddress, slots: each, ...other }))),
    ),
    ...["us-west-2", "us-west-1"].map((region) => ({ backup: { every: "1h", keep: "1d", copy: { region, keep: "1d", key } } })),
  ];
}

/** Specs as JSON carries them, each once. */
export function generatedSpecs(seed = Number(process.env.IVOL_SEED ?? 1)) {
  const random = seeded(seed);
  const tangled = times(600, () => tangledGroup(random, random.pick([2, 6, 15])));
  const specs = [
    ...edges(GROUP_SPEC, "").map(trimmed),
    ...ebsEdges(),
    ...mountOptionEdges(),
    ...aliases(),
    ...repeats(),
    ...spotPools(),
    ...nodeGroups(),
    ...instanceStores(),
    ...fates(),
    ...guestLimits(),
    ...addressesAndGenerations(),
    ...tangled,
  ];
  return [...new Set(specs.map((spec) => JSON.stringify(spec)))].map((text) => JSON.parse(text));
}
