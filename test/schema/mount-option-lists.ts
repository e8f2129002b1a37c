import { ANY_FILESYSTEM, FILESYSTEMS, type OptionForms } from "../../src/mount-options/table";
import { everyOption } from "../mount-options/every-option";
import type { Random } from "./random";

const OPTIONS = Object.fromEntries(Object.keys(FILESYSTEMS).map((name) => [name, everyOption(name)]));

const NEAR_MISSES = [
  ...["commit=1000000", "commit=08", "commit=-1", "commit=", "commit", "stripe=1000000000", "journal_ioprio=8"],
  ...[
    "inode_readahead_blks=3",
    "logbufs=1",
    "logbufs=9",
    "logbsize=8k",
    "logbsize=512k",
    "allocsize=2k",
    "allocsize=2g",
  ],
  ...["data=orderd", "barrier=2", "ro=1", "RO", "x-", "X-mount.mkdir", "nono", "noatime,", ",", "bind", "nfsvers=4.1"],
];

/** Lists for a filesystem that are each at one edge of the table: every option, conflict, repeat and need. */
export function edgeLists(filesystem: string) {
  const table = FILESYSTEMS[filesystem]!;
  const all = Object.values(OPTIONS).flat();
  const spellings = (setting: OptionForms) =>
    setting.map((each) => (each.endsWith("=") ? all.find(([option]) => option!.startsWith(each))![0]! : each));
  const clashes = [...ANY_FILESYSTEM.conflicts, ...table.conflicts].flatMap(([left, right]) =>
    spellings(left).flatMap((one) => spellings(right).map((other) => [one, other])),
  );
  return [
    ...OPTIONS[filesystem]!,
    ...clashes.map(([one, other], index) => (index % 2 ? [one!, other!] : [`${other},nofail,${one}`])),
    ...Object.entries(table.values).map(([name, { samples }]) => [
      `${name}=${samples[0]}`,
      `${name}=${samples.at(-1)}`,
    ]),
    ...table.needs.flatMap(([setting]) => spellings(setting).map((option) => [option])),
    ...[...table.removed, ...NEAR_MISSES].map((option) => [option]),
  ];
}

/** A few options, mostly the filesystem's own. */
export function randomList(random: Random, filesystem: string, faultPercent: number) {
  const options = random.upTo(3, () => {
    const own = random.pick(OPTIONS[filesystem] ?? OPTIONS.ext4!);
    if (!random.percent(faultPercent)) return own;
    const foreign = random.pick(random.pick(Object.values(OPTIONS)))[0]!;
    return [random.pick([foreign, own[0]!.slice(0, -1), `no${own[0]}`, random.pick(NEAR_MISSES)])];
  });
  return random.percent(20) ? options.map((each) => each.join()) : options.flat();
}
