// Managed node groups and Karpenter's node pools, by their own names.
import { ivol } from "../../testbed/cli";
import { usePagingServer } from "../../testbed/paging";

const aws = usePagingServer();
const DISKS = { "/dev/xvda": {}, "/dev/xvdd": { size: 100 } };

function nodeGroup(cluster: string, name: string) {
  const region = aws.region();
  region.templates["lt-1"] = [{ disks: { "/dev/xvdd": { size: 200, deleted: false } } }];
  const tags = { "eks:cluster-name": cluster, "eks:nodegroup-name": name };
  return region.instance(region.group(`eks-${name}-${cluster}-1234`, tags, { template: { id: "lt-1" } }), DISKS, {
    tags,
  });
}

const poolNode = (pool: string, more = {}) =>
  aws
    .region()
    .instance(null, DISKS, { tags: { "eks:eks-cluster-name": "prod", "karpenter.sh/nodepool": pool, ...more } });

const json = async (...args: string[]) => (await ivol([...args, "--format", "json"])).json;
const idsIn = (rows) => [...new Set(rows.map(({ instanceId }) => instanceId))];

describe.each([[["--cluster", "prod"]], [[]]])("with %j", (cluster) => {
  test.each([
    ["drift", "differences"],
    ["protect", "differences"],
    ["resize", "differences"],
    ["status", "instances"],
  ])("%s finds a node group, and calls it by its name", async (command, rows) => {
    const { id } = nodeGroup("prod", "db");
    nodeGroup("prod", "web");
    const found = (await json(command, ...cluster, "--group", "db"))[rows];
    expect([idsIn(found), found[0].group]).toEqual([[id], "db"]);
  });

  test("status and protect find a node pool, also where our tags call its group otherwise", async () => {
    const nodes = [poolNode("storage"), poolNode("storage", { "ivol:group": "db" })].map(({ id }) => id).sort();
    poolNode("web");
    const chosen = [...cluster, "--group", "storage"];
    expect(idsIn((await json("status", ...chosen)).instances).sort()).toEqual(nodes);
    expect(idsIn((await json("protect", ...chosen, "--device", "/dev/xvdd")).differences).sort()).toEqual(nodes);
  });

  test.each(["drift", "resize"])(
    "%s finds a node pool, and says that it has no template to compare with",
    async (command) => {
      poolNode("storage");
      expect((await json(command, ...cluster, "--group", "storage")).notes).toEqual([
        expect.stringMatching(/^Not compared: 1 /),
      ]);
    },
  );
});

test("audit puts each volume down to its node group or node pool", async () => {
  nodeGroup("prod", "db");
  poolNode("storage");
  const { volumes } = await json("audit", "--cluster", "prod");
  expect(volumes.map(({ group }) => group).sort()).toEqual(["db", "db", "storage", "storage"]);
});

test("a name that two clusters have needs --cluster, unless an Auto Scaling group has it too", async () => {
  const [{ id }] = [nodeGroup("prod", "db"), nodeGroup("test", "db")];
  expect(await ivol(["protect", "--group", "db", "--yes"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("prod and test each have a group called db"),
  });
  expect(idsIn((await json("status", "--cluster", "prod", "--group", "db")).instances)).toEqual([id]);
  const own = aws.region().instance(aws.region().group("db"), DISKS);
  expect(idsIn((await json("status", "--group", "db")).instances)).toEqual([own.id]);
});

test("a slip in a node pool's name gets the right one offered", async () => {
  poolNode("storage");
  expect((await ivol(["status", "--cluster", "prod", "--group", "storge"])).stderr).toContain("Did you mean storage?");
});
