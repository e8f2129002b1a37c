import { join } from "node:path";
import { runbook } from "../../docs/runbooks";
import { ivol } from "../../testbed/cli";
import { scratch } from "../../testbed/files";
import { type StoredVolume, usePagingServer } from "../../testbed/paging";
import { database, flowed, PROD, slot } from "../clusters";

jest.mock("node:timers/promises", () => jest.requireActual("../clock"));

const aws = usePagingServer();
const undelete = (...args: string[]) => ivol(["undelete", "--format", "json", ...args]);
const outcomes = ({ code, json }) => [code, ...json.volumes.map(({ outcome }) => outcome)];

function binned(volume: StoredVolume = aws.region().volume({ ...PROD, "ivol:device": "/dev/xvde" })) {
  delete volume.attachment;
  aws.region().remove(volume);
  aws.region().recycleBin.push(volume);
  return volume;
}

test("it lists every page of the bin, with owners unknown", async () => {
  const ids = Array.from({ length: 501 }, () => binned().id);
  aws.emptyPages = true;
  const { code, json } = await undelete();
  expect(json.volumes.map(({ id }) => id).sort()).toEqual(ids);
  expect(json.volumes[0]).toMatchObject({
    sizeGiB: 100,
    expiresAt: expect.any(String),
    cluster: null,
    outcome: "in-bin",
  });
  expect([code, aws.changes]).toEqual([0, []]);
});

test("the runbook finds a volume by the owner that a saved audit names, and takes it back", async () => {
  const { data } = database(aws.region());
  const saved = join(scratch(), "audit.json");
  await ivol(["audit", "--cluster", "prod", "--save", saved]);
  binned(data);
  const other = binned();
  const [list, restore] = runbook("Undelete a volume", { "audit.json": saved, '"$VOLUME"': data.id });
  const { stdout } = await ivol(list!);
  expect(stdout).toMatch(new RegExp(`${data.id} +prod/db +/dev/xvdd`));
  expect(stdout).toMatch(new RegExp(`${other.id} +unknown`));
  expect([(await ivol(restore!)).code, aws.region().recycleBin]).toEqual([0, [other]]);
});

test("it restores only what is named, only with --yes, says how to use it, and can be run again", async () => {
  const [{ id }] = [binned(), binned()];
  expect([outcomes(await undelete(id)), aws.changes]).toEqual([[1, "planned"], []]);
  const { code, stdout } = await ivol(["undelete", id, "--yes"]);
  expect(flowed(stdout)).toContain(
    `a new slot in us-east-1a with \`volumes: [{ device: /dev/xvde, volumeId: ${id} }]\``,
  );
  expect([code, aws.region().volumes.map((volume) => volume.id)]).toEqual([0, [id]]);
  expect(outcomes(await undelete(id, "--yes"))).toEqual([0, "exists"]);
  expect(aws.changes).toHaveLength(1);
});

test("of a slot's volume it says first that the slot may have it back, so that no second slot takes it", async () => {
  const { id } = binned(slot(aws.region(), "a").volume);
  expect(flowed((await ivol(["undelete", id, "--yes"])).stdout)).toContain(`${id} belonged to slot a. If no apply`);
});

test("one that is refused, or never shows, fails alone", async () => {
  const [refused, unseen, good] = [binned(), binned(), binned()];
  unseen.lag = "unlisted";
  aws.refuse(
    "RestoreVolumeFromRecycleBin",
    "UnauthorizedOperation",
    ({ params }) => params.get("VolumeId") === refused.id,
  );
  const { code, json } = await undelete(refused.id, unseen.id, good.id, "--yes");
  expect([code, Object.fromEntries(json.volumes.map(({ id, outcome }) => [id, outcome]))]).toEqual([
    2,
    { [refused.id]: "failed", [unseen.id]: "failed", [good.id]: "restored" },
  ]);
});

test("a bin that can't be read is not called empty", async () => {
  aws.refuse("ListVolumesInRecycleBin", "UnauthorizedOperation");
  const { code, stdout } = await ivol(["undelete"]);
  expect([code, stdout]).toEqual([2, expect.not.stringContaining("0 volumes")]);
});

test.each([
  [["--yes"], "Name the volumes"],
  [["prod"], "not a volume id"],
  [["vol-0123456789abcdef0", "--yes"], "is not in the Recycle Bin in us-east-1"],
])("%j is refused", async (args, message) => {
  binned();
  const { code, stderr } = await undelete(...args);
  expect([code, stderr, aws.changes]).toEqual([2, expect.stringContaining(message), []]);
});

test("a root is not advised back to the root's device, which can't be persistent", async () => {
  const { id } = binned(aws.region().volume({ ...PROD, "ivol:device": "/dev/xvda" }));
  expect(flowed((await ivol(["undelete", id, "--yes"])).stdout)).toContain("declare a data volume at a free DEVICE");
});
