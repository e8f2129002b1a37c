import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { run, succeed } from "./cli";
import { scratch } from "./files";
import { tool } from "./tools";

/** A Terraform working folder. Each call starts the provider, which takes seconds: put many cases in one workspace. */
export function workspace(env: NodeJS.ProcessEnv, { program = "terraform", folder = scratch() } = {}) {
  const options = { cwd: folder, env };
  const call = (...args: string[]) => succeed(tool(program), args, options);
  let initialised: Promise<unknown> | undefined;
  const init = () => (initialised ??= call("init", "-input=false", "-no-color"));
  const initialisedCall = async (...args: string[]) => (await init(), call(...args));
  return {
    folder,
    write: (name: string, content: string) => writeFileSync(join(folder, name), content),
    /** Runs any command, which must succeed. */
    call: initialisedCall,
    /** Runs any command, which may fail. */
    attempt: async (...args: string[]) => (await init(), run(tool(program), args, options)),
    /** Saves a plan as `tfplan`, and returns what `show -json` makes of it. */
    async plan(...args: string[]) {
      await initialisedCall("plan", "-input=false", "-no-color", "-out=tfplan", ...args);
      return (await call("show", "-json", "tfplan")).json;
    },
    /** Applies the configuration, or with `"tfplan"` the saved plan. */
    apply: (...args: string[]) => initialisedCall("apply", "-input=false", "-no-color", "-auto-approve", ...args),
  };
}

/** What a plan does, by address, without what it leaves alone. */
export function plannedActions(plan): Record<string, string> {
  return Object.fromEntries(
    (plan.resource_changes ?? [])
      .map(({ address, change }) => [address, change.actions.join(",")])
      .filter(([, actions]) => actions !== "no-op" && actions !== "read"),
  );
}
