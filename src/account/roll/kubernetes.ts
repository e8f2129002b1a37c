/** Decides whether a roll must drain, so that no Kubernetes node is terminated undrained for want of an option. */
import { isKubernetesVolume } from "../../aws/ownership";
import { TAG } from "../../aws/tags";
import { type NamedContext, openContext } from "../../kubernetes/context";
import { readNodes } from "../../kubernetes/nodes";
import type { Listener } from "../../text/listener";
import { unlessRefused, UserError } from "../../text/user-error";
import type { SurveyedSlot } from "../slots/read";
import { isNodeOf } from "./slots";

/** The context to drain in. There is none only if nothing in AWS or in the current context says that these are nodes. */
export async function contextToDrainIn(
  slots: readonly SurveyedSlot[],
  named: string | undefined,
  listener: Listener,
): Promise<NamedContext | undefined> {
  if (named !== undefined) return openContext(named, listener);
  if (slots.some(looksLikeNode)) {
    return openContext(undefined, listener).catch(({ message }: Error) => {
      throw new UserError(
        `The group's instances are Kubernetes nodes. ${message} To terminate them undrained, pass --no-drain.`,
      );
    });
  }
  const current = await unlessRefused(openContext(undefined, { ...listener, remark: ignore }), ignore);
  const nodes = current && (await unlessRefused(readNodes(current), ignore));
  const hasNode = slots.some(({ instance }) => instance && nodes?.some((node) => isNodeOf(node, instance)));
  return hasNode ? openContext(current?.context, listener) : undefined;
}

const ignore = (): void => undefined;

function looksLikeNode({ autoScalingGroup, member }: SurveyedSlot): boolean {
  const keys = Object.keys({ ...autoScalingGroup?.tags, ...member?.instance.tags });
  return (
    keys.some((key) => key === TAG.kubernetes || /^(k8s\.io\/|(aws:)?eks:)/.test(key)) ||
    (member?.instance.volumes.some(({ tags }) => isKubernetesVolume(tags)) ?? false)
  );
}
