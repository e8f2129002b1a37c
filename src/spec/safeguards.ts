/** The ways back from a loss. Neither is part of a template or of user data, so neither replaces an instance. */
import { arn } from "./disks/fields";
import { choice, type Fields, object, text, type TextField } from "./field-kinds";
import { FORMS } from "./forms";

const HOURS = ["1h", "2h", "3h", "4h", "6h", "8h", "12h", "24h"] as const;
const BIN_DAYS = ["1d", "2d", "3d", "4d", "5d", "6d", "7d"] as const;

/** Snapshots of each instance's data volumes, all at one instant, by a Data Lifecycle Manager policy. */
export interface Backup {
  /** How often: `1h`, `2h`, `3h`, `4h`, `6h`, `8h`, `12h` or `24h`. */
  readonly every: (typeof HOURS)[number];
  /** For how many days, such as `14d`. */
  readonly keep: string;
  /** Also take one backup a week, and keep it for this many days, such as `84d`. @default - none */
  readonly weekly?: string;
  /** Also take one backup a month, and keep it for this many days, such as `365d`. @default - none */
  readonly monthly?: string;
  /** Copy each backup of `every` to a second region. @default - none */
  readonly copy?: BackupCopy;
  /**
   * The ARN of a role of your own, for Data Lifecycle Manager to assume.
   * @default - one is created
   */
  readonly role?: string;
}

/** Copies of a group's backups in a second region. */
export interface BackupCopy {
  /** The region to copy to. */
  readonly region: string;
  /** For how many days a copy is kept, such as `30d`. */
  readonly keep: string;
  /**
   * The ARN of the KMS key in that region that encrypts the copies.
   * @default - the account's EBS key in that region
   */
  readonly key?: string;
}

/** What can bring a volume's data back. */
export interface Safeguards {
  /**
   * Snapshots of each instance's data volumes, all at one instant.
   * @default - none
   */
  readonly backup?: Backup;
  /**
   * How long a deleted volume waits in the Recycle Bin, and is billed: `1d` to `7d`.
   * @default - it is gone at once
   */
  readonly undelete?: (typeof BIN_DAYS)[number];
}

const days = (description: string): TextField => text(description, 16, { form: FORMS.days, structural: true });

export const SAFEGUARDS: Fields<Safeguards> = {
  backup: object<Backup>(
    "Snapshots of each instance's data volumes, all at one instant.",
    {
      every: choice("How often.", HOURS, { structural: true }),
      keep: days("For how many days. A new value applies only to later backups."),
      weekly: days("Also take one backup a week, and keep it for this many days."),
      monthly: days("Also take one backup a month, and keep it for this many days."),
      copy: object<BackupCopy>(
        "Copy each backup of `every` to a second region.",
        {
          region: text("The region to copy to.", 32, { form: FORMS.region }),
          keep: days("For how many days a copy is kept."),
          key: { ...arn("The KMS key in that region. By default, the account's EBS key there."), form: FORMS.keyArn },
        },
        ["region", "keep"],
      ),
      role: {
        ...arn("A role of your own for Data Lifecycle Manager. By default one is created."),
        form: FORMS.roleArn,
      },
    },
    ["every", "keep"],
  ),
  undelete: choice("How long a deleted volume waits in the Recycle Bin.", BIN_DAYS, { structural: true }),
};
