/** The values that an option takes. */
export interface OptionValue {
  /** Valid in JavaScript and in RE2. It matches no comma outside double quotes. */
  readonly pattern: string;
  /** Completes "NAME takes …". */
  readonly expected: string;
  /** Every choice, or the ends of a range. The first is what a message suggests. */
  readonly samples: readonly string[];
}

/** Spellings of one setting. A name that ends in `=` stands for that option with any value. */
export type OptionForms = readonly string[];

export interface OptionTable {
  readonly flags: readonly string[];
  readonly values: Readonly<Record<string, OptionValue>>;
  /** Settings that can't go together. */
  readonly conflicts: readonly (readonly [OptionForms, OptionForms])[];
  /** The first setting mounts only with the second. */
  readonly needs: readonly (readonly [OptionForms, OptionForms])[];
  /** In older manual pages, but refused by current kernels. */
  readonly removed: readonly string[];
}

const words = (text: string): string[] => text.trim().split(/\s+/);

/** Lines of `a b / c d`. */
const pairs = (...lines: string[]): [OptionForms, OptionForms][] =>
  lines.map((line) => line.split("/").map(words) as [string[], string[]]);

/** Each flag and its opposite, which starts with `no`. */
const opposites = (flags: string): [OptionForms, OptionForms][] => words(flags).map((flag) => [[flag], [`no${flag}`]]);

function oneOf(...choices: string[]): OptionValue {
  const expected = [choices.slice(0, -1).join(", "), choices.at(-1)].filter(Boolean).join(" or ");
  return { pattern: choices.join("|"), expected, samples: choices };
}

/** With no leading zero, which would make the kernel read it as octal. */
function digits(most: number, usual: number): OptionValue {
  const max = "9".repeat(most);
  return { pattern: `0|[1-9]\\d{0,${most - 1}}`, expected: `0 to ${max}`, samples: [String(usual), "0", max] };
}

const powersOfTwo = (from: number, to: number): string =>
  Array.from({ length: Math.max(0, to - from + 1) }, (_, step) => 2 ** (from + step)).join("|");

/** A power of two, in bytes or with a suffix. */
function bytes(from: number, to: number, expected: string, samples: string[]): OptionValue {
  const forms = ["", "[kK]", "[mM]", "[gG]"].flatMap((suffix, step) => {
    const numbers = powersOfTwo(Math.max(0, from - 10 * step), to - 10 * step);
    return numbers === "" ? [] : [`(${numbers})${suffix}`];
  });
  return { pattern: forms.join("|"), expected, samples };
}

const DEVICE: OptionValue = { pattern: '/[^,"]+', expected: "the path of a device", samples: ["/dev/xvdf"] };
const LABEL: OptionValue = {
  pattern: '"[^"]+"|[^,"]+',
  expected: "an SELinux context",
  samples: ["system_u:object_r:container_file_t:s0"],
};
const quotaFile = (usual: string): OptionValue => ({ pattern: '[^,"/]+', expected: "a file name", samples: [usual] });
const DAX = oneOf("never", "inode", "always");

/** For programs other than the kernel, such as systemd. */
export const USERSPACE = '[xX]-[^,"]+';

/** What mount(8) takes for any filesystem, short of `bind`, `move` and `remount`, which mount no device. */
export const ANY_FILESYSTEM: OptionTable = {
  flags: words(`
    defaults ro rw sync async dirsync atime noatime diratime nodiratime relatime norelatime strictatime nostrictatime
    lazytime nolazytime dev nodev exec noexec suid nosuid nosymfollow iversion noiversion mand nomand silent loud
    auto noauto nofail _netdev user nouser users owner group shared rshared slave rslave private rprivate`),
  values: {
    context: LABEL,
    fscontext: LABEL,
    defcontext: LABEL,
    rootcontext: LABEL,
    comment: { pattern: '[^,"]+', expected: "any text", samples: ["data"] },
  },
  conflicts: [
    ...pairs(
      "ro / rw",
      "sync / async",
      "silent / loud",
      "noatime / atime relatime strictatime",
      "relatime / strictatime",
    ),
    ...opposites("diratime relatime strictatime lazytime dev exec suid iversion mand auto user"),
  ],
  needs: [],
  removed: [],
};

const GROUP_IDS = "grpid bsdgroups / nogrpid sysvgroups";

/** From ext4(5). */
const EXT4: OptionTable = {
  flags: words(`
    acl user_xattr bsddf minixdf nocheck debug grpid bsdgroups nogrpid sysvgroups nouid32 oldalloc orlov
    quota noquota usrquota grpquota prjquota norecovery noload journal_checksum nojournal_checksum journal_async_commit
    barrier nobarrier delalloc nodelalloc auto_da_alloc noauto_da_alloc init_itable noinit_itable discard nodiscard
    block_validity noblock_validity dioread_lock dioread_nolock nombcache i_version dax`),
  values: {
    data: oneOf("ordered", "journal", "writeback"),
    data_err: oneOf("ignore", "abort"),
    errors: oneOf("remount-ro", "continue", "panic"),
    barrier: oneOf("1", "0"),
    auto_da_alloc: oneOf("1", "0"),
    check: oneOf("none"),
    commit: digits(6, 30),
    min_batch_time: digits(9, 100),
    max_batch_time: digits(9, 15_000),
    stripe: digits(9, 64),
    init_itable: digits(9, 10),
    max_dir_size_kb: digits(9, 1024),
    resuid: digits(9, 1000),
    resgid: digits(9, 1000),
    sb: digits(9, 131_072),
    journal_dev: digits(9, 2049),
    journal_path: DEVICE,
    journal_ioprio: { pattern: "[0-7]", expected: "0 to 7", samples: ["3", "0", "7"] },
    inode_readahead_blks: {
      pattern: `0|${powersOfTwo(0, 16)}`,
      expected: "0, or a power of two up to 65536",
      samples: ["32", "0", "1", "65536"],
    },
    jqfmt: oneOf("vfsv1", "vfsv0", "vfsold"),
    usrjquota: quotaFile("aquota.user"),
    grpjquota: quotaFile("aquota.group"),
    dax: DAX,
  },
  conflicts: [
    ...pairs(
      GROUP_IDS,
      "bsddf / minixdf",
      "barrier barrier=1 / nobarrier barrier=0",
      "auto_da_alloc auto_da_alloc=1 / noauto_da_alloc auto_da_alloc=0",
      "init_itable init_itable= / noinit_itable",
      "dioread_lock / dioread_nolock",
      "quota usrquota grpquota prjquota / noquota",
      "data=journal / delalloc",
    ),
    ...opposites("journal_checksum delalloc discard block_validity"),
  ],
  needs: pairs("journal_async_commit / data=writeback data=journal", "usrjquota= grpjquota= / jqfmt="),
  removed: words("noacl nouser_xattr"),
};

/** From xfs(5). */
const XFS: OptionTable = {
  flags: words(`
    attr2 noattr2 discard nodiscard grpid bsdgroups nogrpid sysvgroups filestreams ikeep noikeep inode32 inode64
    largeio nolargeio noalign norecovery nouuid swalloc wsync dax
    noquota quota uquota usrquota uqnoenforce qnoenforce gquota grpquota gqnoenforce pquota prjquota pqnoenforce`),
  values: {
    allocsize: bytes(12, 30, "a power of two from 4k to 1g", ["64k", "4096", "4K", "1m", "1g"]),
    logbsize: bytes(14, 18, "16k, 32k, 64k, 128k or 256k", ["256k", "16k", "32768"]),
    logbufs: { pattern: "[2-8]", expected: "2 to 8", samples: ["8", "2"] },
    logdev: DEVICE,
    rtdev: DEVICE,
    sunit: digits(9, 512),
    swidth: digits(9, 2048),
    dax: DAX,
  },
  conflicts: [
    ...pairs(
      GROUP_IDS,
      "inode32 / inode64",
      "noalign / sunit=",
      "quota uquota usrquota gquota grpquota pquota prjquota / noquota",
    ),
    ...opposites("attr2 discard ikeep largeio"),
  ],
  needs: pairs("norecovery / ro", "sunit= / swidth=", "swidth= / sunit="),
  removed: words("barrier nobarrier delaylog nodelaylog ihashsize irixsgid osyncisdsync osyncisosync"),
};

/** The options of any other filesystem pass through. */
export const FILESYSTEMS: Readonly<Record<string, OptionTable>> = { ext4: EXT4, xfs: XFS };

/** What Kubernetes mounts a device as when `fsType` is not set. */
export const DEFAULT_FILESYSTEM = "ext4";

/** The sources of a PersistentVolume whose options reach mount(8) as they are, with the source's `fsType`. */
export const DEVICE_SOURCES: readonly string[] = ["local", "awsElasticBlockStore", "iscsi", "fc"];

/** The CSI drivers that mount an EBS volume with its options as they are: the add-on, and that of EKS Auto Mode. */
export const EBS_CSI_DRIVERS: readonly string[] = ["ebs.csi.aws.com", "ebs.csi.eks.amazonaws.com"];

/** The sources to which Kubernetes gives no mount options. */
export const SOURCES_WITHOUT_OPTIONS: readonly string[] = ["hostPath", "flexVolume"];

/** One option of a list that is joined by commas. An SELinux context may hold commas, in double quotes. */
export const ONE_OPTION = '("[^"]*"|[^,])+';

export const MOUNT_OPTION_RULES = {
  "mount-options-not-taken": "A Block volume has no mount options, nor has a hostPath or flexVolume source.",
  "mount-option-unknown": "Each mount option is one that the filesystem takes, with a value of the right form.",
  "mount-option-conflict": "No two mount options contradict each other.",
  "mount-option-repeated": "A filesystem's option that takes a value is given once.",
  "mount-option-needs": "A mount option that works only with another has that one beside it.",
} as const;

export type MountOptionRule = keyof typeof MOUNT_OPTION_RULES;
