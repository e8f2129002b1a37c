import { ownershipTags } from "../../../src/aws/tags";
import { daysAgo, type PagingServer } from "../../testbed/paging";

const OWNERS = [
  { account: "111122223333", name: "payments", cluster: "ledger", team: "payments", sizes: [2000, 2000, 500] },
  { account: "444455556666", name: "platform", cluster: "ceph-old", team: "storage", sizes: [4000, 4000, 4000] },
  { account: "444455556666", name: "platform", cluster: "ci", team: "tools", sizes: [200, 100, 100, 100] },
  { account: "777788889999", name: "analytics", cluster: "kafka", team: "data", sizes: [1000, 1000] },
];

export const EXAMPLE_AUDIT = [
  "audit",
  "--org",
  "--role",
  "audit",
  "--all-regions",
  "--prices",
  "live",
  "--by-tag",
  "team",
];

/** A made-up organisation that has each kind of idle storage: for the browser's tests and the manual's picture. */
export function fillOrganization(aws: PagingServer) {
  aws.organization = [...new Map(OWNERS.map(({ account: id, name }) => [id, { id, name }])).values()];
  OWNERS.forEach(({ account, cluster, team, sizes }, at) => {
    const region = aws.region(at % 2 ? "us-east-1" : "eu-west-1", account);
    const tags = { ...ownershipTags(cluster, "db"), team };
    for (const size of sizes) region.volume(tags, { size, type: at ? "gp3" : "gp2", created: daysAgo(4 * 5 ** at) });
    const ofSlot = { ...tags, "ivol:slot": "a", "ivol:device": "/dev/xvdd" };
    region.snapshot("vol-1", ofSlot, { size: sizes[0], started: daysAgo(60 + 100 * at) });
  });
  const region = aws.region("us-east-1", OWNERS[1]!.account);
  region.instance(null, { "/dev/xvda": { size: 1500 } }, { state: "stopped" });
  region.volume({}, { size: 750, created: daysAgo(700) });
  region.snapshot("vol-2", {}, { size: 900, started: daysAgo(900) });
  return region;
}
