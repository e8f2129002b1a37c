import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { App, TerraformStack } from "cdktf";
import { Construct } from "constructs";
import type { ManifestGroup } from "../manifest/groups";
import type { LocatedProblem } from "../manifest/located-problem";
import { hasErrors } from "../spec/problem";
import { type UnknownRecord, valueAt } from "../text/parsed";
import { fromManifestGroup } from "./instance-group";
import { InvalidGroupError } from "./problems";
import { literal } from "./tokens";

/** A Terraform module, unless an error stands in its way. */
export interface Synthesis {
  readonly module?: UnknownRecord;
  readonly problems: LocatedProblem[];
  /** For a child module, what its root has to import. The addresses are those within the module. */
  readonly imports?: readonly ImportBlock[];
}

export interface ImportBlock {
  readonly to: string;
  readonly id: string;
}

export interface RootModuleSettings {
  readonly region?: string;
  /** By type, as Terraform JSON has it: `{ s3: { bucket: "…" } }`. Without one, the state is kept beside the file. */
  readonly backend?: UnknownRecord;
  /** The blocks that the folder's other files have. Terraform refuses a second one. */
  readonly present?: { readonly provider: boolean; readonly requiredProviders: boolean };
}

const NOTE = "Written by `ivol synth`, which replaces this file. Put your own resources in files beside it.";

/** The groups as one Terraform root module. */
export function rootModule(groups: readonly ManifestGroup[], settings: RootModuleSettings): Synthesis {
  const { region, backend, present } = settings;
  const { module, problems } = synthesise(groups, (scope, group) => fromManifestGroup(scope, group.name, group, {}));
  if (module === undefined) return { problems };
  const provider = present?.provider ? undefined : { aws: [{ region: literal(region) }] };
  const required_providers = present?.requiredProviders
    ? undefined
    : valueAt(module, "terraform", "required_providers");
  return { module: { ...module, provider, terraform: { required_providers, backend } }, problems };
}

/** A child module takes its provider from its caller, whose version may be newer than the one that cdktf's bindings pin. */
export function asChild({ module, problems }: Synthesis): Synthesis {
  if (module === undefined) return { problems };
  const aws = valueAt(module, "terraform", "required_providers", "aws") as { readonly version: string };
  const terraform = { required_providers: { aws: { source: "hashicorp/aws", version: `>= ${aws.version}` } } };
  // In a child module, Terraform silently ignores an import block, and OpenTofu refuses it.
  const imports = ((module.import ?? []) as ImportBlock[]).map(({ to, id }) => ({ to, id }));
  return { module: { ...module, provider: undefined, import: undefined, terraform }, problems, imports };
}

/** Declares each group in one stack, with its name as its id, then lets `finish` add to it what is about all of them. */
export function synthesise<Declared>(
  groups: readonly ManifestGroup[],
  declare: (scope: Construct, group: ManifestGroup) => Declared,
  finish?: (stack: TerraformStack, declared: readonly Declared[]) => void,
): Synthesis {
  // An App creates its output folder at once, though nothing is written there.
  const outdir = mkdtempSync(join(tmpdir(), "ivol-synth-"));
  try {
    const stack = new TerraformStack(new App({ outdir, stackTraces: false }), "ivol");
    new AwsProvider(stack, "aws");
    const problems: LocatedProblem[] = [];
    const declared = groups.flatMap((group) => {
      try {
        // Groups of two clusters may share a name. The group reports that better than a clash of ids would.
        const id = `cluster ${group.cluster ?? ""}`;
        const scope = stack.node.tryFindChild(id) ?? new Construct(stack, id);
        return [declare(scope, group)];
      } catch (error) {
        if (!(error instanceof InvalidGroupError)) throw error;
        problems.push(...error.problems);
        return [];
      }
    });
    if (hasErrors(problems)) return { problems };
    finish?.(stack, declared);
    return { module: { ...(stack.toTerraform() as UnknownRecord), "//": NOTE }, problems };
  } finally {
    rmSync(outdir, { recursive: true, force: true });
  }
}
