import { readdirSync, readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { DEPLOYABLE, KOPS, manifest, withVolumeField } from "../manifest/manifests";
import { ivol } from "../testbed/cli";
import { publicCases, publicData, scratch, scratchFile } from "../testbed/files";
import { userDataOf } from "../testbed/synth";

const RETAINED = withVolumeField("deleteOnTermination: false");
const JSON_FORMAT = ["--format", "json"];

describe("validate", () => {
  test("prints where, what and how to go on, and exits 1", async () => {
    const stdin = withVolumeField("throughput: 1000");
    expect(await ivol(["validate", "-"], { stdin })).toMatchObject({
      code: 1,
      stdout: [
        "(standard input):10:7  spec.volumes[0].throughput",
        "  gp3 allows 0.25 MiB/s per IOPS, so 750 at 3000 IOPS; got 1000.",
        "  Set iops to 4000 or more, or throughput to 750 or less.",
        "  (error: throughput-per-iops)",
        "",
        "1 error, 0 warnings.\n",
      ].join("\n"),
    });
    expect((await ivol(["validate", "-", ...JSON_FORMAT], { stdin })).json.problems).toMatchObject([
      {
        severity: "error",
        rule: "throughput-per-iops",
        file: "(standard input)",
        line: 10,
        path: "spec.volumes[0].throughput",
      },
    ]);
  });

  test("reads a folder to any depth, each file once, and passes over what is not a manifest", async () => {
    const folder = scratch({
      "a.YML": RETAINED,
      "b/c.yaml": manifest("minSize: 1", { name: "web" }),
      "notes.txt": "{",
      ".git/x.yaml": "{",
    });
    expect(await ivol(["validate", folder, join(folder, "a.YML")])).toMatchObject({
      code: 0,
      stdout: "Checked 2 groups: 0 errors, 0 warnings.\n",
    });
  });

  test("does not pass input with nothing to check", async () => {
    const { code, json } = await ivol(["validate", "-", ...JSON_FORMAT], { stdin: "kind: Secret" });
    expect([code, json.problems[0].rule]).toEqual([1, "no-groups"]);
  });

  test("checks the mount options of a plain PersistentVolume", async () => {
    const stdin =
      "apiVersion: v1\nkind: PersistentVolume\nspec:\n  volumeMode: Block\n  local: { path: /dev/a }\n  mountOptions: [ro]\n";
    expect((await ivol(["validate", "-", ...JSON_FORMAT], { stdin })).json.problems).toMatchObject([
      { severity: "error", line: 6 },
    ]);
  });

  test("refuses a file over 16 MB and one that is not there, with exit 2", async () => {
    const large = scratchFile("large.yaml", "");
    truncateSync(large, 16 * 2 ** 20 + 1);
    expect(await ivol(["validate", large])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("larger than 16 MB"),
    });
    expect(await ivol(["validate", `${large}x`])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("no such file"),
    });
  });

  test("keeps terminal escapes in a manifest from the terminal", async () => {
    const { stdout } = await ivol(["validate", "-"], { stdin: manifest('"\\e[2J\\u009b": 1') });
    expect(stdout).toContain("\\u001b[2J\\u009b");
  });
});

describe("show", () => {
  test("says what termination does to each volume", async () => {
    expect((await ivol(["show", "-"], { stdin: RETAINED })).stdout).toContain(
      [
        "db: cluster prod, 1 instance, launch template",
        "  DEVICE        SIZE  TYPE   IOPS  MIB/S  ENCRYPTED  ON TERMINATION",
        "  root       128 GiB  gp3   3,000    125  yes        deleted",
        "  /dev/xvdd   20 GiB  gp3   3,000    125  yes        retained",
      ].join("\n"),
    );
  });

  test("marks a persistent volume, and counts the slots that run", async () => {
    const stdin = manifest(
      "slots: [{ name: a, subnet: s }, { name: b, subnet: s, paused: true }]\nvolumes: [{ device: /dev/xvdd, size: 1, persistent: true }]",
    );
    expect((await ivol(["show", "-"], { stdin })).stdout).toMatch(/slots a b \(paused\)[^]*xvdd .* persistent/);
    expect((await ivol(["show", "-", ...JSON_FORMAT], { stdin })).json.groups).toMatchObject([
      {
        minSize: 1,
        maxSize: 1,
        volumes: [
          { device: null, root: true },
          { persistent: true, deleteOnTermination: false },
        ],
      },
    ]);
  });

  test("prints the largest claim that binds, where the manifest decides it", async () => {
    const stdin = manifest(
      [
        "volumes:",
        "- { device: /dev/xvdd, size: 500, deleteOnTermination: true, persistentVolume: { mode: Block, storageClassName: fast } }",
        "- { device: /dev/xvde, size: 500, deleteOnTermination: true, persistentVolume: {} }",
        "- { device: /dev/xvdf, size: 500, adopt: true, deleteOnTermination: true, persistentVolume: {} }",
        "- { device: /dev/xvdg, snapshotId: snap-0123, deleteOnTermination: true, persistentVolume: {} }",
        "- { device: /dev/xvdh, size: 500 }",
        "localVolumes: [{ name: lv, lvmLogicalVolume: { vgName: vg, size: 9Mi } }]",
      ].join("\n"),
    );
    expect((await ivol(["show", "-"], { stdin })).stdout).toContain(
      [
        "  PERSISTENTVOLUME  MODE        CLASS  LARGEST CLAIM",
        "  /dev/xvdd         Block       fast   511998Mi",
        "  /dev/xvde         Filesystem  ivol   500Gi",
        "  /dev/xvdf         Filesystem  ivol   its disk decides",
        "  /dev/xvdg         Filesystem  ivol   its disk decides",
        "  lv                Filesystem  ivol   its disk decides",
      ].join("\n"),
    );
  });

  test("says that instance store is wiped, and offers no claim on one that is mounted", async () => {
    const store = "localVolumes: [{ name: fast, instanceStore: { raid0: true } }]";
    const show = async (spec: string) => (await ivol(["show", "-"], { stdin: manifest(spec) })).stdout;
    expect(await show(store)).toMatch(/a stop or a termination wipes: fast, one RAID 0.*fast +Filesystem/s);
    expect(await show(`${store}\nvolumeMounts: [{ device: /dev/ivol/fast, path: /a }]`)).not.toContain("CLAIM");
  });

  test("shows no group while any is invalid, and still prints one object", async () => {
    const { code, json } = await ivol(["show", "-", ...JSON_FORMAT], {
      stdin: `${RETAINED}---\n${manifest("a: 1", { name: "b" })}`,
    });
    expect([code, json.groups, json.problems.length]).toEqual([1, [], 1]);
  });
});

describe("synth", () => {
  const synth = (stdin: string, folder: string, ...flags: string[]) =>
    ivol(["synth", "-", "--out", folder, ...flags], { stdin });
  const written = (folder: string) => JSON.parse(readFileSync(join(folder, "ivol.tf.json"), "utf8"));

  test("replaces its own file only, and a failure leaves that as it was", async () => {
    const folder = scratch({ "terraform.tfstate": "state", "ivol.tf.json": "{}" });
    expect((await synth(manifest(DEPLOYABLE), folder)).code).toBe(0);
    const first = written(folder);
    expect(first.terraform).not.toHaveProperty("backend");

    for (const bad of ["", "kind: Secret", RETAINED, manifest(`${DEPLOYABLE}\nminSize: -1`)])
      expect((await synth(bad, folder)).code).toBe(1);
    expect(written(folder)).toEqual(first);
    expect(readdirSync(folder).sort()).toEqual(["ivol.tf.json", "terraform.tfstate"]);
    expect(readFileSync(join(folder, "terraform.tfstate"), "utf8")).toBe("state");
  });

  test("names all that a fragment lacks", async () => {
    const { json } = await synth("spec:\n  rootVolumeSize: 20\n", scratch(), ...JSON_FORMAT);
    expect(json.problems.map(({ path }) => path)).toEqual([
      'metadata.labels["ivol.dev/cluster"]',
      "spec.image",
      "spec.machineType",
      "spec.subnets",
    ]);
  });

  test("takes a backend and a region", async () => {
    const folder = scratch();
    await synth(
      manifest(DEPLOYABLE),
      folder,
      "--region",
      "eu-west-1",
      "--backend",
      "s3",
      "--backend-config",
      "bucket=b",
      "--backend-config",
      "key=a=b",
    );
    expect(written(folder)).toMatchObject({
      terraform: { backend: { s3: { bucket: "b", key: "a=b" } } },
      provider: { aws: [{ region: "eu-west-1" }] },
    });
    expect((await synth(manifest(DEPLOYABLE), folder, "--backend-config", "bucket=b")).code).toBe(2);
  });

  test("says that a kops manifest joins no cluster, and refuses a second region", async () => {
    expect((await synth(manifest(DEPLOYABLE, { apiVersion: KOPS }), scratch())).stderr).toContain(
      "no step to join a cluster",
    );
    const shop = readFileSync(join(__dirname, "../manifest/fixtures/kops.yaml"), "utf8");
    expect(await synth(shop, scratch(), "--region", "us-east-1")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("one region"),
    });
  });

  test("--cluster names the cluster of a kops group that has none, and so its subnets", async () => {
    const [folder, stdin] = [
      scratch(),
      manifest(DEPLOYABLE.replace("subnet-1", "a"), { apiVersion: KOPS }).replace(/ *labels.*\n/, ""),
    ];
    await synth(stdin, folder, "--cluster", "example.com");
    expect(Object.values(written(folder).data.aws_subnet)).toMatchObject([{ tags: { Name: "a.example.com" } }]);
  });

  test("refuses two clusters' groups of one name, whose addresses would clash", async () => {
    const { json } = await synth(
      `${manifest(DEPLOYABLE)}---\n${manifest(DEPLOYABLE).replace("prod", "test")}`,
      scratch(),
      ...JSON_FORMAT,
    );
    expect(json).toMatchObject({ file: null, problems: [{ rule: "group-duplicate", line: 14 }] });
  });
});

describe("bootstrap", () => {
  const WITH_VOLUME = withVolumeField("persistentVolume: { storageClassName: fast }\n    deleteOnTermination: true");

  test("prints the very script that the construct sends", async () => {
    const { stdout } = await ivol(["bootstrap", "-"], { stdin: WITH_VOLUME });
    expect(stdout).toMatch(/^#!/);
    expect(
      userDataOf({
        volumes: [
          { device: "/dev/xvdd", size: 20, deleteOnTermination: true, persistentVolume: { storageClassName: "fast" } },
        ],
      }),
    ).toContain(stdout);
  });

  test("asks which group, when there are several", async () => {
    const stdin = `${WITH_VOLUME}---\n${manifest("minSize: 1", { name: "web" })}`;
    expect(await ivol(["bootstrap", "-"], { stdin })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("--group db or --group web"),
    });
    expect((await ivol(["bootstrap", "-", "--group", "web"], { stdin })).stdout).toContain("no disk to prepare");
    expect((await ivol(["bootstrap", "-", "--group", "dbb"], { stdin })).stderr).toContain("Its groups are: db, web.");
  });

  test("prints what the cluster needs", async () => {
    expect((await ivol(["bootstrap", "-", "--kubernetes"], { stdin: WITH_VOLUME })).stdout).toMatch(/name: "?fast/);
  });

  test("takes one node's MetalK8s Volumes", async () => {
    const volume = (node) =>
      `apiVersion: storage.metalk8s.scality.com/v1alpha1\nkind: Volume\nmetadata: { name: ${node} }\nspec: { nodeName: ${node}, mode: Block, sparseLoopDevice: { size: 1Gi } }\n`;
    const script = async (stdin, ...flags) => (await ivol(["bootstrap", "-", ...flags], { stdin })).stdout;
    const alone = await script(volume("n1"));
    expect(alone).toMatch(/^#!/);
    expect(await script(`${volume("n1")}---\n${volume("n2")}`, "--node", "n1")).toBe(alone);
    expect(await script(volume("n2"))).not.toBe(alone);
  });

  for (const file of publicCases(3, "metalk8s", /sparse|block-mode/)) {
    test(`makes a script of ${file.split("/").at(-1)}`, async () => {
      expect(await ivol(["bootstrap", file, ...publicData("metalk8s", /storageclass/)])).toMatchObject({
        code: 0,
        stderr: "",
      });
    });
  }
});
