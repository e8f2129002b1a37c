/**
 * `ivol audit --org`, as built, against the paging server on loopback, which holds each call for 100 ms. Each account
 * has four regions, and each region idle volumes and as many snapshots whose volume is gone.
 *
 * - Time: 50 accounts of 20 rows a region, against the same with `--parallel 1`. The first is the median of three runs.
 * - Memory: the peak with 50 accounts of 200 rows a region, against that with 5 such accounts. The peak for one empty
 *   account is taken off both, since Node and the SDK would hide any growth.
 */
import { setTimeout as sleep } from "node:timers/promises";
import { ownershipTags } from "../src/aws/tags";
import { BIN, run } from "../test/testbed/cli";
import { PagingServer } from "../test/testbed/paging";
import { median, peakRecorder, type Ratio } from "./measure";

const REGIONS = ["us-east-1", "us-west-2", "eu-west-1", "ap-south-1"];

async function audit(server: PagingServer, accounts: number, rowsEach: number, ...args: string[]) {
  server.reset();
  server.before("*", () => sleep(100));
  server.organization = Array.from({ length: accounts }, (_, at) => ({
    id: `${100_000_000_000 + at}`,
    name: `a${at}`,
  }));
  for (const region of server.organization.flatMap(({ id }) => REGIONS.map((name) => server.region(name, id)))) {
    for (let rows = 0; rows < rowsEach; rows += 2) {
      region.volume(ownershipTags("prod", "db"));
      region.snapshot("vol-1", ownershipTags("prod", "db"));
    }
  }
  const peak = peakRecorder();
  const command = [BIN, "audit", "--org", "--role", "audit", "--all-regions", "--format", "json", ...args];
  const start = performance.now();
  const ended = await run(process.execPath, [...peak.args, ...command], { env: server.env });
  const ms = performance.now() - start;
  const { partial, volumes, snapshots } = ended.json;
  if (partial || volumes.length + snapshots.length !== accounts * REGIONS.length * rowsEach) {
    throw new Error(`Wrong audit: ${ended.stderr}`);
  }
  return { ms, mb: peak.megabytes() };
}

export async function measure(): Promise<Ratio[]> {
  const server = await new PagingServer().start();
  try {
    const sideBySide: number[] = [];
    while (sideBySide.length < 3) sideBySide.push((await audit(server, 50, 20)).ms);
    const inTurn = await audit(server, 50, 20, "--parallel", "1");
    const [empty, small, large] = [
      await audit(server, 1, 0),
      await audit(server, 5, 200),
      await audit(server, 50, 200),
    ];
    return [
      {
        name: "audit of 50 accounts × 4 regions vs one after another",
        unit: "ms",
        measured: median(sideBySide),
        baseline: inTurn.ms,
        limit: 0.1,
      },
      {
        name: "audit of 40,000 rows in 50 accounts vs 4,000 in 5",
        unit: "MB",
        measured: large.mb - empty.mb,
        baseline: small.mb - empty.mb,
        limit: 10,
      },
    ];
  } finally {
    server.stop();
  }
}
