/** The ways back from a loss. Neither is part of a template or of user data, so neither replaces an instance. */
import { arn } from "./disks/fields";
import { choice, type Fields, object, text } from "./field-kinds";
import { FORMS } from "./forms";

const HOURS = ["1h", "2h", "3h", "4h", "6h", "8h", "12h", "24h"] as const;
const BIN_DAYS = ["1d", "2d", "3d", "4d", "5d", "6d", "7d"] as const;

/** Snapshots of each instance's data volumes, all at one instant, by a Data Lifecycle Manager policy. */
export interface Backup {
  /** How often: `1h`, `2h`, `3h`, `4h`, `6h`, `8h`, `12h` or `24h`. */
  readonly every: (typeof HOURS)[number];
  /** For how many days, such as `14d`. */
  readonly keep: string;
  /**
   * The ARN of a role of your own, for Data Lifecycle Manager to assume.
   * @default - one is made
   */
  readonly role?: string;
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

export const SAFEGUARDS: Fields<Safeguards> = {
  backup: object<Backup>(
    "Snapshots of each instance's data volumes, all at one instant.",
    {
      every: choice("How often.", HOURS, { structural: true }),
      keep: text("For how many days.", 16, { form: FORMS.days, structural: true }),
      role: { ...arn("A role of your own for Data Lifecycle Manager. By default one is made."), form: FORMS.roleArn },
    },
    ["every", "keep"],
  ),
  undelete: choice("How long a deleted volume waits in the Recycle Bin.", BIN_DAYS, { structural: true }),
};
