import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import { ivol } from "../testbed/cli";
import { scratch } from "../testbed/files";

export const RETAINED = { device: "/dev/xvdd", size: 100, deleteOnTermination: false, persistentVolume: {} };

export const groupText = (spec: object, name = "db", cluster: string | null = "prod") =>
  stringify({
    apiVersion: "ivol.dev/v1alpha1",
    kind: "InstanceGroup",
    metadata: { name, labels: { "ivol.dev/cluster": cluster ?? undefined } },
    spec,
  });

/** Runs `ivol synth --as karpenter` on one group. */
export async function synthNodeClass(spec: object, { name = "db", flags = [] as string[] } = {}) {
  const file = join(scratch(), "ec2nodeclasses.yaml");
  const args = ["synth", "-", "--as", "karpenter", "--out", join(file, ".."), "--format", "json", ...flags];
  const { code, json } = await ivol(args, { stdin: groupText(spec, name) });
  const text = existsSync(file) ? readFileSync(file, "utf8") : undefined;
  const problems = json.problems.map(({ severity, rule, path }) => `${severity} ${rule} ${path}`);
  return { code, file, text, nodeClass: text && parse(text), problems, policies: json.policies };
}
