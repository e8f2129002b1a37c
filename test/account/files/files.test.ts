import { parsePrices } from "../../../src/account/files/price-table";
import { parseSavedAudit } from "../../../src/account/files/saved-audit";
import { LIST_PRICES } from "../../../src/aws/prices";
import { parsePersistentVolumes } from "../../../src/kubernetes/persistent-volumes";

const source = (value: unknown) => ({
  name: "f.json",
  text: typeof value === "string" ? value : JSON.stringify(value),
});

describe("a price table", () => {
  test("can say all that the built-in one does", () => {
    expect(parsePrices(source(LIST_PRICES))).toEqual(LIST_PRICES);
  });

  test("may name its schema, and write types in any letter case and tiers in any order", () => {
    const perIops = [9, 0].map((above) => ({ above, usd: 1 }));
    const table = { ...LIST_PRICES, $schema: "x", volumes: { " IO2": { perGiB: 1, perIops } } };
    expect(parsePrices(source(table)).volumes).toEqual({ io2: { perGiB: 1, perIops: perIops.toReversed() } });
  });

  const withGp3 = (gp3: unknown) => ({ ...LIST_PRICES, volumes: { gp3 } });
  test.each([
    ["", "f.json is empty"],
    ["gp3,0.08", "f.json is not a JSON object"],
    [withGp3({ perGiB: "0,08" }), 'volumes.gp3.perGiB is "0,08"; expected a number'],
    [withGp3({ perGiB: -1 }), "volumes.gp3.perGiB is -1"],
    [withGp3({ perGiB: 1, perIOPS: [] }), "Did you mean perIops?"],
    [withGp3({ perGiB: 1, perIops: 0.005 }), "volumes.gp3.perIops is 0.005; expected a list"],
    [withGp3(0.08), "volumes.gp3 is 0.08; expected an object"],
    [{ ...LIST_PRICES, date: undefined }, "date is missing; expected text"],
    [{ ...LIST_PRICES, volumes: [] }, "volumes is []; expected an object"],
    [
      { ...LIST_PRICES, volumes: undefined, volume: {} },
      'f.json has the unknown field "volume". Did you mean volumes?',
    ],
    [withGp3({ perGiB: 1, perIops: [{ above: -1, usd: 1 }] }), "gp3.perIops[0].above is -1; expected a number of 0"],
  ])("fault %# is named", (table, message) => {
    expect(() => parsePrices(source(table))).toThrow(message);
  });
});

describe("a saved audit", () => {
  const volume = { id: "vol-1", region: "us-east-1", fate: "retained", group: null, device: "/dev/xvdd", sizeGiB: 1 };
  const saved = { auditVersion: 1, partial: false, cluster: "prod", regions: ["us-east-1"], volumes: [volume] };

  test("of version 1 is read, whatever fields have been added", () => {
    expect(parseSavedAudit(source({ ...saved, later: 1 }))).toEqual(saved);
  });

  test.each([
    [{ volumes: [] }, "f.json is not an audit"],
    [{ ...saved, auditVersion: 2 }, "needs a later ivol"],
    [{ ...saved, partial: true }, "a partial audit misses volumes"],
    [{ ...saved, cluster: null }, "cluster is null"],
    [{ ...saved, volumes: [{ ...volume, id: "vol-*" }] }, 'volumes[0].id is "vol-*"; expected a volume id'],
    [{ ...saved, volumes: [{ ...volume, fate: "kept" }] }, 'volumes[0].fate is "kept"'],
    [JSON.stringify(saved).slice(0, -9), "cut off"],
  ])("fault %# is named", (file, message) => {
    expect(() => parseSavedAudit(source(file))).toThrow(message);
  });
});

test.each([
  [{ kind: "PersistentVolumeClaim" }, "holds a PersistentVolumeClaim and no PersistentVolume"],
  [{ kind: "PersistentVolume", metadata: { name: "a" } }, "no name or no spec"],
])("a list of %j is not taken for one that names no volume", async (item, message) => {
  expect(() => parsePersistentVolumes(source({ kind: "List", items: [item] }))).toThrow(message);
});
