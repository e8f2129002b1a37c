import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { checkMountOptions, type MountTarget } from "../../src/mount-options";
import { succeed } from "../testbed/cli";
import { ROOT, scratch } from "../testbed/files";

const onDevice = (filesystem: string | undefined, ...options: string[]) =>
  checkMountOptions({ source: "local", filesystem }, options);

test.each<[MountTarget, string[]]>([
  [{ source: "local" }, ["defaults,noatime", "data=ordered", "x-systemd.automount", "X-mount.mkdir"]],
  [{ source: "local", filesystem: "xfs" }, ["inode64", "logbsize=256k", "ro", "norecovery"]],
  [{ source: "local" }, ['context="system_u:object_r:container_file_t:s0:c1,c2"']],
  [{ source: "local", filesystem: "btrfs" }, ["compress=zstd"]],
  [{ source: "local", filesystem: "constructor" }, ["anything"]],
  [{ source: "csi", filesystem: "ext4" }, ["anything", "ro", "rw"]],
  [{ source: "nfs" }, ["nfsvers=4.1"]],
  [{ source: "hostPath", mode: "Block" }, []],
])("%j takes %j", (target, options) => expect(checkMountOptions(target, options)).toEqual([]));

test.each<MountTarget>([{ source: "local", mode: "Block" }, { source: "csi", mode: "Block" }, { source: "hostPath" }])(
  "%j takes no option",
  (target) => expect(checkMountOptions(target, ["x-a"])).toMatchObject([{ rule: "mount-options-not-taken" }]),
);

test.each([
  ["ext4", "noatiem", 'ext4 has no mount option "noatiem". Did you mean noatime?'],
  ["ext4", "comit=5", 'ext4 has no mount option "comit=5". Did you mean commit=5?'],
  ["ext4", "data=orderd", 'data takes ordered, journal or writeback; got "data=orderd". Did you mean data=ordered?'],
  ["ext4", "commit", 'commit takes 0 to 999999; got "commit". Write it like commit=30.'],
  ["ext4", "discard=1", 'discard takes no value; got "discard=1". Write discard.'],
  [undefined, "inode64", "inode64 is an option of xfs, not of ext4. Remove it, or use xfs."],
  ["xfs", "data=ordered", "data is an option of ext4, not of xfs. Remove it, or use ext4."],
  ["xfs", "nobarrier", "Linux has removed nobarrier from xfs, and refuses to mount with it. Remove it."],
  ["xfs", "ro,rw", "rw contradicts ro. Keep one of them."],
  ["xfs", "logbufs=2,logbufs=8", "logbufs is set more than once. Keep one."],
  ["xfs", "norecovery", "norecovery does not mount without ro. Add that, or remove this option."],
])("on %s, %s is refused with the way out", (filesystem, option, words) => {
  expect(onDevice(filesystem, option).map(({ message, fix }) => `${message} ${fix}`)).toEqual([words]);
});

test("every problem comes at once, each at the item that holds it", () => {
  expect(onDevice("ext4", "rw,nodev", "", "nodev,nosud", "ro")).toMatchObject([
    { rule: "mount-option-unknown", index: 2 },
    { rule: "mount-option-conflict", index: 3 },
  ]);
});

test("importing the module loads no other package and of ours only wording", async () => {
  // Compiled into a folder of its own, any import from outside it would fail or show up here.
  const compilerOptions = { module: ts.ModuleKind.CommonJS, target: ts.ScriptTarget.ES2023 };
  const compiled = ["mount-options", "text"].flatMap((folder) =>
    readdirSync(join(ROOT, "src", folder)).map((name) => [
      join(folder, name.replace(/\.ts$/, ".js")),
      ts.transpile(readFileSync(join(ROOT, "src", folder, name), "utf8"), compilerOptions),
    ]),
  );
  const script = `
    const Module = require("node:module"), load = Module.prototype.require, asked = [];
    Module.prototype.require = function (name) { asked.push(name); return load.call(this, name); };
    console.log(JSON.stringify({ exported: Object.keys(require("./mount-options")), asked }));`;
  const { json } = await succeed(process.execPath, ["-e", script], { cwd: scratch(Object.fromEntries(compiled)) });
  expect(json.exported).toEqual(["checkMountOptions"]);
  expect(json.asked).toContain("./table");
  expect(json.asked.filter((name: string) => !name.startsWith("."))).toEqual([]);
});
