/** The skeleton of every command that calls AWS: read, plan, stop unless `--yes`, apply, report. */
import { completeness } from "../account/failures";
import type { Coverage } from "../account/inventory/coverage";
import { partialSections, reportAsJson } from "../account/report-parts";
import type { Region } from "../cloud/records";
import { render, type Views } from "../report/formats";
import { printable, wrapped } from "../report/terminal";
import { CallFailed } from "../text/user-error";
import type { AccountOptions } from "./account-options";
import { EXIT, type ExitCode, type Io } from "./command";

export interface Prepared<Report> {
  /** The report of a run that changes nothing. */
  readonly plan: Report;
  /** Carries the plan out. It is called with `--yes`, and only if everything was read. */
  readonly apply?: () => Promise<Report>;
}

export interface Job<Report> {
  readonly views: Views<Report>;
  prepare(regions: readonly Region[]): Promise<Prepared<Report>>;
  /** Whether the report has nothing left to act on, which is exit 0. */
  isDone(report: Report): boolean;
}

export async function runOnAccount<Report extends Coverage>(
  options: AccountOptions,
  io: Io,
  job: Job<Report>,
): Promise<ExitCode> {
  return reportingFailedCall(options, io, async () => {
    const report = await inRegions(options, io, async (regions) => {
      const { plan, apply } = await job.prepare(regions);
      return options.yes && apply && !plan.partial ? apply() : plan;
    });
    return printReport(report, job.views, !job.isDone(report), options, io);
  });
}

/** Whether each of a plan's rows has come to one of these outcomes. */
export function allAre<Outcome>(rows: readonly { readonly outcome: Outcome }[], ...ends: NoInfer<Outcome>[]): boolean {
  return rows.every(({ outcome }) => ends.includes(outcome));
}

export async function inRegions<Result>(
  { region, allRegions, profile }: AccountOptions,
  io: Io,
  work: (regions: readonly Region[]) => Promise<Result>,
): Promise<Result> {
  // The SDK takes longer to load than `--help` takes to run.
  const { withRegions } = await import("../cloud/connect");
  return withRegions({ regions: region, allRegions, profile, ...dialogue(io) }, work);
}

/** How the code that calls AWS reaches the user. */
export function dialogue({ progress, ask, command }: Io): Pick<Io, "progress" | "ask" | "command"> {
  return { progress, ask, command };
}

const NOTHING_READ: Views<Coverage> = { document: () => ({ sections: [] }), json: reportAsJson };

/** A call that fails before there is any report still ends in a partial one, so that a script always gets its JSON. */
export async function reportingFailedCall(
  options: Pick<AccountOptions, "format" | "region">,
  io: Io,
  work: () => Promise<ExitCode>,
): Promise<ExitCode> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof CallFailed) || !["text", "markdown", "json"].includes(options.format)) throw error;
    const report = { regions: options.region ?? [], ...completeness([error.message]), notes: [] };
    return printReport(report, NOTHING_READ, false, options, io);
  }
}

/** Prints a report, then on standard error what its format has no place for, and gives the exit code. */
export function printReport<Report extends Coverage>(
  report: Report,
  views: Views<Report>,
  found: boolean,
  { format }: Pick<AccountOptions, "format">,
  io: Io,
): ExitCode {
  const document: Views<Report>["document"] = (each) => {
    const whole = views.document(each);
    return { ...whole, sections: [...partialSections(each), ...whole.sections] };
  };
  io.print(render(report, { ...views, document }, format, io));
  if (format === "csv" || format === "prometheus")
    for (const note of report.notes) io.remark(wrapped(note, io.columns));
  for (const failure of report.failures) io.remark(`error: ${printable(failure)}`);
  return report.partial ? EXIT.failed : found ? EXIT.found : EXIT.nothingFound;
}
