import { nearest } from "../text/suggest";
import { quoted } from "../text/wording";
import {
  ANY_FILESYSTEM,
  DEFAULT_FILESYSTEM,
  DEVICE_SOURCES,
  EBS_CSI_DRIVERS,
  FILESYSTEMS,
  type MountOptionRule,
  ONE_OPTION,
  type OptionTable,
  type OptionForms,
  SOURCES_WITHOUT_OPTIONS,
  USERSPACE,
  type OptionValue,
} from "./table";

/** What the options are for. */
export interface MountTarget {
  /** The field of a PersistentVolume's spec that names its source: `local`, `hostPath`, `csi`, `nfs` and so on. */
  readonly source: string;
  /** For `csi`, the driver's name. Only the options of the EBS drivers are known. */
  readonly driver?: string;
  /** @default "Filesystem" */
  readonly mode?: "Filesystem" | "Block";
  /** @default "ext4" */
  readonly filesystem?: string;
}

export interface MountOptionProblem {
  /** A stable name, such as `mount-option-unknown`. */
  readonly rule: string;
  /** The position, in the list that was given, of the item at fault. */
  readonly index: number;
  readonly message: string;
  readonly fix: string;
}

interface Option {
  readonly text: string;
  readonly index: number;
}

type OptionFault = Pick<MountOptionProblem, "message" | "fix">;

const problem = (rule: MountOptionRule, index: number, fault: OptionFault): MountOptionProblem => ({
  rule,
  index,
  ...fault,
});

/**
 * Everything that is wrong with a list of mount options. An item may hold several, joined by commas. The options of a
 * source or filesystem that is not known here pass through.
 */
export function checkMountOptions(target: MountTarget, mountOptions: readonly string[]): MountOptionProblem[] {
  if (mountOptions.length === 0) return [];
  if (target.mode === "Block") return [problem("mount-options-not-taken", 0, NOT_FOR_BLOCK)];
  if (SOURCES_WITHOUT_OPTIONS.includes(target.source)) {
    return [problem("mount-options-not-taken", 0, notForSource(target.source))];
  }
  const filesystem = target.filesystem || DEFAULT_FILESYSTEM;
  const table = optionTable(target);
  if (table === undefined) return [];

  const options = split(mountOptions);
  return [
    ...options
      .filter(({ text }) => !takes(table, text))
      .map(({ text, index }) => problem("mount-option-unknown", index, whyRefused(text, filesystem, table))),
    ...conflicts(options, table),
    ...repeats(options, table),
    ...unmetNeeds(options, table),
  ].sort((a, b) => a.index - b.index);
}

/** Whether the options of a target are checked at all. */
export function knowsOptionsOf(target: MountTarget): boolean {
  return (
    target.mode === "Block" || SOURCES_WITHOUT_OPTIONS.includes(target.source) || optionTable(target) !== undefined
  );
}

function optionTable({ source, driver = "", filesystem }: MountTarget): OptionTable | undefined {
  const isDevice = source === "csi" ? EBS_CSI_DRIVERS.includes(driver) : DEVICE_SOURCES.includes(source);
  return isDevice ? own(FILESYSTEMS, filesystem || DEFAULT_FILESYSTEM) : undefined;
}

export const NOT_FOR_BLOCK: OptionFault = {
  message: "A Block volume is never mounted, so it takes no mount options.",
  fix: "Remove mountOptions, or use the mode Filesystem.",
};

export const notForSource = (source: string): OptionFault => ({
  message: `Kubernetes gives a ${source} volume no mount options.`,
  fix: "Remove mountOptions.",
});

export const contradiction = (one: string, other: string): OptionFault => ({
  message: `${one} contradicts ${other}.`,
  fix: "Keep one of them.",
});

export const repetition = (name: string): OptionFault => ({
  message: `${name} is set more than once.`,
  fix: "Keep one.",
});

export const unmetNeed = (option: string, needed: OptionForms): OptionFault => ({
  message: `${option} does not mount without ${spelled(needed)}.`,
  fix: "Add that, or remove this option.",
});

export const spelled = (setting: OptionForms): string => setting.map((each) => each.replace(/=$/, "")).join(" or ");

function own<Entry>(entries: Readonly<Record<string, Entry>>, name: string): Entry | undefined {
  return Object.hasOwn(entries, name) ? entries[name] : undefined;
}

/** Joins the items and splits them again, as the kubelet and mount(8) do. */
function split(items: readonly string[]): Option[] {
  let [index, end] = [-1, 0];
  return [...items.join(",").matchAll(new RegExp(ONE_OPTION, "g"))].map((match) => {
    while (end <= match.index) end += (items[++index] ?? "").length + 1;
    return { text: match[0], index };
  });
}

const matches = (pattern: string, text: string): boolean => new RegExp(`^(${pattern})$`).test(text);
const nameOf = (option: string): string => option.split("=", 1).join();
const flagsOf = (table: OptionTable): string[] => [...ANY_FILESYSTEM.flags, ...table.flags];

function valueOf(table: OptionTable, name: string): OptionValue | undefined {
  return own(table.values, name) ?? own(ANY_FILESYSTEM.values, name);
}

function takes(table: OptionTable, option: string): boolean {
  if (flagsOf(table).includes(option) || matches(USERSPACE, option)) return true;
  const name = nameOf(option);
  const value = valueOf(table, name);
  return value !== undefined && matches(value.pattern, option.slice(name.length + 1));
}

function whyRefused(option: string, filesystem: string, table: OptionTable): OptionFault {
  const name = nameOf(option);
  const got = quoted(option);
  const value = valueOf(table, name);
  if (value !== undefined) {
    const words = value.samples.filter((sample) => /^[a-z]/.test(sample));
    const meant = nearest(option.slice(name.length + 1), words);
    const fix = meant === undefined ? `Write it like ${name}=${value.samples[0]}.` : `Did you mean ${name}=${meant}?`;
    return { message: `${name} takes ${value.expected}; got ${got}.`, fix };
  }
  if (flagsOf(table).includes(name)) return { message: `${name} takes no value; got ${got}.`, fix: `Write ${name}.` };
  if (table.removed.includes(name)) {
    return {
      message: `Linux has removed ${name} from ${filesystem}, and refuses to mount with it.`,
      fix: "Remove it.",
    };
  }
  const other = Object.entries(FILESYSTEMS).find(([, each]) => each.flags.includes(name) || valueOf(each, name))?.[0];
  if (other !== undefined) {
    return { message: `${name} is an option of ${other}, not of ${filesystem}.`, fix: `Remove it, or use ${other}.` };
  }
  return { message: `${filesystem} has no mount option ${got}.`, fix: suggestion(option, table) };
}

function suggestion(option: string, table: OptionTable): string {
  if (/\s/.test(option)) return "Write one option for each list item, with no spaces.";
  const name = nameOf(option);
  if (/^(uid|gid|[udf]mask)$/.test(name)) {
    return "This filesystem stores owners and permissions itself. Set the mount's owner and mode, or a pod's fsGroup.";
  }
  // An option with a value can't have been meant as a flag.
  const withValue = Object.keys({ ...ANY_FILESYSTEM.values, ...table.values });
  const meant = nearest(name, name === option ? [...flagsOf(table), ...withValue] : withValue);
  if (meant !== undefined) return `Did you mean ${meant}${option.slice(name.length, name.length + 60)}?`;
  return "Remove it. An option for a program other than the kernel starts with x-.";
}

function mentions(options: readonly Option[], setting: OptionForms): Option[] {
  return options.filter(({ text }) =>
    setting.some((each) => (each.endsWith("=") ? text.startsWith(each) : text === each)),
  );
}

function conflicts(options: readonly Option[], table: OptionTable): MountOptionProblem[] {
  return [...ANY_FILESYSTEM.conflicts, ...table.conflicts].flatMap(([left, right]) => {
    const [[one], [other]] = [mentions(options, left), mentions(options, right)];
    if (one === undefined || other === undefined) return [];
    const [earlier, later] = one.index <= other.index ? [one, other] : [other, one];
    return [problem("mount-option-conflict", later.index, contradiction(later.text, earlier.text))];
  });
}

function repeats(options: readonly Option[], table: OptionTable): MountOptionProblem[] {
  return Object.keys(table.values).flatMap((name) => {
    const second = mentions(options, [`${name}=`])[1];
    return second === undefined ? [] : [problem("mount-option-repeated", second.index, repetition(name))];
  });
}

function unmetNeeds(options: readonly Option[], table: OptionTable): MountOptionProblem[] {
  return table.needs.flatMap(([setting, needed]) => {
    const [given] = mentions(options, setting);
    if (given === undefined || mentions(options, needed).length > 0) return [];
    return [problem("mount-option-needs", given.index, unmetNeed(nameOf(given.text), needed))];
  });
}
