import type { VolumeTypeLimits } from "../../aws/volume-types";
import type { InstanceGroupSpec } from "../group";
import { isSet } from "../unknown-value";
import { isTrue, shown } from "./cel";
import {
  bounded,
  byType,
  type Figure,
  limitsOf,
  ofType,
  TYPE,
  typeIs,
  typeNames,
  typeOf,
  typesWith,
  UNITS,
} from "./ebs";
import type { Constraint, JsonSchema, RulePlace, Refusal, Wording } from "./enforcement";
import { having, implies, without } from "./json-schema";
import { eachEbsVolume, type WrittenVolume, type RuleDefinition, type RuleSet, rulesFor, theGroup } from "./rule";

const USE_A_TEMPLATE = "Remove `launch: LaunchConfiguration` to use a launch template";

const applies = (spec: InstanceGroupSpec): boolean => spec.launch === "LaunchConfiguration";

/** Terraform creates a persistent volume itself, so these limits don't reach it. */
const isLaunched = (volume: WrittenVolume, spec: InstanceGroupSpec): boolean => applies(spec) && !volume.persistent;

const APPLIES_IN_CEL = "spec.launch == 'LaunchConfiguration'";
const APPLIES_IN_JSON = having({ launch: { const: "LaunchConfiguration" } });

const ifLaunched = ({ root }: RulePlace, refusal: Refusal): Refusal => ({
  ...refusal,
  given: APPLIES_IN_CEL,
  when: root ? refusal.when : `${refusal.when} && !${isTrue("self.persistent")}`,
});

const launchedAre = ({ root }: RulePlace, schema: JsonSchema): Constraint => ({
  given: APPLIES_IN_JSON,
  schema: root ? schema : { if: { properties: { persistent: { const: false } } }, then: schema },
});

const isUnavailable = (limits: VolumeTypeLimits): boolean => limits.launchConfiguration === undefined;
const AVAILABLE_TYPES = typeNames((limits) => !isUnavailable(limits));

const cannotMake = (type: string): Wording => ({
  message: `A launch configuration can't create ${type} volumes.`,
  fix: `${USE_A_TEMPLATE}, or change the type.`,
});

const noKey = (field: string): Wording => ({
  message: "A launch configuration can't name a KMS key.",
  fix: `${USE_A_TEMPLATE}, or remove ${field} to use the account's EBS key.`,
});

const NO_MIX: Wording = {
  message: "A launch configuration can't mix instance types.",
  fix: `${USE_A_TEMPLATE}, or remove the policy.`,
};

function ceiling(figure: Figure): RuleDefinition<WrittenVolume> {
  const ceilingOf = (limits: VolumeTypeLimits): number | undefined => limits.launchConfiguration?.[figure];
  const wording = (field: string, type: string, most: string, value: string): Wording => ({
    message: `A launch configuration allows ${type} at most ${most} ${UNITS[figure]}; got ${value}.`,
    fix: `${USE_A_TEMPLATE}, or set ${field} to ${most} or less.`,
  });
  return {
    name: `launch-configuration-${figure}`,
    summary: `Under a launch configuration, ${figure} is within the lower ceiling that it has there.`,
    check(volume, { spec, named }) {
      const [value, most] = [volume[figure], ceilingOf(limitsOf(volume))];
      if (!isLaunched(volume, spec) || value === undefined || most === undefined || value <= most) return undefined;
      // Where a launch template would not help, the type's own range says so.
      if (value > (limitsOf(volume)[figure]?.max ?? 0)) return undefined;
      return { at: figure, ...wording(named(figure), typeOf(volume), String(most), String(value)) };
    },
    cel(place) {
      const [value, most] = [`self.${figure}`, byType(ceilingOf)];
      return ifLaunched(place, {
        when: `has(${value}) && ${typeIs(ceilingOf)} && ${value} > ${most}`,
        at: figure,
        message: wording(place.named(figure), TYPE, shown(most), shown(value)),
      });
    },
    json: (place) =>
      typesWith(ceilingOf).map(([type, maximum]) =>
        launchedAre(place, implies(ofType(place.named, [type]), bounded(place.named(figure), { maximum })).schema),
      ),
  };
}

/** What a launch configuration can't do. */
export const LAUNCH_CONFIGURATION_RULES: readonly RuleSet[] = [
  rulesFor(eachEbsVolume, [
    {
      name: "launch-configuration-type",
      summary: "A launch configuration creates no io2, io2a or gp3a volume.",
      check(volume, { spec }) {
        if (!isLaunched(volume, spec) || !isUnavailable(limitsOf(volume))) return undefined;
        return { at: "type", ...cannotMake(typeOf(volume)) };
      },
      cel: (place) => ifLaunched(place, { when: typeIs(isUnavailable), at: "type", message: cannotMake(TYPE) }),
      json: (place) => launchedAre(place, ofType(place.named, AVAILABLE_TYPES)),
    },
    {
      name: "launch-configuration-key",
      summary: "A launch configuration takes no KMS key.",
      check(volume, { spec, named }) {
        if (!isLaunched(volume, spec) || !isSet(volume, "key")) return undefined;
        return { at: "key", ...noKey(named("key")) };
      },
      cel: (place) => ifLaunched(place, { when: "has(self.key)", at: "key", message: noKey(place.named("key")) }),
      json: (place) => launchedAre(place, without(place.named("key"))),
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
        return { at: "mixedInstancesPolicy", ...NO_MIX };
      },
      cel: () => ({
        given: APPLIES_IN_CEL,
        when: "has(self.mixedInstancesPolicy)",
        at: "mixedInstancesPolicy",
        message: NO_MIX,
      }),
      json: () => implies(APPLIES_IN_JSON, without("mixedInstancesPolicy")),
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
