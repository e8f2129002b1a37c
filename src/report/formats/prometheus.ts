import type { Gauge } from "../document";
import { printable } from "../terminal";

/** The text exposition format, as the node exporter's textfile collector reads it. Samples with equal labels add up. */
export function prometheusMetrics(gauges: readonly Gauge[]): string {
  const lines = gauges.flatMap(({ name, help, samples }) => {
    const sums = new Map<string, bigint | number>();
    for (const { labels, value } of samples) {
      const pairs = Object.entries(labels).map(([key, text]) => `${key}="${labelValue(text ?? "")}"`);
      const series = `${name}{${pairs.join(",")}}`;
      const sum = sums.get(series) ?? 0n;
      sums.set(
        series,
        typeof sum === "bigint" && typeof value === "bigint" ? sum + value : Number(sum) + Number(value),
      );
    }
    if (sums.size === 0) return [];
    return [`# HELP ${name} ${help}`, `# TYPE ${name} gauge`, ...[...sums].map((sample) => sample.join(" "))];
  });
  return lines.join("\n");
}

function labelValue(text: string): string {
  return printable(text).replace(/["\\]/g, "\\$&");
}
