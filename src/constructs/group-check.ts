import { checkSpec } from "../spec/check";
import { checkDeployable } from "../spec/deployable";
import { CLUSTER_NAME, type Group, GROUP_NAME, type InstanceGroupSpec } from "../spec/group";
import { error, hasErrors, type Problem } from "../spec/problem";
import { nodeGroupNameProblems } from "../spec/rules/node-group";
import { checkShape } from "../spec/shape";
import { isToken } from "./tokens";

/** All that is wrong with a construct's props. */
export function checkProps({ name, cluster, spec }: Group): Problem[] {
  const specProblems = checkSpec(spec, { isToken });
  const isWellFormed = !hasErrors(
    specProblems.filter(({ rule }) => rule === "wrong-type" || rule === "token-not-allowed"),
  );
  return [
    ...checkShape(GROUP_NAME, name, ["name"], isToken).problems,
    ...(cluster === undefined ? [] : checkShape(CLUSTER_NAME, cluster, ["cluster"], isToken).problems),
    ...nodeGroupNameProblems({ name, cluster, spec }, isToken),
    ...specProblems,
    ...checkDeployable({ name, cluster, spec }, isToken),
    ...(isWellFormed ? persistentDeviceTokens(spec) : []),
  ];
}

function persistentDeviceTokens(spec: InstanceGroupSpec): Problem[] {
  return (spec.volumes ?? []).flatMap((volume, index): Problem[] => {
    if (!volume.persistent || !isToken(volume.device)) return [];
    const message = "A persistent volume's Terraform address is made from its device; got a Terraform token.";
    const path = ["volumes", index, "device"];
    return [error("token-not-allowed", path, message, "Give a plain value.")];
  });
}
