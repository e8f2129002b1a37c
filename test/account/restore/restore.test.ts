import { chmodSync, lstatSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ivol, spawnIvol } from "../../testbed/cli";
import { scratch, scratchFile } from "../../testbed/files";
import { usePagingServer } from "../../testbed/paging";
import { flowed, PROD } from "../clusters";

const aws = usePagingServer();
const SLOT = { ...PROD, "ivol:slot": "a" };

const manifest = (slots: string, disk = "") => `apiVersion: ivol.dev/v1alpha1
kind: InstanceGroup
metadata: { name: db, labels: { ivol.dev/cluster: prod } }
spec:
  slots:
${slots}
  # Data and log.
  volumes:
    - { device: /dev/xvdd, size: 100, persistent: true, persistentVolume: {}${disk} }
    -   device: /dev/xvde
        size: 100
        persistent: true
`;
const PLAIN = manifest("    - { name: a, subnet: subnet-1 }");

/** A set of slot a at this hour of 1 March, whose snapshots are snap-HOURd and snap-HOURe. */
function addSet(hour: number, letters = "de", more = {}) {
  const started = new Date(Date.UTC(2026, 2, 1, hour, 0, 0, 300));
  for (const letter of letters) {
    const tags = { ...SLOT, "ivol:device": `/dev/xvd${letter}`, "ivol:backup": `${hour}`, "ivol:instance": "i-1" };
    aws.region().snapshot(`vol-${letter}`, tags, { id: `snap-${hour}${letter}`, started, ...more });
  }
}

beforeEach(() => {
  aws.region().group("db_a.prod", { ...SLOT, "ivol:persistent": "xvdd xvde" });
  for (const letter of "de")
    aws.region().volume({ ...SLOT, "ivol:device": `/dev/xvd${letter}` }, { id: `vol-${letter}` });
  aws.region().subnet("subnet-2");
  addSet(6);
});

const restore = (file: string, ...flags: string[]) => ivol(["restore", file, "--group", "db", "--slot", "a", ...flags]);

async function edited(text: string) {
  const file = scratchFile("db.yaml", text);
  expect(await restore(file, "--yes")).toMatchObject({ code: 0, stderr: "" });
  return readFileSync(file, "utf8");
}

describe("the backup", () => {
  const chosen = async (...flags: string[]) =>
    (await restore(scratchFile("db.yaml", PLAIN), "--format", "json", ...flags)).json.snapshots.map(({ id }) => id);

  test.each([
    [[], 12],
    [["--at", "2026-03-01T12:00:00Z"], 12],
    [["--at", "2026-03-01T11:59:59Z"], 6],
    [["--at", "2026-03-01 12:30+01:00"], 6],
  ])("with %j is that of %d o'clock", async (flags, hour) => {
    addSet(12);
    expect(await chosen(...flags)).toEqual([`snap-${hour}d`, `snap-${hour}e`]);
  });

  test("is never a mix, nor one that is unfinished or another slot's", async () => {
    addSet(7, "d");
    addSet(8, "e");
    addSet(9, "de", { state: "pending" });
    for (const letter of "de") {
      aws
        .region()
        .snapshot("vol-x", { ...SLOT, "ivol:slot": "b", "ivol:device": `/dev/xvd${letter}`, "ivol:backup": "b" });
    }
    expect(await chosen()).toEqual(["snap-6d", "snap-6e"]);
  });

  /** A further volume that the instance had attached during the set of this hour, with the tag of /dev/xvdd. */
  function addVisitor(hour: number, owner: object, milliseconds = 400) {
    const tags = { ...owner, "ivol:device": "/dev/xvdd", "ivol:backup": `${hour}`, "ivol:instance": "i-1" };
    aws.region().snapshot("vol-visitor", tags, { started: new Date(Date.UTC(2026, 2, 1, hour, 0, 0, milliseconds)) });
  }

  test.each([
    ["another slot's volume", { ...SLOT, "ivol:slot": "b" }, 400],
    ["another slot's volume whose snapshot started first", { ...SLOT, "ivol:slot": "b" }, 200],
    ["an undeleted volume without its slot", PROD, 400],
    ["a volume of another cluster's slot a", { ...SLOT, "ivol:cluster": "test" }, 400],
  ])("leaves out %s, which was attached at the time", async (_, owner, milliseconds) => {
    addSet(12);
    addVisitor(12, owner, milliseconds);
    expect(await chosen()).toEqual(["snap-12d", "snap-12e"]);
  });

  test("is not one with two former volumes as one device", async () => {
    addSet(12, "e");
    addVisitor(12, SLOT);
    const tags = { ...SLOT, "ivol:device": "/dev/xvdd", "ivol:backup": "12", "ivol:instance": "i-1" };
    aws.region().snapshot("vol-former", tags, { started: new Date("2026-03-01T12:00Z") });
    expect(await chosen()).toEqual(["snap-6d", "snap-6e"]);
  });
});

test("without --yes it says how much time is given up and how to bind the claims, and changes nothing", async () => {
  const file = scratchFile("db.yaml", PLAIN);
  const now = jest.useFakeTimers({ now: Date.parse("2026-03-02T08:30Z"), advanceTimers: true });
  const { code, stdout } = await restore(file).finally(() => now.useRealTimers());
  expect([code, readFileSync(file, "utf8"), aws.changes]).toEqual([1, PLAIN, []]);
  expect(flowed(stdout)).toContain(
    "backup of 2026-03-01T06:00:00Z. That gives up the writes of 1 day 2 hours 30 minutes.",
  );
  expect(stdout).toContain("\n  ivol rebind --cluster prod --group db --slot a --region us-east-1 --yes");
});

test("for a program it prints the props", async () => {
  const { code, stdout } = await restore("main.ts", "--cluster", "prod", "--yes");
  expect(code).toBe(1);
  expect(stdout).toContain(`  generation: 2,
  restorePoint: "2026-03-01T06:00:00Z",
  previous: [
    { generation: 1, subnet: /* the subnet of generation 1 */, volumes: [
      { device: "/dev/xvdd", volumeId: "vol-d" },
      { device: "/dev/xvde", volumeId: "vol-e" },
    ] },
  ],
  volumes: [
    { device: "/dev/xvdd", snapshotId: "snap-6d" },
    { device: "/dev/xvde", snapshotId: "snap-6e" },
  ],`);
});

describe("the edit", () => {
  const [D, E] = [..."de"].map((letter) => `{ device: /dev/xvd${letter}, snapshotId: snap-6${letter} }`);
  const lines = (indent: number, ...texts: string[]) => texts.map((text) => `\n${" ".repeat(indent)}${text}`).join("");
  const POINT = ["generation: 2", `restorePoint: "2026-03-01T06:00:00Z"`];
  const VOLUMES = ["volumes:", `  - ${D}`, `  - ${E}`];
  const previous = (...more: string[]) => [
    ...["previous:", "  - generation: 1", "    subnet: subnet-1", ...more, "    volumes:"],
    ...[..."de"].map((letter) => `      - { device: /dev/xvd${letter}, volumeId: vol-${letter} }`),
  ];
  const ALL = [...POINT, ...VOLUMES, ...previous()];

  test.each([
    [
      "on one line",
      "    - { name: a, subnet: subnet-1 }  # first\n    - {name: b, subnet: subnet-1}",
      `    - name: a  # first${lines(6, "subnet: subnet-1", ...ALL)}\n    - {name: b, subnet: subnet-1}`,
    ],
    [
      "in a block",
      "  - name: a\n    # Zone a.\n    subnet: subnet-1 # private\n\n  # The replica.\n  - name: b\n    subnet: subnet-1",
      `  - name: a\n    # Zone a.\n    subnet: subnet-1 # private${lines(4, ...ALL)}\n\n  # The replica.\n  - name: b\n    subnet: subnet-1`,
    ],
    [
      "that took a volume over",
      "  - name: a\n    volumes:\n    - device: /dev/sdd\n      volumeId: vol-d\n      tags: { 'yes': '1' }\n    subnet: subnet-1",
      `  - name: a${lines(4, "volumes:", `  - ${D!.replace(" }", ', tags: { "yes": "1" } }')}`, `  - ${E}`, "subnet: subnet-1", ...POINT, ...previous())}`,
    ],
    [
      "that ends in a folded value",
      "  - name: a\n    subnet: >-\n      subnet-1\n  - name: b\n    subnet: s",
      `  - name: a\n    subnet: >-\n      subnet-1${lines(4, ...ALL)}\n  - name: b\n    subnet: s`,
    ],
    ...["volumes: []", "volumes:", "volumes: # none"].map((field) => [
      `with \`${field}\``,
      `  - name: a\n    subnet: subnet-1\n    ${field}`,
      `  - name: a${lines(4, "subnet: subnet-1", ...VOLUMES, ...POINT, ...previous())}`,
    ]),
  ])("of a slot %s keeps every other byte, and can be made twice", async (_, before, after) => {
    expect(await edited(manifest(before))).toBe(manifest(after));
    expect(await edited(manifest(after))).toBe(manifest(after));
  });

  test("keeps lines that end in CR alone", async () => {
    const block = manifest("  - name: a\n    subnet: s");
    expect(await edited(block.replaceAll("\n", "\r"))).toBe((await edited(block)).replaceAll("\n", "\r"));
  });

  test("finds its group among others with a slot of that name", async () => {
    const other = PLAIN.replace("name: db", "name: cache");
    expect(await edited(`${other}---\n${PLAIN}---\n${other.replace("cache", "web")}`)).toBe(
      `${other}---\n${await edited(PLAIN)}---\n${other.replace("cache", "web")}`,
    );
  });

  test.each([undefined, 2])("leaves JSON with the indent %s as JSON", async (indent) => {
    const volumes = [..."de"].map((letter) => ({ device: `/dev/xvd${letter}`, size: 100, persistent: true }));
    const metadata = { name: "db", labels: { "ivol.dev/cluster": "prod" } };
    const spec = { slots: [{ name: "a", subnet: "s" }], volumes };
    const text = JSON.stringify(
      { apiVersion: "ivol.dev/v1alpha1", kind: "InstanceGroup", metadata, spec },
      null,
      indent,
    );
    expect(JSON.parse(await edited(text)).spec.slots).toMatchObject([
      { restorePoint: "2026-03-01T06:00:00Z", volumes: [{ snapshotId: "snap-6d" }, { snapshotId: "snap-6e" }] },
    ]);
  });

  test.each(["utf8", "utf16le"] as const)(
    "keeps %s, a byte order mark, CRLF, permissions and a link",
    async (encoding) => {
      const block = manifest("  - name: a\n    subnet: s");
      const saved = (text: string) => Buffer.from(`\uFEFF${text.replaceAll("\n", "\r\n")}`, encoding);
      const [file, link] = [scratchFile("db.yaml", saved(block)), join(scratch(), "link.yaml")];
      chmodSync(file, 0o666);
      symlinkSync(file, link);
      expect(await restore(link, "--yes")).toMatchObject({ code: 0 });
      expect(readFileSync(file)).toEqual(saved(await edited(block)));
      expect([statSync(file).mode & 0o777, lstatSync(link).isSymbolicLink()]).toEqual([0o666, true]);
    },
  );
});

const SHARED = `apiVersion: v1
kind: List
items:
  - { apiVersion: ivol.dev/v1alpha1, kind: InstanceGroup, metadata: { name: db, labels: { ivol.dev/cluster: prod } },
      spec: &spec { slots: [{ name: a, subnet: s }], volumes: [{ device: /dev/xvdd, size: 100, persistent: true },
        { device: /dev/xvde, size: 100, persistent: true }] } }
  - { apiVersion: ivol.dev/v1alpha1, kind: InstanceGroup, metadata: { name: twin }, spec: *spec }
`;

test.each([
  [
    "a volume that no set has",
    `${PLAIN}    - { device: /dev/xvdf, size: 1, persistent: true }\n`,
    [],
    "snapshot of /dev/xvdf",
  ],
  ["a size below the snapshot's", PLAIN.replace("size: 100", "size: 99"), [], "Raise it to 100"],
  ["a time before the first set", PLAIN, ["--at", "2026-03-01T05:00Z"], "The oldest is of 2026-03-01T06:00:00Z"],
  ["a time with no zone", PLAIN, ["--at", "2026-03-01T12:00"], "with its zone"],
  ["a day that there is not", PLAIN, ["--at", "2026-02-30T12:00Z"], "with its zone"],
  ["a move of a running slot", PLAIN, ["--subnet", "subnet-2"], "the slot is not paused"],
  [
    "a cluster that the account lacks",
    PLAIN.replace("cluster: prod", "cluster: test"),
    [],
    "Found no slots or backups",
  ],
  ["another cluster's set", PLAIN.replace("cluster: prod", "cluster: test"), ["--cluster", "prod"], "has db of test"],
  ["a slot that is not declared", PLAIN.replace("name: a", "name: b"), [], "no slot a. It has b"],
  ["a slot that another group shares", SHARED, [], "through an anchor"],
])("%s is refused, and the file stays", async (_, text, flags, reason) => {
  const file = scratchFile("db.yaml", text);
  const { code, stderr } = await restore(file, "--yes", ...flags);
  expect([code, readFileSync(file, "utf8")]).toEqual([2, text]);
  expect(flowed(stderr)).toContain(reason);
});

test("two runs at once on one file lose no edit", async () => {
  const tags = { ...SLOT, "ivol:slot": "b" };
  for (const letter of "de")
    aws.region().snapshot(`vol-b${letter}`, { ...tags, "ivol:device": `/dev/xvd${letter}` }, { description: "" });
  const file = scratchFile("db.yaml", manifest("    - { name: a, subnet: s }\n    - { name: b, subnet: s }"));
  const run = (slot: string) => spawnIvol(["restore", file, "--group", "db", "--slot", slot, "--yes"]);
  const succeeded = (await Promise.all([run("a"), run("b")])).filter(({ code }) => code === 0);
  expect(readFileSync(file, "utf8").match(/restorePoint/g)).toHaveLength(succeeded.length);

  writeFileSync(`${file}.lock`, "");
  expect(await restore(file, "--yes")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Another run is editing"),
  });
});

test("a listing that breaks off chooses no set", async () => {
  aws.refuse("DescribeSnapshots", "UnauthorizedOperation");
  expect(await restore(scratchFile("db.yaml", PLAIN))).toMatchObject({
    code: 2,
    stdout: expect.stringContaining("partial"),
  });
});
