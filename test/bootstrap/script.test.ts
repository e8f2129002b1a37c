import fc from "fast-check";
import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { FEATURES, wholeProgram } from "../../src/bootstrap/program";
import { type GuestContext, guestScript } from "../../src/bootstrap/script";
import { selfExtracting } from "../../src/bootstrap/self-extracting";
import { quote } from "../../src/bootstrap/words";
import type { InstanceGroupSpec, Volume } from "../../src";
import { scratchFile } from "../testbed/files";
import { tool } from "../testbed/tools";
import { unpack } from "./unpack";

const scriptOf = (spec: InstanceGroupSpec, context: Partial<GuestContext> = {}) =>
  guestScript(spec, { tagVolumes: true, ...context })!;

const volumes = (letters: string, fields: Partial<Volume> = {}) =>
  [...letters].map((letter, index) => ({
    device: `/dev/xvd${letter}`,
    size: 100,
    persistentVolume: {
      mode: index % 2 ? ("Block" as const) : ("Filesystem" as const),
      storageClassName: "fast",
      labels: { tier: "database", disk: letter },
    },
    ...fields,
  }));

/** Eight volumes that between them need all of the scripts. */
const EVERYTHING = {
  volumes: [...volumes("defg", { deleteOnTermination: false }), { device: "/dev/xvdh", size: 100 }],
  volumeMounts: [{ device: "/dev/xvdh", path: "/var/lib/containerd", mountOptions: ["noatime"] }],
  localVolumes: [
    { name: "scratch", sparseLoopDevice: { size: "10Gi" } },
    { name: "journal", rawBlockDevice: { devicePath: "/dev/nvme9n1" } },
    { name: "metrics", lvmLogicalVolume: { vgName: "data", size: "1.5Gi" } },
  ],
  storageClasses: [{ name: "fast", fsType: "xfs", mkfsOptions: ["-K"], mountOptions: ["noatime", "discard"] }],
};
const SLOT = {
  slotVolumeIds: Object.fromEntries([..."defgh"].map((letter) => [`/dev/xvd${letter}`, `token-${letter}`])),
  deferred: (value: unknown) => (/^token-/.test(`${value}`) ? `vol-0123456789abcdef${`${value}`.at(-1)}` : undefined),
};

describe("whether there is a script", () => {
  const retained = { volumes: [{ device: "/dev/xvdd", size: 1, deleteOnTermination: false }] };

  test("a group with nothing to prepare and nothing retained gets none", () => {
    expect(scriptOf({ volumes: [{ device: "/dev/xvdd", size: 1 }] })).toBeUndefined();
  });

  test("a retained volume or root needs one only where the guest may tag", () => {
    for (const spec of [retained, { rootVolumeDeleteOnTermination: false }]) {
      expect(unpack(scriptOf(spec))).toContain("CreateTags");
      expect(scriptOf(spec, { tagVolumes: false })).toBeUndefined();
    }
  });

  test("a persistent volume is attached even if nothing else is done with it", () => {
    const spec = { volumes: [{ device: "/dev/xvdd", size: 1, persistent: true }] };
    const program = unpack(scriptOf(spec, { tagVolumes: false, ...SLOT }));
    expect(program).toContain("AttachVolume");
    expect(program).not.toContain("mkfs.");
  });
});

describe("what the script holds", () => {
  test("is readable: the functions have their names and their indentation", () => {
    expect(unpack(scriptOf(EVERYTHING))).toContain("first_write() {\n  refuse_if_pinned\n  refuse_in_use\n");
  });

  test.each([
    ["mount", { volumeMounts: [{ device: "/dev/xvdd", path: "/a", filesystem: "xfs" as const }] }],
    ["class", { volumes: volumes("d"), storageClasses: [{ name: "fast", fsType: "xfs" as const }] }],
  ])("has the commands for xfs only with a %s that uses it", (_, spec) => {
    expect(unpack(scriptOf(spec))).toContain("xfs_growfs");
    expect(unpack(scriptOf({ volumes: volumes("d") }))).not.toContain("xfs_");
  });

  test.each(["AttachVolume", "lvcreate", "losetup", "chattr", "CreateTags"])("%s is left out when unused", (word) => {
    expect(unpack(scriptOf(EVERYTHING, SLOT))).toContain(word);
    expect(unpack(scriptOf({ volumes: volumes("d") }, { tagVolumes: false }))).not.toContain(word);
  });
});

describe("the bytes, whose change can replace instances", () => {
  test("are those of this release", () => {
    expect(createHash("sha256").update(scriptOf(EVERYTHING, SLOT)).digest("hex")).toMatchInlineSnapshot(
      `"cab570cd486422c1a66c101218f6e10e5ba0e00c002f6e5f46f12a16fa0be94c"`,
    );
  });

  test("do not depend on the order of lists or labels", () => {
    const reversed = {
      ...EVERYTHING,
      localVolumes: EVERYTHING.localVolumes.toReversed(),
      volumeMounts: [{ device: "/dev/sdz", path: "/a" }, ...EVERYTHING.volumeMounts],
      volumes: EVERYTHING.volumes.toReversed().map((volume: Volume) => ({
        ...volume,
        persistentVolume: volume.persistentVolume && {
          ...volume.persistentVolume,
          labels: Object.fromEntries(Object.entries(volume.persistentVolume.labels!).reverse()),
        },
      })),
    };
    expect(scriptOf(reversed)).toBe(scriptOf({ ...EVERYTHING, volumeMounts: reversed.volumeMounts.toReversed() }));
  });

  test("do not depend on an EBS volume's size, speed or retention", () => {
    const changed = volumes("de", { size: 900, iops: 9000, throughput: 500, type: "io2", deleteOnTermination: false });
    expect(scriptOf({ volumes: changed })).toBe(scriptOf({ volumes: volumes("de") }));
  });
});

describe("text", () => {
  const seeded = { seed: 1, numRuns: 25 };
  const text = fc
    .array(fc.constantFrom(..."'\"\\`$(){};&|<>*?~#! \n=éa", "dry_run", "$(exit 1)"))
    .map((all) => all.join(""));

  test("is one unexpanded word once it is quoted", () => {
    const words = fc.sample(text, { ...seeded, numRuns: 300 });
    const printed = execFileSync("bash", ["-c", `printf '%s\\0' ${words.map(quote).join(" ")}`], { encoding: "utf8" });
    expect(printed.split("\0").slice(0, -1)).toEqual(words);
  });

  test("reaches the program unchanged", () => {
    fc.assert(
      fc.property(text, (value) => {
        const path = `/dry_run${value}`;
        expect(unpack(scriptOf({ volumeMounts: [{ device: "/dev/sdb", path }] }))).toContain(`=${quote(path)}\n`);
      }),
      seeded,
    );
  });

  test("of any length survives packing, in characters that start no Terraform template", () => {
    fc.assert(
      fc.property(fc.string({ unit: "grapheme", size: "large" }), (program) => {
        const script = selfExtracting(program, []);
        expect(unpack(script)).toBe(`#!/bin/bash\n${program}`);
        expect(script).toMatch(/gzip -d\n([\w+/=]{1,998}\n)+!\n/);
      }),
      seeded,
    );
  });

  test("that Terraform fills in reaches the program as lines of text", () => {
    const values = ["$(exit 1)'\"\n!\nexit 1", "", "`exit 1`"];
    const script = selfExtracting(`printf '<%s>' "\${deferred0[@]}" "\${deferred1[@]}" "\${deferred2[@]}"`, values);
    expect(execFileSync("bash", [scratchFile("script", script)], { encoding: "utf8" })).toBe(
      "<$(exit 1)'\"><!><exit 1><`exit 1`>",
    );
  });

  test("a local volume's size that is not known at synthesis is refused", () => {
    const localVolumes = [{ name: "a", sparseLoopDevice: { size: "${var.size}" } }];
    expect(() => scriptOf({ localVolumes })).toThrow("local volume a must be a quantity");
  });
});

describe("the program", () => {
  // Steps are called by name, and the comments that excuse some lines are gone.
  const excused = "SC2317,SC2329,SC1091,SC2016";

  const onStore = (instanceStore: object) => ({ ...EVERYTHING, localVolumes: [{ name: "a", instanceStore }] });

  test.each([
    ["a slot", EVERYTHING, SLOT],
    ["a group without slots", EVERYTHING, {}],
    ["each disk of instance store", onStore({}), SLOT],
    ["an array", onStore({ raid0: true }), SLOT],
  ])("of %s passes ShellCheck as it is packed", (_, spec, context) => {
    const program = scratchFile("ivol-guest", unpack(scriptOf(spec, context)));
    const { stdout, status } = spawnSync(tool("shellcheck"), ["-f", "gcc", "-e", excused, program], {
      encoding: "utf8",
    });
    expect({ stdout, status }).toEqual({ stdout: "", status: 0 });
  });

  test("marks lines only for features that there are", () => {
    const marked = [...wholeProgram().text.matchAll(/^ *# if (\S+)$/gm)].map(([, feature]) => feature);
    expect([...new Set(marked)].sort()).toEqual([...FEATURES]);
  });
});

test("a slot's variables name it and its group, and do not depend on the other slots", () => {
  const slot = { name: "a", subnet: "a", restorePoint: "2026-03-01T12:00:00Z", env: { NODE_ID: "1 $x" } };
  const stableAddress = { dns: { zoneId: "Z1", name: "db.prod.internal" } };
  const scriptBeside = (...others: (typeof slot)[]) =>
    scriptOf({ slots: [slot, ...others], stableAddress }, { slot, identity: { cluster: "prod", group: "db" } });
  expect(unpack(scriptBeside())).toContain(
    "write_environment IVOL_CLUSTER=prod IVOL_GROUP=db IVOL_SLOT=a IVOL_DNS_NAME=a.db.prod.internal " +
      "IVOL_GROUP_DNS_NAME=db.prod.internal IVOL_RESTORE_POINT='2026-03-01T12:00:00Z' NODE_ID='1 $x'\n",
  );
  expect(scriptBeside({ ...slot, name: "b" })).toBe(scriptBeside());
});
