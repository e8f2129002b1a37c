import type { VolumeTypeName } from "../../aws/volume-types";
import type { Resolvable, Suggested } from "../field-kinds";

/** How a prepared disk is offered to Kubernetes. */
export interface PersistentVolumeOptions {
  /**
   * `Filesystem` formats the disk. `Block` hands it to the pod raw, and never formats it.
   * @default "Filesystem"
   */
  readonly mode?: "Filesystem" | "Block";
  /**
   * The StorageClass that claims ask for. An entry of `storageClasses` with this name says how to format and mount.
   * @default "ivol"
   */
  readonly storageClassName?: string;
  /** Labels on the PersistentVolume. @default - none */
  readonly labels?: Record<string, string>;
}

/** An EBS volume beside the root. */
export interface Volume {
  /** Where it is attached, such as `/dev/xvdd`. */
  readonly device: string;
  /**
   * Size in GiB.
   * @default - the snapshot's size; required without `snapshotId`
   */
  readonly size?: number;
  /**
   * `gp3`, `gp3a`, `gp2`, `io1`, `io2`, `io2a`, `st1`, `sc1` or `standard`.
   * @default "gp3"
   */
  readonly type?: Suggested<VolumeTypeName>;
  /**
   * Provisioned IOPS. Required for io1, io2 and io2a.
   * @default - gp3's baseline
   */
  readonly iops?: number;
  /**
   * Provisioned MiB/s, for gp3 and gp3a.
   * @default - gp3's baseline
   */
  readonly throughput?: number;
  /**
   * Whether it is encrypted.
   * @default true
   */
  readonly encrypted?: boolean | Resolvable;
  /**
   * The KMS key that encrypts it. The key's policy must let the Auto Scaling service-linked role use it.
   * @default - the account's EBS key
   */
  readonly key?: string;
  /**
   * The snapshot that it starts from.
   * @default - it starts blank
   */
  readonly snapshotId?: string;
  /**
   * How fast a volume that is created from a snapshot loads its data: 100 to 300 MiB/s. AWS bills it by the GiB.
   * @default - each block is loaded when it is first read
   */
  readonly initializationRate?: number;
  /**
   * Whether it is deleted with its instance. With `false` it survives termination and `cdktf destroy`, and keeps
   * costing until someone deletes it. A running instance keeps the value that it was launched with.
   * @default true
   */
  readonly deleteOnTermination?: boolean | Resolvable;
  /**
   * Losing it is expected, so `ivol review` shows the loss without failing on it.
   * @default false
   */
  readonly disposable?: boolean;
  /**
   * It belongs to a slot instead of an instance, and a replacement instance gets it back. Needs `slots`.
   * @default false
   */
  readonly persistent?: boolean;
  /**
   * Whether a persistent volume leaves a snapshot when Terraform deletes it.
   * @default true
   */
  readonly finalSnapshot?: boolean | Resolvable;
  /**
   * Take a filesystem or partition that is already on the disk as it is, instead of refusing the disk.
   * @default false
   */
  readonly adopt?: boolean;
  /**
   * Prepare it in the guest and register it as a PersistentVolume.
   * @default - it is not registered
   */
  readonly persistentVolume?: PersistentVolumeOptions;
}

/** A filesystem for the node itself. */
export interface VolumeMount {
  /** The `device` of one of the group's volumes, or `/dev/ivol/NAME` for the local volume on instance store. */
  readonly device: string;
  /**
   * `ext4` or `xfs`.
   * @default "ext4"
   */
  readonly filesystem?: "ext4" | "xfs";
  /** Where it is mounted. */
  readonly path: string;
  /** Arguments for `mkfs`. @default - none */
  readonly formatOptions?: string[];
  /** Mount options. @default - none */
  readonly mountOptions?: string[];
  /**
   * The owner of the filesystem's root, as `user` or `user:group`, by name or by id.
   * @default - it is left as it is
   */
  readonly owner?: string;
  /**
   * The permissions of the filesystem's root, in octal, such as `"0750"`.
   * @default - they are left as they are
   */
  readonly mode?: string;
  /** systemd units that never start without this mount. @default - none */
  readonly services?: string[];
}

/** A sparse file on the root disk, attached as a loop device. */
export interface SparseLoopDevice {
  /** A Kubernetes quantity, such as `10Gi`. */
  readonly size: string;
}

/** A disk, GPT partition or logical volume that the host already has. */
export interface RawBlockDevice {
  /** Any of the device's names under `/dev`. */
  readonly devicePath: string;
}

/** A logical volume, created in a volume group that the host already has. */
export interface LvmLogicalVolume {
  /** The volume group. */
  readonly vgName: string;
  /** A Kubernetes quantity, such as `10Gi`. */
  readonly size: string;
}

/** All the instance's local NVMe disks. They keep their data over a reboot, and lose it at a stop. */
export interface InstanceStore {
  /**
   * Make one volume across all the disks, instead of one for each.
   * @default false
   */
  readonly raid0?: boolean;
}

/** A PersistentVolume on something that the host already has. It takes exactly one backing. */
export interface LocalVolume {
  /** With the host's identity, the name decides the volume's UUID: renaming it creates another volume. */
  readonly name: string;
  /** Back it with a sparse file. */
  readonly sparseLoopDevice?: SparseLoopDevice;
  /** Back it with an existing device. */
  readonly rawBlockDevice?: RawBlockDevice;
  /** Back it with a new logical volume. */
  readonly lvmLogicalVolume?: LvmLogicalVolume;
  /** Back it with instance store. With `raid0`, a mount of `/dev/ivol/NAME` takes it for the node instead. */
  readonly instanceStore?: InstanceStore;
  /**
   * Take a filesystem or partition that is already on the device as it is, instead of refusing the device.
   * @default false
   */
  readonly adopt?: boolean;
  /**
   * How it is offered to Kubernetes.
   * @default - Filesystem mode, in the class `ivol`
   */
  readonly persistentVolume?: PersistentVolumeOptions;
}

/** How the Filesystem volumes of a class are formatted and mounted. */
export interface StorageClass {
  /** The name that `storageClassName` refers to. */
  readonly name: string;
  /**
   * `ext4` or `xfs`.
   * @default "ext4"
   */
  readonly fsType?: "ext4" | "xfs";
  /** Arguments for `mkfs`. @default - none */
  readonly mkfsOptions?: string[];
  /** Mount options. @default - none */
  readonly mountOptions?: string[];
}

/** The EBS volumes of an instance. */
export interface VolumeSetSpec {
  /**
   * The root volume's size in GiB.
   * @default - 128; by `role`, 64 for a control plane and 32 for a bastion
   */
  readonly rootVolumeSize?: number;
  /**
   * The root volume's type: any but `st1` and `sc1`.
   * @default "gp3"
   */
  readonly rootVolumeType?: Suggested<VolumeTypeName>;
  /**
   * The root volume's provisioned IOPS. Required for io1, io2 and io2a.
   * @default - gp3's baseline
   */
  readonly rootVolumeIops?: number;
  /**
   * The root volume's provisioned MiB/s, for gp3 and gp3a.
   * @default - gp3's baseline
   */
  readonly rootVolumeThroughput?: number;
  /**
   * Whether the root volume is encrypted.
   * @default true
   */
  readonly rootVolumeEncryption?: boolean | Resolvable;
  /**
   * The KMS key that encrypts the root volume.
   * @default - the account's EBS key
   */
  readonly rootVolumeEncryptionKey?: string;
  /**
   * Whether the root volume is deleted with its instance. With `false` it survives termination and `cdktf destroy`,
   * and keeps costing until someone deletes it. A running instance keeps the value that it was launched with.
   * @default true
   */
  readonly rootVolumeDeleteOnTermination?: boolean | Resolvable;
  /** EBS volumes beside the root. Their order has no meaning. @default - none */
  readonly volumes?: Volume[];
}

/** All the disks of an instance, and what the guest makes of them. */
export interface DiskSpec extends VolumeSetSpec {
  /**
   * Whether instances are EBS-optimised.
   * @default - as the instance type has it
   */
  readonly rootVolumeOptimization?: boolean | Resolvable;
  /** Filesystems for the node itself. @default - none */
  readonly volumeMounts?: VolumeMount[];
  /** PersistentVolumes on what the host already has. @default - none */
  readonly localVolumes?: LocalVolume[];
  /**
   * How each class formats and mounts.
   * @default - a class that is not listed is ext4 with no options
   */
  readonly storageClasses?: StorageClass[];
}
