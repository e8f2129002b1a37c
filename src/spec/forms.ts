import type { TextForm } from "./field-kinds";

const DNS_LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
const LABEL_WORD = "[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?";

const OCTET = "(25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])";
const ACCOUNT = "[A-Za-z0-9_][-A-Za-z0-9_.]*";

const form = (rule: string, pattern: string, expected: string, example: string): TextForm => ({
  rule,
  pattern,
  expected,
  example,
});

/** The forms that text fields take. Whatever reaches the guest's shell has no space, quote or `$`. */
export const FORMS = {
  name: form(
    "name",
    "^[A-Za-z0-9][-A-Za-z0-9_.]*$",
    "letters, digits, dots, dashes and underscores, starting with a letter or digit",
    "db-1",
  ),
  slotName: form("slot-name", `^${DNS_LABEL}$`, "lower-case letters, digits and inner dashes", "a"),
  device: form(
    "device-name",
    "^/dev/((sd|xvd)[a-z]|xvd[a-c][a-z]|xvdd[a-x]|sda[12])$",
    "/dev/sd or /dev/xvd and one letter, or /dev/xvdaa to /dev/xvddx (also where the guest sees /dev/nvme…)",
    "/dev/xvdd",
  ),
  devicePath: form(
    "device-path",
    "^/dev(/[A-Za-z0-9_][-A-Za-z0-9_.:+@]*)+$",
    "a path under /dev with no spaces or quotes",
    "/dev/nvme1n1",
  ),
  mountPath: form(
    "mount-path",
    "^(/\\.?[A-Za-z0-9_][-A-Za-z0-9_.+@]*)+/?$",
    "an absolute path below /, of letters, digits and -_.+@",
    "/var/lib/data",
  ),
  option: form(
    "option-text",
    "^[-A-Za-z0-9_=,.:/+@%^]+$",
    "one argument for each list item, of letters, digits and -_=,.:/+@%^",
    "noatime",
  ),
  quantity: form("quantity", "^[0-9]+(\\.[0-9]+)?([KMGTP]i|[kMGTP]|[eE][0-9]{1,2})?$", "a Kubernetes quantity", "10Gi"),
  volumeGroup: form("volume-group-name", "^[A-Za-z0-9_+][-A-Za-z0-9_.+]*$", "the name of an LVM volume group", "data"),
  storageClass: form(
    "storage-class-name",
    `^${DNS_LABEL}(\\.${DNS_LABEL})*$`,
    "lower-case letters, digits, and inner dashes and dots",
    "fast",
  ),
  labelKey: form(
    "label",
    `^(${DNS_LABEL}(\\.${DNS_LABEL})*/)?${LABEL_WORD}$`,
    "a Kubernetes label key",
    "app.kubernetes.io/name",
  ),
  labelValue: form("label", `^(${LABEL_WORD})?$`, "a Kubernetes label value", "postgres"),
  image: form(
    "image",
    "^[A-Za-z0-9*][-A-Za-z0-9_.:/@'()*?\\[\\] ]*$",
    "an image id, owner/name or ssm:/parameter",
    "ami-1e749f67",
  ),
  machineType: form("machine-type", "^[a-z][-a-z0-9.]*$", "an instance type", "m6i.large"),
  snapshotId: form("snapshot-id", "^snap-[0-9a-z]+$", "a snapshot id", "snap-0123456789abcdef0"),
  volumeId: form("volume-id", "^vol-[0-9a-z]+$", "a volume id", "vol-0123456789abcdef0"),
  bucket: form(
    "bucket-name",
    "^[a-z0-9][-a-z0-9.]+[a-z0-9]$",
    "a bucket's name alone, of lower-case letters, digits, and inner dashes and dots",
    "my-bucket",
  ),
  instant: form(
    "time",
    "^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}Z$",
    "a time in UTC, to the second",
    "2026-03-01T12:00:00Z",
  ),
  days: form("days", "^[1-9][0-9]{0,3}d$", "1 to 9999 days", "14d"),
  roleArn: form(
    "role-arn",
    "^arn:[-a-z]+:iam::[0-9]{12}:role/[!-~]+$",
    "a role's ARN",
    "arn:aws:iam::111122223333:role/a",
  ),
  targetGroupArn: form(
    "target-group-arn",
    "^arn:[-a-z]+:elasticloadbalancing:[-a-z0-9]+:[0-9]{12}:targetgroup/[-A-Za-z0-9/]+$",
    "a target group's ARN",
    "arn:aws:elasticloadbalancing:us-east-1:111122223333:targetgroup/db/0123456789abcdef",
  ),
  keyArn: form(
    "key-arn",
    "^arn:[-a-z]+:kms:[-a-z0-9]+:[0-9]{12}:key/[-A-Za-z0-9]+$",
    "a KMS key's ARN",
    "arn:aws:kms:us-west-2:111122223333:key/1234abcd-12ab-34cd-56ef-1234567890ab",
  ),
  region: form("region", "^[a-z]+(-[a-z]+)+-[0-9]+$", "an AWS region", "us-west-2"),
  ipv4: form("ip-address", `^${OCTET}(\\.${OCTET}){3}$`, "an IPv4 address", "10.0.1.10"),
  zoneId: form("hosted-zone-id", "^[A-Z0-9]+$", "the id of a Route 53 hosted zone", "Z0123456789ABCDEFGHIJ"),
  dnsName: form(
    "dns-name",
    `^${DNS_LABEL}(\\.${DNS_LABEL})+$`,
    "a full DNS name in lower case, with no dot at the end",
    "db.prod.internal",
  ),
  variableName: form("variable-name", "^[A-Za-z_][A-Za-z0-9_]*$", "the name of a shell variable", "NODE_ID"),
  owner: form("owner", `^${ACCOUNT}(:${ACCOUNT})?$`, "user or user:group, by name or by id", "postgres:postgres"),
  fileMode: form("file-mode", "^[0-7]{3,4}$", "three or four octal digits, in quotes", "0750"),
  unit: form("unit-name", "^[A-Za-z0-9_][-A-Za-z0-9_.:@]*$", "the name of a systemd unit", "postgresql"),
  price: form("price", "^[0-9]*\\.?[0-9]+$", "an amount in USD", "0.10"),
  fileName: form(
    "part-name",
    "^[ !#-.0-\\[\\]-~]+$",
    "a file name in ASCII, with no slash, backslash or double quote",
    "join.sh",
  ),
  mimeType: form("part-type", "^[-a-z0-9]+/[-A-Za-z0-9_.+]+$", "a MIME type", "text/x-shellscript"),
};
