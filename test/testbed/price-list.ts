/**
 * EBS in the Price List, for the emulator and the paging server. Usage types and units are AWS's. The prices are made
 * up: us-east-1 has those of the built-in table, and eu-west-1 a tenth more.
 */
const PRODUCTS = [
  ["Storage", "VolumeUsage.gp3", "gp3", "GB-Mo", 0.08],
  ["Storage", "VolumeUsage.gp2", "gp2", "GB-Mo", 0.1],
  ["Storage", "VolumeUsage.piops", "io1", "GB-Mo", 0.125],
  ["Storage", "VolumeUsage.io2", "io2", "GB-month", 0.125],
  ["Storage", "VolumeUsage.st1", "st1", "GB-Mo", 0.045],
  ["Storage", "VolumeUsage.sc1", "sc1", "GB-Mo", 0.015],
  ["Storage", "VolumeUsage", "standard", "GB-Mo", 0.05],
  ["System Operation", "VolumeP-IOPS.gp3", "gp3", "IOPS-Mo", 0.005],
  ["System Operation", "VolumeP-IOPS.piops", "io1", "IOPS-Mo", 0.065],
  ["System Operation", "VolumeP-IOPS.io2.tier3", "io2", "IOPS-Mo", 0.03185],
  ["System Operation", "VolumeP-IOPS.io2", "io2", "IOPS-Mo", 0.065],
  ["System Operation", "VolumeP-IOPS.io2.tier2", "io2", "IOPS-Mo", 0.0455],
  ["System Operation", "VolumeIOUsage", "standard", "IOs", 0.00000005],
  ["Provisioned Throughput", "VolumeP-Throughput.gp3", "gp3", "GiBps-mo", 40.96],
  ["Storage Snapshot", "SnapshotArchiveStorage", undefined, "GB-Mo", 0.0125],
  ["Storage Snapshot", "SnapshotUsageUnderBilling", undefined, "GB-Mo", 0.06],
  ["Storage Snapshot", "SnapshotUsage.outposts", undefined, "GB-Mo", 0.027],
  ["Storage Snapshot", "SnapshotUsage", undefined, "GB-Mo", 0.05],
] as const;

const REGIONS = [
  { regionCode: "us-east-1", prefix: "", factor: 1 },
  { regionCode: "eu-west-1", prefix: "EU-", factor: 1.1 },
];

export const offers = () =>
  REGIONS.flatMap(({ regionCode, prefix, factor }) =>
    PRODUCTS.map(([productFamily, usage, volumeApiName, unit, usd]) => ({
      product: {
        productFamily: productFamily as string,
        attributes: { regionCode, locationType: "AWS Region", usagetype: `${prefix}EBS:${usage}`, volumeApiName },
      },
      terms: {
        OnDemand: {
          term: {
            priceDimensions: { rate: { unit: unit as string, pricePerUnit: { USD: (usd * factor).toFixed(10) } } },
          },
        },
      },
    })),
  );
