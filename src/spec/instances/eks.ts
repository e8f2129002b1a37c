import { AMI_TYPES, type AmiType, BOTTLEROCKET_TYPES, TAINT_EFFECTS } from "../../aws/eks";
import { arn } from "../disks/fields";
import { choice, list, map, object, type Suggested, text } from "../field-kinds";
import { FORMS } from "../forms";

/** Keeps pods that don't tolerate it off the nodes. */
export interface Taint {
  /** Its key. */
  readonly key: string;
  /** Its value. @default - none */
  readonly value?: string;
  /** `NoSchedule`, `PreferNoSchedule` or `NoExecute`, or the same as EKS spells them, such as `NO_SCHEDULE`. */
  readonly effect: keyof typeof TAINT_EFFECTS | (typeof TAINT_EFFECTS)[keyof typeof TAINT_EFFECTS];
}

/** The settings of a managed node group. */
export interface EksOptions {
  /**
   * The kind of image that EKS chooses. It can't go with `image`, and changing it replaces the node group.
   * @default - Amazon Linux 2023, for the processor of `machineType`
   */
  readonly amiType?: AmiType;
  /**
   * `ON_DEMAND` or `SPOT`. Changing it replaces the node group.
   * @default "ON_DEMAND"
   */
  readonly capacityType?: Suggested<"ON_DEMAND" | "SPOT">;
  /** Labels on the nodes. @default - none */
  readonly labels?: Record<string, string>;
  /** Taints on the nodes. @default - none */
  readonly taints?: Taint[];
  /**
   * The ARN of a node role of your own.
   * @default - one is created, which can join the cluster
   */
  readonly nodeRole?: string;
}

/** What only a managed node group has. */
export interface NodeGroupSettings {
  /**
   * The node group's settings, under `launch: "EksNodeGroup"`.
   * @default - Amazon Linux 2023 on demand, with no labels and no taints
   */
  readonly eks?: EksOptions;
}

export const DEFAULT_CAPACITY_TYPE = "ON_DEMAND";

const key = text("A key.", 63, { form: FORMS.labelKey });

const taint = object<Taint>(
  "A taint.",
  {
    key,
    value: text("Its value.", 63, { form: FORMS.labelValue, mayBeEmpty: true }),
    effect: choice("What it does to pods that don't tolerate it.", Object.entries(TAINT_EFFECTS).flat(), {
      structural: true,
    }),
  },
  ["key", "effect"],
);

export const EKS = object<EksOptions>("The settings of a managed node group.", {
  amiType: choice("The kind of image that EKS chooses: by default Amazon Linux 2023.", AMI_TYPES, { structural: true }),
  capacityType: choice("How nodes are bought.", [DEFAULT_CAPACITY_TYPE, "SPOT"], { default: DEFAULT_CAPACITY_TYPE }),
  labels: map("Labels on the nodes.", 50, key, text("A label's value.", 63, { form: FORMS.labelValue })),
  taints: list("Taints on the nodes.", 50, taint),
  nodeRole: arn("The ARN of a node role of your own. By default one is created, which can join the cluster."),
});

export function runsBottlerocket({ eks }: NodeGroupSettings): boolean {
  return BOTTLEROCKET_TYPES.includes(eks?.amiType ?? "");
}
