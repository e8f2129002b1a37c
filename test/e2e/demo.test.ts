import { run } from "../testbed/cli";
import { ROOT } from "../testbed/files";

test("the demo tells its story to the end", async () => {
  const { code, stdout, stderr } = await run(process.execPath, ["--import", "tsx", "demo/main.ts"], { cwd: ROOT });
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  expect(stdout).toMatch(
    /Apply complete![^]*Restored 1 volume[^]*This plan destroys 3 volumes \(150 GiB\)[^]*puts blank disks in the place of 6[^]*The review fails[^]*The review passes[^]*Destroy complete![^]*8 volumes/,
  );
  expect(stdout.match(/The review passes/g)).toHaveLength(1);
  expect(stdout.match(/^\$ .*/gm)!.at(-1)).toBe("$ ivol audit --cluster example");
}, 600_000);
