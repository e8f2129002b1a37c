/** What `synth` says of a class that it would write, and `validate` of one that it reads. */
import { quoted } from "../text/wording";
import { error, type Path, type Problem } from "./problem";

export const deletedWithNode = (subject: string): string =>
  `${subject} is deleted with its node. Karpenter can terminate a node at any time, with no plan for you to review.`;

export const replacedAtEachRelease = (cause: string): string =>
  `${cause}, so Karpenter replaces every node when a new image is released. The new nodes start without the old nodes' data.`;

/** A value that Karpenter's CRD refuses. */
export const karpenterLimit = (path: Path, message: string, fix: string): Problem =>
  error("karpenter-limit", path, message, fix);

export function restrictedTag(tags: Path, key: string): Problem {
  const message = `Karpenter reserves the tag ${quoted(key)}, and refuses an EC2NodeClass that sets it.`;
  return karpenterLimit([...tags, key], message, "Remove the tag.");
}
