// Prints the closing line of a CI run from Jest's results, and fails if anything failed or was skipped.
import { readFileSync } from "node:fs";
import { argv, exit, stdout } from "node:process";

const results = JSON.parse(readFileSync(argv[2], "utf8"));
// A suite that could not load has no failed test to its name.
const failed = results.numFailedTests + results.numRuntimeErrorTestSuites;
const skipped = results.numPendingTests + results.numTodoTests;
stdout.write(`${results.numPassedTests} passed, ${failed} failed${skipped > 0 ? `, ${skipped} skipped` : ""}\n`);
exit(results.success && failed + skipped === 0 ? 0 : 1);
