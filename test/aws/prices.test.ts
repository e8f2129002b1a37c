import { monthlyUsd } from "../../src/aws/prices";

test.each([
  [{ type: "gp3", sizeGiB: 100, iops: 3000, throughput: 125 }, 8],
  [{ type: "gp3", sizeGiB: 100, iops: 4000, throughput: 225 }, 8 + 5 + 4],
  [{ type: "gp2", sizeGiB: 100, iops: 300 }, 10],
  [{ type: "io1", sizeGiB: 100, iops: 1000 }, 12.5 + 65],
  [{ type: "io2", sizeGiB: 100, iops: 70_000 }, 12.5 + 2080 + 1456 + 191.1],
])("%j costs %d a month", (volume, usd) => {
  expect(monthlyUsd(volume)).toBeCloseTo(usd);
});

test.each([
  { type: "gp9", sizeGiB: 1 },
  { type: "constructor", sizeGiB: 1 },
  { type: "gp3" },
  { type: "io1", sizeGiB: 4 },
])("the cost of %j is unknown, not zero", (volume) => expect(monthlyUsd(volume)).toBeNull());
