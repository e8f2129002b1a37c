import { Fn, Token } from "cdktf";
import { dataVolumes, mayBeRetained, rootVolume } from "../spec/defaults";
import { formatDevices, ROOT, TAG } from "../spec/tags";
import type { InstanceGroupSpec } from "../spec/types";
import type { Declarer } from "./declarer";
import { isToken, literal } from "./tokens";

export type Tags = Record<string, string>;

/** Our tags with the user's. The user's may replace `Name` and the Kubernetes tag; `ivol:` keys are refused there. */
export function withCloudLabels(declarer: Declarer, ours: Tags, cloudLabels: Tags = {}): Tags {
  // A token's keys can't be checked, so there ours win.
  if (isToken(cloudLabels))
    return Token.asStringMap(Fn.merge([cloudLabels, declarer.within("tags").local(ours).expression]));
  const theirs = Object.entries(cloudLabels).map(([key, value]) => [literal(key), literal(value)] as const);
  return { ...ours, ...Object.fromEntries(theirs) };
}

/** What only the Auto Scaling group carries, so that a plan and an audit can tell what its devices are for. */
export function deviceTags(spec: InstanceGroupSpec): Tags {
  const volumes = dataVolumes(spec);
  // A volume group may lie on the root disk too.
  const rootHoldsData = spec.localVolumes?.some((volume) => volume.rawBlockDevice === undefined) ?? false;
  const root = rootHoldsData || mayBeRetained(rootVolume(spec)) ? [] : [ROOT];
  const devices = (mark: "disposable" | "persistent"): string[] =>
    volumes.filter((volume) => volume[mark]).map((volume) => volume.device);
  return {
    [TAG.disposable]: formatDevices([...root, ...devices("disposable")]),
    ...(spec.slots && { [TAG.persistent]: formatDevices(devices("persistent")) }),
  };
}
