import { GP3_BASELINE, VOLUME_TYPES } from "../../aws/volume-types";
import {
  choice,
  type Fields,
  flag,
  integer,
  type IntegerField,
  list,
  map,
  object,
  text,
  type TextField,
} from "../field-kinds";
import { FORMS } from "../forms";
import { DISK_DEFAULTS } from "./defaults";
import type * as Spec from "./types";

/** Each volume type narrows a figure's range, and says so in a rule of its own. */
const figure = (description: string, unit: string): IntegerField => integer(description, 0, 2 ** 31 - 1, { unit });
export const arn = (description: string): TextField => text(description, 2048);

const size = figure("Size in GiB. Required without a snapshot.", "GiB");
const type = choice("The EBS volume type.", Object.keys(VOLUME_TYPES), { default: DISK_DEFAULTS.type });
const iops = figure(
  `Provisioned IOPS: ${GP3_BASELINE.iops} by default for gp3 and gp3a; required for io1, io2 and io2a.`,
  "IOPS",
);
const throughput = figure(`Provisioned MiB/s, for gp3 and gp3a: ${GP3_BASELINE.throughput} by default.`, "MiB/s");
const encrypted = flag("Whether the volume is encrypted.", { default: DISK_DEFAULTS.encrypted });
const key = arn("The KMS key that encrypts the volume. By default, the account's EBS key.");
const RETENTION = "With false it survives termination and `cdktf destroy`, and keeps costing.";
export const device = text("Where the volume is attached.", 16, { form: FORMS.device });
export const snapshotId = text("The snapshot that the volume starts from.", 32, { form: FORMS.snapshotId });
const adopt = flag("Take a filesystem or partition that is already there as it is.", { structural: true });
const devicePath = text("A device of the host.", 255, { form: FORMS.devicePath });
const quantity = text("Size, as a Kubernetes quantity.", 24, { form: FORMS.quantity });
const className = text("The name of a StorageClass.", 253, { form: FORMS.storageClass, structural: true });
const filesystem = choice("The filesystem.", ["ext4", "xfs"], { default: DISK_DEFAULTS.filesystem, structural: true });
const mkfsOptions = list("Arguments for mkfs.", 32, text("One argument.", 255, { form: FORMS.option }));
// The API server estimates a rule's cost from lengths such as these, and refuses a CRD whose rules cost too much.
const mountOptions = list("Mount options.", 16, text("One option.", 80, { form: FORMS.option }));

const persistentVolume = object<Spec.PersistentVolumeOptions>("Prepare it, and register it as a PersistentVolume.", {
  mode: choice("Filesystem formats the disk; Block never does.", ["Filesystem", "Block"], {
    default: DISK_DEFAULTS.mode,
    structural: true,
  }),
  storageClassName: { ...className, default: DISK_DEFAULTS.storageClassName },
  labels: {
    ...map(
      "Labels on the PersistentVolume.",
      16,
      text("A label's key.", 317, { form: FORMS.labelKey }),
      text("A label's value.", 63, { form: FORMS.labelValue, mayBeEmpty: true }),
    ),
    structural: true,
  },
});

export const VOLUME = object<Spec.Volume>(
  "An EBS volume.",
  {
    device,
    size,
    type,
    iops,
    throughput,
    encrypted,
    key,
    snapshotId,
    initializationRate: integer("MiB/s at which a volume that is created from a snapshot loads its data.", 100, 300),
    // No `default` here: a stored `true` would contradict `persistent`.
    deleteOnTermination: flag(`Whether the volume is deleted with its instance: true by default. ${RETENTION}`),
    disposable: flag("Losing it is expected, so `ivol review` does not fail on it.", { structural: true }),
    persistent: flag("It belongs to a slot, and a replacement instance gets it back.", { structural: true }),
    finalSnapshot: flag("Whether a persistent volume leaves a snapshot when Terraform deletes it: true by default."),
    adopt,
    persistentVolume,
  },
  ["device"],
);

const volumeMount = object<Spec.VolumeMount>(
  "A filesystem for the node itself.",
  {
    device: { ...devicePath, description: "A volume's device, or /dev/ivol/NAME for instance store." },
    filesystem,
    path: text("Where it is mounted.", 255, { form: FORMS.mountPath }),
    formatOptions: mkfsOptions,
    mountOptions,
    owner: text("The owner of the filesystem's root.", 65, { form: FORMS.owner }),
    mode: text("The permissions of the filesystem's root.", 4, { form: FORMS.fileMode }),
    services: {
      ...list(
        "systemd units that never start without this mount.",
        16,
        text("A unit's name.", 128, { form: FORMS.unit, structural: true }),
      ),
      structural: true,
    },
  },
  ["device", "path"],
);

const localVolume = object<Spec.LocalVolume>(
  "A PersistentVolume on what the host already has, with exactly one backing.",
  {
    name: text("With the host's identity, it decides the volume's UUID.", 100, { form: FORMS.name, structural: true }),
    sparseLoopDevice: object<Spec.SparseLoopDevice>("A sparse file on the root disk.", { size: quantity }, ["size"]),
    rawBlockDevice: object<Spec.RawBlockDevice>("A disk, GPT partition or logical volume.", { devicePath }, [
      "devicePath",
    ]),
    lvmLogicalVolume: object<Spec.LvmLogicalVolume>(
      "A new logical volume.",
      { vgName: text("An existing volume group.", 127, { form: FORMS.volumeGroup }), size: quantity },
      ["vgName", "size"],
    ),
    instanceStore: object<Spec.InstanceStore>("All local NVMe disks. A stop of the instance wipes them.", {
      raid0: flag("One volume across all the disks, instead of one for each.", { structural: true }),
    }),
    adopt,
    persistentVolume,
  },
  ["name"],
);

const storageClass = object<Spec.StorageClass>(
  "How the Filesystem volumes of a class are formatted and mounted.",
  { name: className, fsType: filesystem, mkfsOptions, mountOptions },
  ["name"],
);

/** The devices' names must fit the 256 characters of one tag. */
const MAX_VOLUMES = 40;

/** The fields that say which EBS volumes an instance has. */
export const VOLUME_SET = object<Spec.VolumeSetSpec>("The EBS volumes of an instance.", {
  rootVolumeSize: { ...size, description: "The root's size in GiB: by default 128, or what `role` says." },
  rootVolumeType: type,
  rootVolumeIops: iops,
  rootVolumeThroughput: throughput,
  rootVolumeEncryption: encrypted,
  rootVolumeEncryptionKey: key,
  rootVolumeDeleteOnTermination: flag(`Whether the root volume is deleted with its instance. ${RETENTION}`, {
    default: DISK_DEFAULTS.deleteOnTermination,
  }),
  volumes: list("EBS volumes beside the root.", MAX_VOLUMES, VOLUME, "device"),
});

export const DISKS: Fields<Spec.DiskSpec> = {
  ...VOLUME_SET.fields,
  rootVolumeOptimization: flag("Whether instances are EBS-optimised. By default, as the instance type has it."),
  volumeMounts: list("Filesystems for the node itself.", MAX_VOLUMES, volumeMount, "device"),
  localVolumes: list("PersistentVolumes on what the host already has.", 64, localVolume, "name"),
  storageClasses: list("How each class formats and mounts.", 16, storageClass, "name"),
};
