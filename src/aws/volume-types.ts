export interface Range {
  readonly min: number;
  readonly max: number;
}

export interface VolumeTypeLimits {
  readonly size: Range;
  /** Absent where IOPS can't be set. `baseline` is the default, and valid at any size; without one, IOPS are required. */
  readonly iops?: Range & { readonly perGiB?: number; readonly baseline?: number };
  /** In MiB/s. Absent where it can't be set. */
  readonly throughput?: Range & { readonly iopsPerMiB?: number; readonly baseline: number };
  readonly boots: boolean;
  /** The newest AWS provider for Terraform that is known to refuse the type. */
  readonly refusedByProvider?: string;
  /** The lower ceilings under a launch configuration. Absent where one can't make the type at all. */
  readonly launchConfiguration?: { readonly size: number; readonly iops?: number; readonly throughput?: number };
}

/** What a gp3 volume has at any size, unless it asks for more, and at no extra price. Throughput is in MiB/s. */
export const GP3_BASELINE = { iops: 3000, throughput: 125 } as const;

/** What EBS allows. When AWS raises a limit, this is the one place to change. */
const TYPES = {
  gp3: {
    size: { min: 1, max: 65_536 },
    iops: { min: 3000, max: 80_000, perGiB: 500, baseline: GP3_BASELINE.iops },
    throughput: { min: 125, max: 2000, iopsPerMiB: 4, baseline: GP3_BASELINE.throughput },
    boots: true,
    launchConfiguration: { size: 16_384, iops: 16_000, throughput: 1000 },
  },
  // AWS's API reference gives the ranges of the adaptive types and no ratios, so none is enforced.
  gp3a: {
    size: { min: 1, max: 65_536 },
    iops: { min: 1000, max: 80_000, baseline: GP3_BASELINE.iops },
    throughput: { min: 125, max: 2000, baseline: GP3_BASELINE.throughput },
    boots: true,
    refusedByProvider: "6.25.0",
  },
  gp2: { size: { min: 1, max: 16_384 }, boots: true, launchConfiguration: { size: 16_384 } },
  io1: {
    size: { min: 4, max: 16_384 },
    iops: { min: 100, max: 64_000, perGiB: 50 },
    boots: true,
    launchConfiguration: { size: 16_384, iops: 20_000 },
  },
  io2: { size: { min: 4, max: 65_536 }, iops: { min: 100, max: 256_000, perGiB: 1000 }, boots: true },
  io2a: { size: { min: 4, max: 65_536 }, iops: { min: 100, max: 256_000 }, boots: true, refusedByProvider: "6.25.0" },
  st1: { size: { min: 125, max: 16_384 }, boots: false, launchConfiguration: { size: 16_384 } },
  sc1: { size: { min: 125, max: 16_384 }, boots: false, launchConfiguration: { size: 16_384 } },
  standard: { size: { min: 1, max: 1024 }, boots: true, launchConfiguration: { size: 1024 } },
} satisfies Record<string, VolumeTypeLimits>;

export type VolumeTypeName = keyof typeof TYPES;
export const VOLUME_TYPES: Readonly<Record<string, VolumeTypeLimits>> = TYPES;

export function volumeType(name: string): VolumeTypeLimits | undefined {
  return Object.hasOwn(VOLUME_TYPES, name) ? VOLUME_TYPES[name] : undefined;
}
