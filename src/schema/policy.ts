import { NOT_FOR_BLOCK, notForSource } from "../mount-options/check";
import { DEFAULT_FILESYSTEM, DEVICE_SOURCES, EBS_CSI_DRIVERS, MOUNT_OPTION_RULES, type MountOptionRule, ONE_OPTION, SOURCES_WITHOUT_OPTIONS } from "../mount-options/table";
import { API } from "../spec/group";
import { literal } from "../spec/rules/cel";
import type { Refusal } from "../spec/rules/enforcement";
import { MOUNT_OPTION_REFUSALS } from "../spec/rules/mount-options";
import { messages } from "./validations";

const NAME = `mount-options.${API.group}`;

const IS_BLOCK = "object.spec.volumeMode == 'Block'";

const hasSource = (source: string): string => `has(object.spec.${source})`;

/** Empty for a source whose options pass through. */
function filesystem(): string {
  const of = (fsType: string): string =>
    `(has(${fsType}) && ${fsType} != '' ? ${fsType} : ${literal(DEFAULT_FILESYSTEM)})`;
  const sources = DEVICE_SOURCES.map((source) => `${hasSource(source)} ? ${of(`object.spec.${source}.fsType`)} : `);
  const isEbs = `${hasSource("csi")} && object.spec.csi.driver in ${literal(EBS_CSI_DRIVERS)}`;
  return `${sources.join("")}${isEbs} ? ${of("object.spec.csi.fsType")} : ''`;
}

function validations(name: MountOptionRule, refusals: readonly Refusal[]): object[] {
  return refusals.map(({ when, message }) => ({
    expression: `!(${when})`,
    ...messages({ name, summary: MOUNT_OPTION_RULES[name] }, message),
  }));
}

/** A ValidatingAdmissionPolicy that refuses the PersistentVolumes that `ivol validate` does, and its binding. */
export function mountOptionsPolicy(): object[] {
  const options = { filesystem: "variables.filesystem", items: "variables.options", joined: "variables.joined" };
  const policy = {
    failurePolicy: "Fail",
    matchConstraints: {
      resourceRules: [
        { apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE", "UPDATE"], resources: ["persistentvolumes"] },
      ],
    },
    matchConditions: [
      { name: "has-options", expression: "has(object.spec.mountOptions) && size(object.spec.mountOptions) > 0" },
      // A volume from before the policy must still be bound, labelled, resized and deleted.
      {
        name: "options-are-new",
        expression:
          "oldObject == null || !has(oldObject.spec.mountOptions) || object.spec.?mountOptions.orValue([]) != oldObject.spec.mountOptions",
      },
    ],
    variables: [
      { name: "filesystem", expression: filesystem() },
      { name: "options", expression: `object.spec.mountOptions.join(',').findAll(${literal(ONE_OPTION)})` },
      // A comma within quotes must not look like the start of an option.
      { name: "joined", expression: "variables.options.map(option, option.replace(',', ';')).join(',')" },
    ],
    validations: [
      ...validations("mount-options-not-taken", [
        { when: IS_BLOCK, message: NOT_FOR_BLOCK },
        ...SOURCES_WITHOUT_OPTIONS.map((source) => ({ when: hasSource(source), message: notForSource(source) })),
      ]),
      ...Object.entries(MOUNT_OPTION_REFUSALS).flatMap(([name, refusals]) =>
        validations(name as MountOptionRule, refusals(options)),
      ),
    ],
  };
  const object = (kind: string, spec: object): object => ({
    apiVersion: "admissionregistration.k8s.io/v1",
    kind,
    metadata: { name: NAME },
    spec,
  });
  return [
    object("ValidatingAdmissionPolicy", policy),
    object("ValidatingAdmissionPolicyBinding", { policyName: NAME, validationActions: ["Deny"] }),
  ];
}
