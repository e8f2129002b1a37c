// Starts the long suites first, so that the short ones fill the end of a run and both workers finish together.
// Jest orders by the last run's times, which a fresh clone lacks. A suite's project tells its length better than its size.
import Sequencer from "@jest/test-sequencer";

const LONGEST_FIRST = ["long", "guest", "e2e", "cluster", "upgrade", "unit"];
const rank = (suite) => LONGEST_FIRST.indexOf(suite.context.config.displayName.name);

export default class extends Sequencer {
  async sort(suites) {
    return (await super.sort(suites)).sort((a, b) => rank(a) - rank(b));
  }
}
