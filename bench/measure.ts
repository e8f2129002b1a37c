import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "../test/testbed/files";

/** One row of the benchmark: `measured / baseline` should be at most `limit`. */
export interface Ratio {
  name: string;
  unit: "ms" | "kB" | "MB" | "calls";
  measured: number;
  baseline: number;
  limit: number;
}

export const median = (values: number[]) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)]!;

/** Arguments that make Node record its peak memory, and a reader of the last such record. */
export function peakRecorder() {
  const folder = scratch({
    "peak.js": `process.on("exit", () => require("fs").writeFileSync(__dirname + "/peak", "" + process.resourceUsage().maxRSS));`,
  });
  return {
    args: ["--require", join(folder, "peak.js")],
    megabytes: () => Number(readFileSync(join(folder, "peak"), "utf8")) / 1024,
  };
}

/** Median wall time and peak memory of Node with each argument list. The runs alternate, so noise hits all alike. */
export function sideBySide(argumentLists: string[][], { runs = 7, exitCodes = [0, 1] } = {}) {
  const peak = peakRecorder();
  const samples = argumentLists.map(() => ({ ms: [] as number[], mb: [] as number[] }));
  for (let round = 0; round < runs; round++) {
    argumentLists.forEach((args, index) => {
      const start = performance.now();
      const ended = spawnSync(process.execPath, [...peak.args, ...args], {
        // Extra certificates slow every start of Node, which would flatter each ratio.
        env: { ...process.env, NODE_EXTRA_CA_CERTS: undefined, NODE_OPTIONS: undefined },
        stdio: ["ignore", "ignore", "pipe"],
        maxBuffer: 2 ** 28,
      });
      samples[index]!.ms.push(performance.now() - start);
      if (!exitCodes.includes(ended.status!)) throw new Error(`node ${args.join(" ")} failed:\n${ended.stderr}`);
      samples[index]!.mb.push(peak.megabytes());
    });
  }
  return samples.map(({ ms, mb }) => ({ ms: median(ms), mb: median(mb) }));
}
