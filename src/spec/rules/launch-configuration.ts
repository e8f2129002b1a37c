import type { InstanceGroupSpec } from "../types";
import { isSet } from "../unknown-value";
import { thousands } from "../wording";
import { type Figure, limitsOf, typeOf, UNITS } from "./ebs";
import { eachEbsVolume, type EbsVolume, type RuleDefinition, rulesFor, type RuleSet, theGroup } from "./rule";

const USE_A_TEMPLATE = "Remove `launch: LaunchConfiguration` to use a launch template";

const applies = (spec: InstanceGroupSpec): boolean => spec.launch === "LaunchConfiguration";

/** Terraform makes a persistent volume itself, so these limits don't reach it. */
const isLaunched = (volume: EbsVolume, spec: InstanceGroupSpec): boolean => applies(spec) && !volume.persistent;

function ceiling(figure: Figure): RuleDefinition<EbsVolume> {
  return {
    name: `launch-configuration-${figure}`,
    summary: `Under a launch configuration, ${figure} is within the lower ceiling that it has there.`,
    check(volume, { spec, named }) {
      const [value, most] = [volume[figure], limitsOf(volume).launchConfiguration?.[figure]];
      if (!isLaunched(volume, spec) || value === undefined || most === undefined || value <= most) return undefined;
      // Where a launch template would not help, the type's own range says so.
      if (value > (limitsOf(volume)[figure]?.max ?? 0)) return undefined;
      return {
        at: figure,
        message: `A launch configuration allows ${typeOf(volume)} at most ${thousands(most)} ${UNITS[figure]}; got ${value}.`,
        fix: `${USE_A_TEMPLATE}, or set ${named(figure)} to ${most} or less.`,
      };
    },
  };
}

/** What a launch configuration can't do. */
export const LAUNCH_CONFIGURATION_RULES: readonly RuleSet[] = [
  rulesFor(eachEbsVolume, [
    {
      name: "launch-configuration-type",
      summary: "A launch configuration makes no io2 volume.",
      check(volume, { spec }) {
        if (!isLaunched(volume, spec) || limitsOf(volume).launchConfiguration !== undefined) return undefined;
        const message = `A launch configuration can't make ${typeOf(volume)} volumes.`;
        return { at: "type", message, fix: `${USE_A_TEMPLATE}, or change the type.` };
      },
    },
    {
      name: "launch-configuration-key",
      summary: "A launch configuration takes no KMS key.",
      check(volume, { spec, named }) {
        if (!isLaunched(volume, spec) || !isSet(volume, "key")) return undefined;
        const fix = `${USE_A_TEMPLATE}, or remove ${named("key")} to use the account's EBS key.`;
        return { at: "key", message: "A launch configuration can't name a KMS key.", fix };
      },
    },
    ceiling("size"),
    ceiling("iops"),
    ceiling("throughput"),
    {
      name: "launch-configuration-untagged",
      severity: "warning",
      summary: "A launch configuration can't tag volumes, so a retained one can't be traced.",
      check(volume, { spec }) {
        if (!isLaunched(volume, spec) || spec.iam?.tagUntaggedVolumes) return undefined;
        if (volume.deleteOnTermination !== false) return undefined;
        return {
          at: "deleteOnTermination",
          message: "A launch configuration can't tag volumes: once this one is detached, nothing says whose it was.",
          fix: `${USE_A_TEMPLATE}, or tag it with \`ivol protect\` while its instance runs.`,
        };
      },
    },
  ]),
  rulesFor(theGroup, [
    {
      name: "launch-configuration-mixed",
      summary: "A launch configuration takes no mixedInstancesPolicy.",
      check(spec) {
        if (!applies(spec) || !isSet(spec, "mixedInstancesPolicy")) return undefined;
        const message = "A launch configuration can't mix instance types.";
        return { at: "mixedInstancesPolicy", message, fix: `${USE_A_TEMPLATE}, or remove the policy.` };
      },
    },
    {
      name: "launch-configuration-machine-type",
      severity: "warning",
      summary: "A launch configuration can't launch an instance type released since 2023.",
      check(spec) {
        // Judged by generation, which is why it only warns: c7g is the one family of the seventh that came in 2022.
        if (!applies(spec) || !/^(?!c7g\.)[a-z]+([7-9]|\d\d)/.test(spec.machineType ?? "")) return undefined;
        return {
          at: "machineType",
          message: `A launch configuration can't launch instance types released since 2023, and ${spec.machineType} looks like one.`,
          fix: `${USE_A_TEMPLATE}, or choose an older type.`,
        };
      },
    },
  ]),
];
