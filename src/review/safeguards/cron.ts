import type { Value } from "../plan/value";

const NAMES = ["JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC", "SUN MON TUE WED THU FRI SAT"].map((names) =>
  names.split(" "),
);

/**
 * The average number of hours between two runs of an AWS `cron(…)` expression, taking a month as 30 days. One that can't
 * be read, or that runs only in some years, stays as it is, so that a change of it still shows.
 */
export function cronInterval(expression: Value): Value {
  if (expression.unknown) return expression;
  const fields = /^cron\((.*)\)$/
    .exec(expression.text ?? "")?.[1]
    ?.trim()
    .split(/\s+/);
  const [minute = "", hour = "", day = "", month = "", weekday = "", year] = fields ?? [];
  const daysInMonth = !/^[*?]$/.test(day)
    ? Math.min(30, matchCount(day, 1, 31))
    : /#|\wL/.test(weekday)
      ? 1
      : (matchCount(weekday, 1, 7) * 30) / 7;
  const runsInYear = matchCount(minute, 0, 59) * matchCount(hour, 0, 23) * daysInMonth * matchCount(month, 1, 12);
  const isRegular = year === "*" && runsInYear > 0;
  return isRegular ? expression.holding(Math.round((360 * 24 * 60) / runsInYear) / 60) : expression;
}

/** How many of the values from `least` to `most` one field matches. */
function matchCount(field: string, least: number, most: number): number {
  const size = most - least + 1;
  const counts = field.split(",").map((part) => {
    const [range = "", step] = part.split("/");
    if (range === "*" || range === "?") return Math.ceil(size / Number(step ?? 1));
    const [from = NaN, to] = range.split("-").map(numberOf);
    if (to === undefined && step === undefined) return 1;
    // A range such as FRI-MON wraps around.
    return Math.ceil(((((to ?? most) - from + size) % size) + 1) / Number(step ?? 1));
  });
  return counts.reduce((sum, count) => sum + count, 0);
}

function numberOf(word: string): number {
  const position = Math.max(...NAMES.map((names) => names.indexOf(word.toUpperCase())));
  return position < 0 ? Number(word) : position + 1;
}
