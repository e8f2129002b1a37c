import { ANY_FILESYSTEM, FILESYSTEMS } from "../../src/mount-options/table";

/** Each option of a filesystem, with each sample value, and after it the options that it needs. */
export function everyOption(filesystem: string) {
  const table = FILESYSTEMS[filesystem]!;
  const options = [ANY_FILESYSTEM, table].flatMap(({ flags, values }) => [
    ...flags,
    ...Object.entries(values).flatMap(([name, { samples }]) => samples.map((sample) => `${name}=${sample}`)),
  ]);
  const isOne = (option: string, setting: readonly string[]) =>
    setting.some((each) => (each.endsWith("=") ? option.startsWith(each) : option === each));
  return [...options, "x-systemd.device-timeout=30"].map((option) => [
    option,
    ...table.needs
      .filter(([setting]) => isOne(option, setting))
      .map(([, needed]) => options.find((other) => isOne(other, needed))!),
  ]);
}
