/** Options that take a length of time, which they give in milliseconds. */
import { InvalidArgumentError, Option } from "commander";

const SECONDS: Readonly<Record<string, number>> = { s: 1, m: 60, h: 3600, d: 86_400, w: 7 * 86_400 };

/** An age has no `m`, which could be meant as months. */
export const age = duration("hdw", "hours, days or weeks, such as 12h, 30d or 8w");
export const time = duration("smhd", "seconds, minutes, hours or days, such as 90s, 30m, 6h or 2d");

export function timeOption(flag: string, description: string, byDefault: string): Option {
  return new Option(`${flag} <time>`, description).argParser(time).default(time(byDefault), byDefault);
}

/** A parser for a count and one of these units. */
function duration(units: string, expected: string): (text: string) => number {
  return (text) => {
    const [, count, unit = ""] = new RegExp(`^(\\d+)([${units}])$`).exec(text.toLowerCase()) ?? [];
    const seconds = SECONDS[unit];
    if (seconds === undefined) throw new InvalidArgumentError(`Expected ${expected}.`);
    return Number(count) * seconds * 1000;
  };
}
