import { snapshotCost, snapshotCostText } from "../../src/aws/snapshot-cost";

const of = (volumeId: string, fullSizeGiB: number | null) => ({ volumeId, sizeGiB: 500, fullSizeGiB });

test.each([
  ["no snapshot", [], "$0.00 a month"],
  ["one snapshot costs its written blocks, not its volume's size", [of("a", 100)], "$5.00 a month"],
  ["a volume's snapshots cost from the largest to the sum", [of("a", 100), of("a", 120)], "$6.00 to $11.00 a month"],
  ["two volumes share nothing", [of("a", 100), of("b", 120)], "$11.00 a month"],
  ["a snapshot of unknown size may be empty or full", [of("a", null)], "$0.00 to $25.00 a month"],
])("%s", (_, snapshots, expected) => {
  expect(snapshotCostText(snapshotCost(snapshots, 0.05))).toBe(expected);
});
