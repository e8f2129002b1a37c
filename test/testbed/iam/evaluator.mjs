// Usage: node evaluator.mjs PREFIX. Answers each line of standard input, a simulation, with iam-simulate's verdict.
import { createRequire } from "node:module";
import { join } from "node:path";
import process from "node:process";
import { createInterface } from "node:readline";

const { runSimulation } = createRequire(join(process.argv[2], "package.json"))("@cloud-copilot/iam-simulate");

for await (const line of createInterface({ input: process.stdin })) {
  const { overallResult, result, errors } = await runSimulation(JSON.parse(line), {});
  const allowing = result?.analysis.identityAnalysis?.allowStatements ?? [];
  const verdict = {
    result: overallResult ?? JSON.stringify(errors),
    sids: allowing.map(({ statement }) => statement.sid()),
  };
  process.stdout.write(`${JSON.stringify(verdict)}\n`);
}
