import type { Access } from "../cloud/connect";
import { type FormatName, formatsOf, render } from "../report/formats";
import { judge, parseFailOn } from "../review/gate";
import type { LiveReader } from "../review/live";
import type { Plan } from "../review/plan/plan";
import { readPlans } from "../review/plan/read";
import { reviewDocument } from "../review/report/document";
import { reviewJson } from "../review/report/json";
import { review } from "../review/review";
import { UserError } from "../text/user-error";
import { EXIT, formatOption, type Io, repeated, type Subcommand } from "./command";

interface Options {
  readonly format: FormatName;
  readonly failOn?: string[];
  readonly allow?: string[];
  readonly live?: boolean;
  readonly region?: string;
  readonly profile?: string;
}

const VIEWS = { document: reviewDocument, json: reviewJson };

export const command: Subcommand<Options> = {
  summary: "fail a Terraform plan that would lose data",
  description:
    "Shows what applying Terraform or OpenTofu plans does to EBS volumes, their backups and keys, and Kubernetes claims. " +
    "Exits 1 if the plans destroy data or may do so, weaken a safeguard, or leave a service without its data.",
  examples: [
    "terraform show -json tfplan | ivol review -",
    "ivol review cdktf.out/stacks/*/plan --live --format markdown",
    "ivol review plan.json --allow aws_autoscaling_group.db:/dev/xvdd",
  ],
  configure: (declared) =>
    declared
      .argument("<plan...>", "a saved plan or its `terraform show -json`; - is standard input")
      .addOption(formatOption(...formatsOf(VIEWS)))
      .option(
        "--fail-on <kinds>",
        "the kinds of finding that fail, separated by commas: data-loss, retention-removed, disruption, unknown, orphan, change, default or none",
        repeated,
      )
      .option("--allow <address[:device]>", "accept the findings at this address; may be repeated", repeated)
      .option("--live", "also ask AWS about the running instances, and about what uses a key or volume")
      .option("--region <region>", "with --live, the region of resources for which the plan names none")
      .option("--profile <name>", "with --live, the AWS profile"),

  async run(paths, options, io) {
    const failOn = parseFailOn(options.failOn);
    if (!options.live && (options.region ?? options.profile) !== undefined) {
      throw new UserError("--region and --profile say where --live looks. Add --live, or leave them out.");
    }
    const plans: Plan[] = [];
    for (const path of new Set(paths)) plans.push(...(await readPlans(path, io.stdin)));
    const reviewed = await review(plans, options.live ? await liveReader(options, io) : undefined);
    const judgement = judge(reviewed, failOn, options.allow ?? []);
    io.print(render(judgement, VIEWS, options.format, io));
    return judgement.passed ? EXIT.nothingFound : EXIT.found;
  },
};

/** The AWS SDK is loaded only for `--live`. */
async function liveReader({ region: fallback, profile }: Options, io: Io): Promise<LiveReader> {
  const { readLiveInstances, readLiveStorage } = await import("../cloud/live-review");
  const { withRegions } = await import("../cloud/connect");
  const access = (region = fallback): Access => ({
    regions: region === undefined ? [] : [region],
    profile,
    progress: io.progress,
    ask: io.ask,
    command: io.command,
  });
  const inRegion: LiveReader["inRegion"] = (region, work) => withRegions(access(region), ([only]) => work(only!));
  return {
    inRegion,
    instances: (region, wanted) => inRegion(region, (api) => readLiveInstances(api, wanted)),
    storage: (region, wanted) => inRegion(region, (api) => readLiveStorage(api, wanted)),
  };
}
