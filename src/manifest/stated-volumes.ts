/** What the dialects of other tools' fleets share: EBS's rules, in each tool's own words. */
import { attachmentPoint, compareDevices } from "../aws/devices";
import { volumeType } from "../aws/volume-types";
import { FORMS } from "../spec/forms";
import { error, formatPath, type Path, type Problem, warning } from "../spec/problem";
import { ebsProblems } from "../spec/rules/ebs";
import type { StatedVolume } from "../spec/stated-group";
import { quoted } from "../text/wording";

/** A volume with its place in the document. */
export interface PlacedVolume {
  readonly volume: StatedVolume;
  /** Where its EBS settings are, and its device. */
  readonly path: Path;
  readonly devicePath: Path;
}

/** What a tool calls each of a volume's settings. */
export type SettingNames = Readonly<Record<string, string>>;

/** Rules that speak of Terraform, or that each tool has its own form of. */
const TOOLS_OWN = ["type-needs-newer-provider", "size-required"];

export function volumeProblems(placed: readonly PlacedVolume[], names: SettingNames): Problem[] {
  const taken = new Map<string, PlacedVolume>();
  return placed.flatMap((each) => {
    const { volume, path, devicePath } = each;
    // Unlike a manifest, EC2 does not take a key to mean encryption.
    const encrypted = volume.encrypted ?? volume.key === undefined;
    const found: Problem[] = ebsProblems(
      { ...volume, encrypted, root: volume.root || undefined },
      (field) => names[field] ?? field,
    )
      .filter(({ rule }) => !TOOLS_OWN.includes(rule))
      .map((problem) => ({ ...problem, path: [...path, ...problem.path] }));
    const { device } = volume;
    if (device === undefined) return found;
    const twin = taken.get(attachmentPoint(device));
    taken.set(attachmentPoint(device), twin ?? each);
    if (twin !== undefined) {
      const message = `${device} is the same attachment point as ${twin.volume.device} in ${formatPath(twin.devicePath)}.`;
      found.push(error("device-duplicate", devicePath, message, "Give each volume its own letter."));
    }
    // EC2 also takes a name without /dev/, and the tools pass on whatever is written.
    if (!new RegExp(FORMS.device.pattern).test(device.replace(/^(?=sd|xvd)/, "/dev/"))) {
      const message = `This goes to EC2 as a device's name, and EC2 launches no instance with one like ${quoted(device)}.`;
      found.push(warning(FORMS.device.rule, devicePath, message, `Write it like ${FORMS.device.example}.`));
    }
    return found;
  });
}

/** The root first, and each figure that its type has by default. An image has a root even where nothing maps it. */
export function asLaunched(volumes: readonly StatedVolume[]): StatedVolume[] {
  const others = volumes.filter(({ root }) => !root).sort((a, b) => compareDevices(a.device ?? "", b.device ?? ""));
  return [volumes.find(({ root }) => root) ?? { root: true }, ...others].map((volume) => {
    const limits = volumeType(volume.type ?? "");
    const [iops, throughput] = [
      volume.iops ?? limits?.iops?.baseline,
      volume.throughput ?? limits?.throughput?.baseline,
    ];
    return { ...volume, iops, throughput };
  });
}
