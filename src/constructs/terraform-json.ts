import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { App, TerraformStack } from "cdktf";
import { Construct } from "constructs";
import { ROOM_RULE } from "../bootstrap/user-data";
import type { ManifestGroup } from "../manifest/groups";
import type { LocatedProblem } from "../manifest/located-problem";
import { hasErrors } from "../spec/problem";
import type { UnknownRecord } from "../text/parsed";
import { fromManifestGroup } from "./instance-group";
import { InvalidGroupError, warningsOf } from "./problems";
import { literal } from "./tokens";

export interface RootModuleSettings {
  readonly region?: string;
  /** By type, as Terraform JSON has it: `{ s3: { bucket: "…" } }`. Without one, the state is kept beside the file. */
  readonly backend?: UnknownRecord;
}

/** The groups as one Terraform root module, unless an error that only shows now stands in its way. */
export function terraformJson(
  groups: readonly ManifestGroup[],
  { region, backend }: RootModuleSettings,
): { readonly module?: UnknownRecord; readonly problems: LocatedProblem[] } {
  // An App makes its output folder at once, though nothing is written there.
  const outdir = mkdtempSync(join(tmpdir(), "ivol-synth-"));
  try {
    const stack = new TerraformStack(new App({ outdir, stackTraces: false }), "ivol");
    new AwsProvider(stack, "aws", { region: literal(region) });
    const problems = groups.flatMap((group) => {
      try {
        // Groups of two clusters may share a name. The group reports that better than a clash of ids would.
        const id = `cluster ${group.cluster ?? ""}`;
        const scope = stack.node.tryFindChild(id) ?? new Construct(stack, id);
        const warnings = warningsOf(fromManifestGroup(scope, group.name, group, {}));
        // The rules' own warnings have been given when the manifest was read.
        return warnings.filter(({ rule }) => rule === ROOM_RULE).slice(0, 1);
      } catch (error) {
        if (error instanceof InvalidGroupError) return error.problems;
        throw error;
      }
    });
    if (hasErrors(problems)) return { problems };
    const { terraform, ...module } = stack.toTerraform() as UnknownRecord;
    const note = "Written by `ivol synth`, which replaces this file. Put your own resources in files beside it.";
    return { module: { ...module, "//": note, terraform: { ...(terraform as UnknownRecord), backend } }, problems };
  } finally {
    rmSync(outdir, { recursive: true, force: true });
  }
}
