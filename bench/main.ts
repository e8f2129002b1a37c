// Runs every `*.bench.ts` beside this file, or those named: `npm run bench -- review`.
import { readdirSync } from "node:fs";
import { cpus } from "node:os";
import { textTable } from "../src/report/text-table";
import { thousands } from "../src/text/wording";
import type { Ratio } from "./measure";

async function main() {
  const known = readdirSync(__dirname).flatMap((file) => /^(.*)\.bench\.ts$/.exec(file)?.[1] ?? []);
  const ratios: Ratio[] = [];
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : known) {
    if (!known.includes(name)) throw new Error(`No benchmark is called ${name}. Use ${known.join(", ")}.`);
    console.error(`Measuring ${name}`);
    ratios.push(...(await (await import(`./${name}.bench.ts`)).measure()));
  }
  const amount = (value: number, unit: string) => `${thousands(value.toFixed(value < 20 ? 1 : 0))} ${unit}`;
  const misses = (ratio: Ratio) => ratio.measured / ratio.baseline > ratio.limit;
  const figures = ["measured", "baseline", "ratio", "limit"].map((title) => ({ title, align: "right" as const }));
  const rows = ratios.map((ratio) => [
    ratio.name,
    amount(ratio.measured, ratio.unit),
    amount(ratio.baseline, ratio.unit),
    `${(ratio.measured / ratio.baseline).toFixed(2)}×`,
    `${ratio.limit}×`,
    misses(ratio) ? "missed" : "met",
  ]);
  console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}\n`);
  console.log(textTable({ columns: [{ title: "benchmark" }, ...figures, { title: "" }], rows }, 140));
  process.exitCode = ratios.some(misses) ? 1 : 0;
}

void main();
