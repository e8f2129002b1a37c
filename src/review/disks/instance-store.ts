import { hasInstanceStore } from "../../aws/instance-store";
import { listed } from "../../text/wording";
import { type Consequence, type Finding, finding } from "../finding";
import type { Resource } from "../plan/plan";
import type { Value } from "../plan/value";
import { UNSEEN } from "./disk";

/** A wipe of local disks is reported, but they are ephemeral by design, so it fails no review. */
export function instanceStoreLoss(
  cause: Resource,
  instanceTypes: readonly Value[],
  clause: string,
  extent: Pick<Consequence, "count" | "atMost" | "endangers">,
): Finding[] {
  const local = instanceTypes.filter(({ text }) => text !== undefined && hasInstanceStore(text));
  if (local.length === 0) return [];
  const names = listed([...new Set(local.map(({ shown }) => shown.text ?? "this type"))], "and");
  return [
    finding(cause, UNSEEN, {
      kind: "data-loss",
      subject: "instance-store",
      disposable: true,
      explanation: `${clause}, which wipes the instance store of ${names}. No flag or snapshot keeps it.`,
      ...extent,
      atMost: extent.atMost || local.length < instanceTypes.length,
    }),
  ];
}
