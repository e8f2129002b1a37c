import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { LIST_PRICES, monthlyUsd } from "../../../src/aws/prices";
import { ivol } from "../../testbed/cli";
import { scratchFile } from "../../testbed/files";
import { badReply, daysAgo, usePagingServer } from "../../testbed/paging";
import { byId, database, flowed, PROD } from "../clusters";

const aws = usePagingServer();
const BOTH = ["--region", "us-east-1,eu-west-1"];
const audit = (...args: string[]) => ivol(["audit", "--format", "json", ...args]);
const live = () => audit("--prices", "live", ...BOTH);
const cached = (region: string) => join(process.env.XDG_CACHE_HOME!, "ivol/prices", `${region}.json`);

test("--prices live gives each region its own price of every type, tier and snapshot", async () => {
  const shapes = Object.keys(LIST_PRICES.volumes).map((type) => ({ type, size: 1000, iops: 70_000, throughput: 500 }));
  const expected = {};
  for (const [name, factor] of Object.entries({ "us-east-1": 1, "eu-west-1": 1.1 })) {
    for (const shape of shapes) {
      const listed = monthlyUsd({ ...shape, sizeGiB: shape.size })!;
      expected[aws.region(name).volume({}, shape).id] = expect.closeTo(listed * factor, 2);
    }
    aws.region(name).snapshot("vol-1");
  }
  const { json } = await live();
  expect(byId(json, "monthlyUsd")).toEqual(expected);
  expect(json.snapshots.map((each) => each.monthlyUsd)).toEqual([5, 5.5]);
  expect(json).toMatchObject({ notes: [], pricesByRegion: { "eu-west-1": { source: "live", region: "eu-west-1" } } });
});

test("the prices are kept for a week, and asked for again when their file is old or damaged", async () => {
  aws.region("eu-west-1").volume();
  const calls = async () => {
    aws.calls = [];
    expect((await live()).json.totals.monthlyUsd).toBe(8.8);
    return aws.count("GetProducts") > 0;
  };
  const dated = (days: number) => {
    const table = JSON.parse(readFileSync(cached("eu-west-1"), "utf8"));
    writeFileSync(cached("eu-west-1"), JSON.stringify({ ...table, date: daysAgo(days).toISOString().slice(0, 10) }));
    return calls();
  };
  expect([await calls(), await calls(), await dated(5), await dated(8), await dated(-2)]).toEqual([
    true,
    false,
    false,
    true,
    true,
  ]);
  writeFileSync(cached("eu-west-1"), "{");
  expect(await calls()).toBe(true);
});

test("a cache that can't be written is only a warning", async () => {
  aws.region().volume();
  process.env.XDG_CACHE_HOME = scratchFile("file", "");
  expect(await live()).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^warning: The prices were not cached/),
  });
});

test.each([
  ["lacks a tier", (offer) => (offer.product.attributes.regionCode = "nowhere")],
  ["has a tier that we don't know", (offer) => (offer.product.attributes.usagetype = "EBS:VolumeP-IOPS.io2.tier4")],
  ["has another unit", (offer) => (offer.terms.OnDemand.term.priceDimensions.rate.unit = "IOPS-Hr")],
  ["has another currency", (offer) => (offer.terms.OnDemand.term.priceDimensions.rate.pricePerUnit = { CNY: "1" })],
])("a type for which the list %s costs unknown, not less", async (_, spoil) => {
  const [io2, gp3] = [aws.region().volume({}, { type: "io2", iops: 100 }), aws.region().volume()];
  spoil(aws.offers.find(({ product }) => product.attributes.usagetype === "EBS:VolumeP-IOPS.io2.tier2"));
  expect(byId((await live()).json, "monthlyUsd")).toEqual({ [io2.id]: null, [gp3.id]: 8 });
});

test.each([
  ["is refused", () => aws.refuse("GetProducts", "AccessDeniedException"), "pricing:GetProducts failed"],
  ["answers with nothing", () => aws.before("GetProducts", badReply("")), "the reply has no PriceList"],
  ["lacks the region", () => (aws.offers = []), "no prices in USD"],
])("when the list %s, the rows are shown at the built-in rates and the audit is partial", async (_, spoil, cause) => {
  aws.region("eu-west-1").volume();
  spoil();
  expect(await live()).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(cause),
    json: { totals: { monthlyUsd: 8 }, notes: ["Priced at us-east-1's rates: eu-west-1."] },
  });
});

test("without it, audit and cleanup say which regions they priced at us-east-1's rates", async () => {
  aws.region().volume(PROD);
  expect((await audit(...BOTH)).json.notes).toEqual([]);
  aws.region("eu-west-1").volume(PROD);
  for (const command of ["audit", "cleanup"]) {
    const args = [command, "--cluster", "prod", ...BOTH];
    expect(flowed((await ivol(args)).stdout)).toContain("Priced at us-east-1's rates: eu-west-1. `--prices live`");
    expect((await ivol([...args, "--prices", "live"])).stdout).toContain("$16.80 a month");
  }
});

test.each([
  [100, 3000, 128, 1.88],
  [170, 3000, 128, 3.28],
  [500, 3000, 250, 5],
  [2000, 6000, 250, 20],
  [10_000, 16_000, 250, 130],
])("gp2 of %i GiB is gp3 with %i IOPS and %i MiB/s, and saves $%d", async (size, iops, throughput, saving) => {
  const { id } = Object.assign(database(aws.region()).data, { type: "gp2", size });
  // gp3 would cost more for these.
  for (const small of [5, 200]) aws.region().volume({}, { type: "gp2", size: small });
  const { json } = await audit();
  expect(json.gp2Volumes).toMatchObject([{ id, iops, throughput, savingMonthlyUsd: saving }]);
  expect(json.totals.gp2SavingMonthlyUsd).toBe(saving);
  expect(flowed((await ivol(["audit"])).stdout)).toContain(`would cost $${saving.toFixed(2)} a month less as gp3`);
});
