import { checkMountOptions, contradiction, repetition, spelled, unmetNeed } from "../../mount-options/check";
import { allKnown, anyConflict, anyRepeated, mentioning } from "../../mount-options/patterns";
import { ANY_FILESYSTEM, FILESYSTEMS, MOUNT_OPTION_RULES, type OptionTable } from "../../mount-options/table";
import { DISK_DEFAULTS } from "../disks/defaults";
import { knownEntries } from "../unknown-value";
import { literal, matches, shownInQuotes } from "./cel";
import type { Constraint, Refusal } from "./enforcement";
import { choosing, eachItem, implies } from "./json-schema";
import { each, type RuleDefinition, type RuleSet, rulesFor } from "./rule";

/** CEL expressions for one list of mount options. */
export interface MountOptionsInCel {
  readonly filesystem: string;
  /** A list of which each item is one option, or several with commas between them. */
  readonly items: string;
  /** All of them in one string, with no comma but those between options. */
  readonly joined: string;
}

type RefusalsFor = (options: MountOptionsInCel) => Refusal[];

function perFilesystem(
  refusals: (options: MountOptionsInCel, table: OptionTable, filesystem: string) => Refusal[],
): RefusalsFor {
  return (options) =>
    Object.entries(FILESYSTEMS).flatMap(([filesystem, table]) =>
      refusals(options, table, filesystem).map((refusal) => ({
        ...refusal,
        when: `${options.filesystem} == ${literal(filesystem)} && ${refusal.when}`,
      })),
    );
}

function conflictIn({ joined }: MountOptionsInCel, { conflicts }: OptionTable): Refusal {
  return {
    when: matches(joined, anyConflict(conflicts)),
    message: conflicts.map(([one, other]) => ({
      when: `${matches(joined, mentioning(one))} && ${matches(joined, mentioning(other))}`,
      ...contradiction(spelled(one), spelled(other)),
    })),
  };
}

/** What `checkMountOptions` decides for a device with ext4 or xfs, in CEL. The CRD and the policy share it. */
export const MOUNT_OPTION_REFUSALS = {
  "mount-option-unknown": perFilesystem(({ items }, table, filesystem) => {
    const isKnown = matches("option", allKnown(table));
    const message = `${filesystem} does not take the mount option ${shownInQuotes(`${items}.filter(option, !${isKnown})[0]`)}.`;
    const fix = `Check its spelling and value in ${filesystem}(5) or mount(8); \`ivol validate\` suggests a correction.`;
    return [{ when: `!${items}.all(option, ${isKnown})`, message: { message, fix } }];
  }),
  "mount-option-conflict": (options) => {
    const { when, message } = conflictIn(options, ANY_FILESYSTEM);
    return [
      { when: `${options.filesystem} in ${literal(Object.keys(FILESYSTEMS))} && ${when}`, message },
      ...perFilesystem((_, table) => [conflictIn(options, table)])(options),
    ];
  },
  "mount-option-repeated": perFilesystem(({ joined }, { values }) => {
    const names = Object.keys(values);
    const message = names.map((name) => ({ when: matches(joined, anyRepeated([name])), ...repetition(name) }));
    return [{ when: matches(joined, anyRepeated(names)), message }];
  }),
  "mount-option-needs": perFilesystem(({ joined }, { needs }) =>
    needs.map(([setting, needed]) => ({
      when: `${matches(joined, mentioning(setting))} && !${matches(joined, mentioning(needed))}`,
      message: unmetNeed(spelled(setting), needed),
    })),
  ),
} satisfies Record<string, RefusalsFor>;

function knownOptions(field: string): Constraint[] {
  return Object.entries(FILESYSTEMS).map(([filesystem, table]) =>
    implies(
      choosing(field, [filesystem], DISK_DEFAULTS.filesystem),
      eachItem("mountOptions", { type: "string", pattern: allKnown(table) }),
    ),
  );
}

/** The rules for a subject that names its filesystem in `field`. */
function rulesOn<Field extends string>(
  field: Field,
): RuleDefinition<{ readonly mountOptions?: string[] } & { readonly [Name in Field]?: string }>[] {
  const options = { filesystem: `self.${field}`, items: "self.mountOptions", joined: "self.mountOptions.join(',')" };
  return (Object.keys(MOUNT_OPTION_REFUSALS) as (keyof typeof MOUNT_OPTION_REFUSALS)[]).map((name) => ({
    name,
    summary: MOUNT_OPTION_RULES[name],
    check(subject) {
      const known = new Map(knownEntries(() => subject.mountOptions));
      const items = Array.from(subject.mountOptions?.keys() ?? [], (index) => known.get(index) ?? "");
      // An item that is not known yet may be the one that is needed.
      if (name === "mount-option-needs" && known.size < items.length) return undefined;
      return checkMountOptions({ source: "local", filesystem: subject[field] }, items)
        .filter((problem) => problem.rule === name)
        .map(({ index, message, fix }) => ({ at: ["mountOptions", index], message, fix }));
    },
    cel: () =>
      MOUNT_OPTION_REFUSALS[name](options).map((refusal) => ({
        ...refusal,
        when: `has(self.mountOptions) && ${refusal.when}`,
        at: "mountOptions",
      })),
    json: name === "mount-option-unknown" ? () => knownOptions(field) : "it compares options that may share an item",
  }));
}

/** The guest mounts `volumeMounts`. The kubelet mounts a class's Filesystem volumes, and its Block volumes get none. */
export const MOUNT_OPTIONS_RULES: readonly RuleSet[] = [
  rulesFor(each("volumeMounts"), rulesOn("filesystem")),
  rulesFor(each("storageClasses"), rulesOn("fsType")),
];
