import { readFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFile } from "./files";
import { TOOLS } from "./tools";

export const KUBERNETES_REQUIREMENTS = `terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes" }
    helm = { source = "hashicorp/helm" }
    kubectl = { source = "hashicorp/kubectl" }
  }
}
`;

/** An offline environment in which Terraform also finds the providers of `scripts/setup.sh providers`. */
export function withKubernetesProviders(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const mirror = `filesystem_mirror { path = ${JSON.stringify(join(TOOLS, "providers/plugins"))} }`;
  const configuration = readFileSync(env.TF_CLI_CONFIG_FILE!, "utf8").replace("{", `{\n  ${mirror}`);
  return { ...env, TF_CLI_CONFIG_FILE: scratchFile("terraformrc", configuration) };
}
