import type { LaunchKind } from "./instances/launch-kinds";

/** A volume as another tool's file states it. What is left out is unknown: the image or the account decides. */
export interface StatedVolume {
  /** Absent for a root that the image names. */
  readonly device?: string;
  readonly root: boolean;
  readonly size?: number;
  readonly type?: string;
  readonly iops?: number;
  readonly throughput?: number;
  readonly encrypted?: boolean;
  readonly key?: string;
  readonly snapshotId?: string;
  readonly deleteOnTermination?: boolean;
  readonly disposable?: boolean;
}

/** A group that another tool deploys. It can be checked and shown, and nothing else reads it. */
export interface StatedGroup {
  readonly name: string;
  readonly cluster?: string;
  readonly launch: LaunchKind | "Karpenter";
  /** Absent where the file does not decide it. */
  readonly size?: { readonly minSize: number; readonly maxSize: number };
  /** The root is first. */
  readonly volumes: readonly StatedVolume[];
  /** What limits the list of volumes. */
  readonly caveat?: string;
}
