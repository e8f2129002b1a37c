import fc from "fast-check";
import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { FEATURES, templateLines, wholeProgram } from "../../src/bootstrap/program";
import { type GuestContext, guestScript } from "../../src/bootstrap/script";
import { selfExtracting } from "../../src/bootstrap/self-extracting";
import { composeUserData } from "../../src/bootstrap/user-data";
import { quote } from "../../src/bootstrap/words";
import type { InstanceGroupSpec, Volume } from "../../src";
import { ROOT, scratchFile } from "../testbed/files";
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

describe("size", () => {
  const bytes = (script: string) => Buffer.byteLength(composeUserData(script).text!);

  test("eight volumes take at most 10 KB of the user data, whatever they use", () => {
    expect(bytes(scriptOf({ ...EVERYTHING, volumes: volumes("defghijk"), localVolumes: [] }))).toBeLessThanOrEqual(
      10_240,
    );
    expect(bytes(scriptOf(EVERYTHING))).toBeLessThanOrEqual(10_240);
  });

  test("they report their state whatever they use, and heal if they are all on EBS or in a slot", () => {
    expect(unpack(scriptOf(EVERYTHING))).toContain("ivol:status");
    expect(unpack(scriptOf({ ...EVERYTHING, volumes: volumes("defghijk"), localVolumes: [] }))).toContain("e2fsck");
    expect(unpack(scriptOf(EVERYTHING, SLOT))).toContain("e2fsck");
  });

  test("with slots they take at most 12 KB", () => {
    expect(bytes(scriptOf(EVERYTHING, SLOT))).toBeLessThanOrEqual(12_288);
  });

  test.each(["AttachVolume", "lvcreate", "losetup", "chattr", "CreateTags"])("%s is left out when unused", (word) => {
    expect(unpack(scriptOf(EVERYTHING, SLOT))).toContain(word);
    expect(unpack(scriptOf({ volumes: volumes("d") }, { tagVolumes: false }))).not.toContain(word);
  });
});

describe("the bytes, whose change can replace instances", () => {
  test("are those of this release", () => {
    expect(createHash("sha256").update(scriptOf(EVERYTHING, SLOT)).digest("hex")).toMatchInlineSnapshot(
      `"1705e67113ee2012b1f53cf61a54a3a0d7779eda311af187e6277344f585337c"`,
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

  test("is not shortened, even where it looks like one of the program's names", () => {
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
        expect(script).toMatch(/gzip -d\n([&-z]{1,998}\n)+!\n/);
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
  // Steps are called by name, and the comments that excuse two lines are gone.
  const excused = "SC2317,SC2329,SC1091,SC2016";

  const onStore = (instanceStore: object) => ({ ...EVERYTHING, localVolumes: [{ name: "a", instanceStore }] });

  test.each([
    ["a slot", EVERYTHING, SLOT],
    ["a group that has no room to heal", EVERYTHING, {}],
    ["each disk of instance store", onStore({}), SLOT],
    ["an array", onStore({ raid0: true }), SLOT],
  ])("of %s passes ShellCheck as it is packed, so no name was shortened only in part", (_, spec, context) => {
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

  test("has no name of one letter in its source, which shortening could collide with", () => {
    const files = readdirSync(join(ROOT, "templates/guest")).filter((file) => file.endsWith(".sh"));
    const lines = files.flatMap((file) => templateLines(file));
    expect(lines.length).toBeGreaterThan(100);
    expect(lines.filter((line) => /\$\{?[a-z]\b|(^|\s)[a-z](=|\(\))/i.test(line))).toEqual([]);
  });
});
