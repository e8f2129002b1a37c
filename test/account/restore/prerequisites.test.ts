import { readFileSync, writeFileSync } from "node:fs";
import { ivol } from "../../testbed/cli";
import { Refusal } from "../../testbed/paging";
import { manifestFile } from "../slots/world";
import { applied, aws, db, declare, refusal, restoreA } from "./restoring";

const KEY = "arn:aws:kms:us-east-1:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab";

async function expectRefused(reason: string, ...flags: string[]) {
  const before = readFileSync(db.file, "utf8");
  expect(await restoreA("--yes", ...flags)).toMatchObject(refusal(reason));
  expect(readFileSync(db.file, "utf8")).toBe(before);
}

const list = () => ivol(["backup", "--cluster", "prod", "--group", "db", "--list", "--format", "json"]);

describe("a key", () => {
  test.each([
    ["Disabled", `is disabled: run \`aws kms enable-key --key-id ${KEY} --region us-east-1\``],
    [
      "PendingDeletion",
      `is due for deletion: run \`aws kms cancel-key-deletion --key-id ${KEY} --region us-east-1 && aws kms enable-key`,
    ],
    ["Deleted", `is deleted, or is not in us-east-1 (${KEY}): use a backup or a key that still works`],
  ])("of a backup that is %s is refused, and is accepted once it is enabled", async (state, fault) => {
    const [first] = db.backUp(6, "a", { key: KEY });
    aws.keyStates[KEY] = state;
    await expectRefused(`${first!.id} can't be used, because its key ${fault}`);
    expect(aws.count("DescribeKey")).toBe(1);
    const unusable = { restorable: false, reason: expect.stringContaining(`its key ${fault}`) };
    expect(await list()).toMatchObject({ code: 1, json: { backups: [unusable] } });
    aws.keyStates = {};
    expect(await list()).toMatchObject({ code: 0, json: { backups: [{ restorable: true, reason: null }] } });
    await applied();
  });

  test("of only the newest backup leaves the choice of an older one to the user", async () => {
    const older = db.backUp(6, "a");
    db.backUp(12, "a", { key: KEY });
    aws.keyStates[KEY] = "Disabled";
    await expectRefused("Choose one with --at or --backup.");
    const narrow = await ivol(["backup", "--cluster", "prod", "--group", "db", "--list"], { columns: 80 });
    expect(narrow.stdout).toContain("its key is disabled");
    const { takenAt } = (await list()).json.backups.find(({ restorable }) => restorable);
    expect(await restoreA("--at", takenAt)).toMatchObject({ snapshots: older.map(({ id }) => ({ id })) });
  });

  test.each([
    ["The root volume", { rootVolumeEncryptionKey: KEY }],
    ["/dev/xvdd", { volumes: [{ device: "/dev/xvdd", size: 100, persistent: true, key: KEY }] }],
  ])("that the manifest gives to %s must be enabled", async (volume, fields) => {
    declare(manifestFile("prod", fields)).backUp(6, "a");
    aws.keyStates[KEY] = "Disabled";
    await expectRefused(`${volume} can't be used`);
  });

  test("of the old volumes stops an undo, and not a restore", async () => {
    const [old] = db.volumesOf("a");
    old!.key = KEY;
    aws.keyStates[KEY] = "Disabled";
    db.backUp(6, "a");
    await applied();
    await expectRefused(`${old!.id} can't be used`, "--undo");
  });

  test("that can't be read is not taken to be enabled", async () => {
    db.backUp(6, "a", { key: KEY });
    aws.refuse("DescribeKey", "AccessDeniedException");
    await expectRefused("ivol schema iam restore");
    expect(await list()).toMatchObject(refusal("ivol schema iam backup"));
  });

  test("whose own policy hides its state does not block a recovery", async () => {
    db.backUp(6, "a", { key: KEY });
    aws.before("DescribeKey", () => {
      throw new Refusal("AccessDeniedException", "Not authorized, because no resource-based policy allows the action");
    });
    expect(await restoreA("--yes")).toMatchObject({ code: 0, notes: [expect.stringContaining(KEY)] });
    expect(await list()).toMatchObject({ code: 0, json: { notes: [expect.stringContaining(KEY)] } });
  });
});

describe("--subnet", () => {
  const move = (subnet: string) => ["--subnet", subnet, "--accept-lost-writes"];
  beforeEach(() => void db.backUp(6, "a"));

  test.each(["subnet-0", "privte-b"])("%s is refused, because it does not exist", (subnet) =>
    expectRefused(`Found no subnet ${subnet} in us-east-1`, ...move(subnet)),
  );

  test("is the only way to move, so a subnet that was edited by hand is refused", async () => {
    writeFileSync(db.file, readFileSync(db.file, "utf8").replace("subnet-a", "subnet-d"));
    await expectRefused("Put the subnet that was last applied back");
    await expectRefused("Put the subnet that was last applied back", ...move("subnet-d"));
  });

  test("takes a Name tag that only one subnet has", async () => {
    aws.region().subnet("subnet-1", { Name: "private" });
    expect(await restoreA(...move("private"))).toMatchObject({ code: 1, notes: [], props: { subnet: "private" } });
    aws.region().subnet("subnet-2", { Name: "private" });
    await expectRefused("subnet-1 and subnet-2 have the name private", ...move("private"));
  });

  test("says when it is in the zone that the slot is in already", async () => {
    aws.region().subnet("subnet-1", {}, "a");
    expect((await restoreA(...move("subnet-1"))).notes).toEqual([expect.stringContaining("is in us-east-1a")]);
  });
});
