import { join } from "node:path";
import type { InstanceGroupProps } from "../../src";
import { succeed } from "./cli";
import { ROOT, scratch } from "./files";
import { workspace } from "./terraform";

/** Runs the real cdktf CLI. Its provider lock would need the network. */
export function cdktf(command: "deploy" | "destroy" | "diff", args: string[], cwd: string, env: NodeJS.ProcessEnv) {
  const bin = join(ROOT, "node_modules/.bin/cdktf");
  const flags = [...(command === "diff" ? [] : ["--auto-approve"]), "--skip-provider-lock", "--no-color"];
  return succeed(process.execPath, [bin, command, ...args, ...flags], { cwd, env });
}

const APP = `
const { App, TerraformStack } = require("cdktf");
const { AwsProvider } = require("@cdktf/provider-aws/lib/provider");
const { InstanceGroup } = require(${JSON.stringify(ROOT)});
const app = new App();
const stack = new TerraformStack(app, "test");
new AwsProvider(stack, "aws");
for (const [name, props] of Object.entries(require("./groups.json"))) new InstanceGroup(stack, name, props);
app.synth();
`;

/** A cdktf project with one stack, built on the compiled package. */
export function cdktfProject(environment: NodeJS.ProcessEnv) {
  const settings = { language: "typescript", app: "node main.js", projectId: "test", sendCrashReports: "false" };
  const folder = scratch({ "cdktf.json": JSON.stringify(settings), "main.js": APP });
  const env = { ...environment, NODE_PATH: join(ROOT, "node_modules") };
  const project = workspace(env, { folder });
  return {
    /** Terraform in the stack's own folder, for plans of what was last declared. */
    terraform: workspace(env, { folder: join(folder, "cdktf.out/stacks/test") }),
    /** Sets the stack's groups, and synthesises it. */
    async declare(groups: Record<string, InstanceGroupProps>) {
      project.write("groups.json", JSON.stringify(groups));
      await succeed(process.execPath, ["main.js"], { cwd: folder, env });
    },
    deploy: () => cdktf("deploy", [], folder, env),
    destroy: () => cdktf("destroy", [], folder, env),
  };
}
