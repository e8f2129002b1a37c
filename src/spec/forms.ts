import type { TextForm } from "./field-kinds";

const DNS_LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
const LABEL_WORD = "[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?";

/** The forms that text fields take. Whatever reaches the guest's shell has no space, quote or `$`. */
export const FORMS = {
  name: {
    rule: "name",
    pattern: "^[A-Za-z0-9][-A-Za-z0-9_.]*$",
    expected: "letters, digits, dots, dashes and underscores, starting with a letter or digit",
    example: "db-1",
  },
  slotName: {
    rule: "slot-name",
    pattern: `^${DNS_LABEL}$`,
    expected: "lower-case letters, digits and inner dashes",
    example: "a",
  },
  device: {
    rule: "device-name",
    pattern: "^/dev/((sd|xvd)[a-z]{1,2}|sda[12])$",
    expected: "/dev/sd or /dev/xvd and one or two letters (also where the guest sees /dev/nvme…)",
    example: "/dev/xvdd",
  },
  devicePath: {
    rule: "device-path",
    pattern: "^/dev(/[A-Za-z0-9_][-A-Za-z0-9_.:+@]*)+$",
    expected: "a path under /dev with no spaces or quotes",
    example: "/dev/nvme1n1",
  },
  mountPath: {
    rule: "mount-path",
    pattern: "^(/\\.?[A-Za-z0-9_][-A-Za-z0-9_.+@]*)+/?$",
    expected: "an absolute path below /, of letters, digits and -_.+@",
    example: "/var/lib/data",
  },
  option: {
    rule: "option-text",
    pattern: "^[-A-Za-z0-9_=,.:/+@%^]+$",
    expected: "one argument for each list item, of letters, digits and -_=,.:/+@%^",
    example: "noatime",
  },
  quantity: {
    rule: "quantity",
    pattern: "^[0-9]+(\\.[0-9]+)?([KMGTP]i|[kMGTP]|[eE][0-9]{1,2})?$",
    expected: "a Kubernetes quantity",
    example: "10Gi",
  },
  volumeGroup: {
    rule: "volume-group-name",
    pattern: "^[A-Za-z0-9_+][-A-Za-z0-9_.+]*$",
    expected: "the name of an LVM volume group",
    example: "data",
  },
  storageClass: {
    rule: "storage-class-name",
    pattern: `^${DNS_LABEL}(\\.${DNS_LABEL})*$`,
    expected: "lower-case letters, digits, and inner dashes and dots",
    example: "fast",
  },
  labelKey: {
    rule: "label",
    pattern: `^(${DNS_LABEL}(\\.${DNS_LABEL})*/)?${LABEL_WORD}$`,
    expected: "a Kubernetes label key",
    example: "app.kubernetes.io/name",
  },
  labelValue: {
    rule: "label",
    pattern: `^(${LABEL_WORD})?$`,
    expected: "a Kubernetes label value",
    example: "postgres",
  },
  image: {
    rule: "image",
    pattern: "^[A-Za-z0-9*][-A-Za-z0-9_.:/@'()*?\\[\\] ]*$",
    expected: "an image id, owner/name or ssm:/parameter",
    example: "ami-1e749f67",
  },
  machineType: {
    rule: "machine-type",
    pattern: "^[a-z][-a-z0-9.]*$",
    expected: "an instance type",
    example: "m6i.large",
  },
  snapshotId: {
    rule: "snapshot-id",
    pattern: "^snap-[0-9a-z]+$",
    expected: "a snapshot id",
    example: "snap-0123456789abcdef0",
  },
  volumeId: {
    rule: "volume-id",
    pattern: "^vol-[0-9a-z]+$",
    expected: "a volume id",
    example: "vol-0123456789abcdef0",
  },
  price: { rule: "price", pattern: "^[0-9]*\\.?[0-9]+$", expected: "an amount in USD", example: "0.10" },
  fileName: {
    rule: "part-name",
    pattern: "^[ !#-.0-\\[\\]-~]+$",
    expected: "a file name in ASCII, with no slash, backslash or double quote",
    example: "join.sh",
  },
  mimeType: {
    rule: "part-type",
    pattern: "^[-a-z0-9]+/[-A-Za-z0-9_.+]+$",
    expected: "a MIME type",
    example: "text/x-shellscript",
  },
} as const satisfies Record<string, TextForm>;
