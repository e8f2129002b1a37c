import type { PlacementSpec } from "./types";

/** What an omitted field of the instances means. */
export const INSTANCE_DEFAULTS = {
  role: "Node",
  httpTokens: "required",
  httpPutResponseHopLimit: 1,
  minHealthyPercentage: 90,
} as const;

export function groupSize(spec: PlacementSpec): { readonly minSize: number; readonly maxSize: number } {
  if (spec.slots !== undefined) {
    const running = spec.slots.filter((slot) => !slot.paused).length;
    return { minSize: running, maxSize: running };
  }
  const minSize = spec.minSize ?? (spec.maxSize === 0 ? 0 : 1);
  return { minSize, maxSize: spec.maxSize ?? minSize };
}

/** The guest bootstrap's part of the user data. cloud-init runs scripts in the order of their names. */
export const GUEST_SCRIPT_NAME = "00-ivol.sh";
