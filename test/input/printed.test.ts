// Every byte of what a program printed is read, or is a harmless remark, or is exit 2: for each command that takes a file.
import { stringify } from "yaml";
import { readCephDf } from "../../src/capacity/ceph-df";
import { readCephPools } from "../../src/capacity/ceph-pools";
import { printedJson } from "../../src/input/printed-json";
import { parsePersistentVolumes } from "../../src/kubernetes/persistent-volumes";
import { UserError } from "../../src/text/user-error";
import { ivol } from "../testbed/cli";
import { scratchFile } from "../testbed/files";

const source = (text: string) => ({ name: "saved", text });
const volume = (id: string) => ({
  apiVersion: "v1",
  kind: "PersistentVolume",
  metadata: { name: id },
  spec: { capacity: { storage: "1Gi" }, csi: { volumeHandle: id } },
});
const list = (id: string) => ({ apiVersion: "v1", items: [volume(id)], kind: "List" });
const pretty = (value: object) => `${JSON.stringify(value, null, 4)}\n`;
const idsIn = (text: string) => [...parsePersistentVolumes(source(text)).keys()];
const prefixed = (prefix: string, text: string) => text.replace(/^(?=.)/gm, () => prefix);

const FORMS = {
  JSON: (value: object) => `${JSON.stringify(value)}\n`,
  "indented JSON": pretty,
  YAML: (value: object) => `---\n${stringify(value, { indentSeq: false })}`,
};

const REMARKS = [
  "$ kubectl get pv",
  "+ kubectl get pv",
  "ops@bastion:~/infra$ ceph df",
  "[root@tools /]# ceph df",
  "bash-4.4$",
  "PS C:\\Users\\ops> kubectl get pv",
  "```json",
  "Warning: v1 is old",
  "\u001b[33mWarning:\u001b[0m in colour",
  'E0101 10:00:00.000000 1 memcache.go:287] Get "https://a": timeout',
  'Defaulted container "tools" out of: tools, init',
  "Connection to 127.0.0.1 closed.",
  "Inferring fsid 1234",
  "│ Warning: Provider development overrides are in effect",
  "12:00:01.000 INFO   [db] Downloading Terraform configurations",
  "[command]/bin/terraform-bin show -json tfplan",
  "::debug::exitcode: 0",
];

const NO_REMARKS = [
  "hello",
  "The connection to the server localhost:8080 was refused",
  "error: You must be logged in to the server",
  "Killed",
  "12:00:01.100 WARN   [db] Module db has finished with an error",
  "12:00:01.100 INFO   [db] terraform: Planning failed. Terraform encountered an error",
  "12:00:01.100 ERROR  [db] terraform invocation failed",
  "\u001b[31m│\u001b[0m \u001b[1mError: \u001b[0mNo",
  "::debug::exitcode: 1",
  "::debug::stderr: Error: no provider",
];

describe.each(Object.entries(FORMS))("with lists in %s", (_, print) => {
  const [first, second] = [print(list("vol-1")), print(list("vol-2"))];

  test.each([...REMARKS.map((line) => `${line}\n`), "\uFEFF", "\r\n"])(
    "%j above, between or below changes nothing",
    (between) => {
      expect(idsIn(between + first + between + second + between)).toEqual(["vol-1", "vol-2"]);
    },
  );

  test.each(NO_REMARKS)("%j above, between or below is refused, with its line", (line) => {
    for (const above of ["", first, first + second]) {
      const place = `saved:${above.split("\n").length}: `;
      expect(() => idsIn(`${above}${line}\n${above === first + second ? "" : second}`)).toThrow(place);
    }
  });

  test.each(["12:00:01.000 STDOUT [db] ", "stdout: ", "db | ", "x", ...REMARKS.map((line) => `${line} `)])(
    "a second list behind the prefix %j is refused, not dropped",
    (prefix) => {
      for (const one of [first, print(volume("vol-1"))]) {
        for (const other of [second, FORMS.JSON(list("vol-2"))]) {
          expect(() => idsIn(one + prefixed(prefix, other))).toThrow(UserError);
        }
      }
    },
  );
});

test("JSON between colour codes is read, and JSON with colour inside it is refused for that", () => {
  expect(printedJson(source('\u001b[0m{"a":1}\u001b[0m\n\u001b[1;32m{"b":2}'))).toEqual([{ a: 1 }, { b: 2 }]);
  expect(() => printedJson(source('{"a":\u001b[1m1}'))).toThrow("without colour");
});

test("GitHub's wrapper may repeat the value, and may not add another", () => {
  const text = '{"a":"5%"}\n::debug::stdout: {"a":"5%25"}%0A\n';
  expect(printedJson(source(text))).toEqual([{ a: "5%" }]);
  expect(() => printedJson(source(text.replace("5%25", "6")))).toThrow("saved:2: ");
});

describe("a report from Ceph", () => {
  const TABLE = "--- POOLS ---\nPOOL  ID  STORED  OBJECTS  USED  MAX AVAIL\nrbd  2  1 GiB  1  3 GiB  9 GiB\n";
  const JSON_DF = pretty({ pools: [{ name: "rbd", stats: { stored: 1, max_avail: 9 } }] });

  test.each(REMARKS)("may stand between lines such as %j", (line) => {
    for (const report of [TABLE, JSON_DF]) {
      expect(readCephDf(source(`${line}\n${report}${line}\n`))).toEqual(readCephDf(source(report)));
    }
  });

  test.each([...NO_REMARKS, `\uFEFF${JSON_DF}`, prefixed("> ", TABLE), prefixed("log: ", JSON_DF)])(
    "is refused beside %j",
    (other) => {
      for (const report of [TABLE, JSON_DF]) {
        expect(() => readCephDf(source(`${other}\n${report}`))).toThrow(UserError);
        expect(() => readCephDf(source(`${report}${other}\n`))).toThrow(UserError);
      }
    },
  );

  test("of the pools is refused if another follows it", () => {
    const pools = pretty([{ pool_name: "rbd", size: 3 }]);
    expect(() => readCephPools(source(pools + pools))).toThrow("several JSON values");
  });
});

test("`capacity` counts the volumes of a second list that starts with a byte order mark", async () => {
  const inPool = (id: string, storage: string) => ({
    ...volume(id),
    spec: { capacity: { storage }, csi: { driver: "rbd.csi.ceph.com", volumeAttributes: { pool: "rbd" } } },
  });
  const df = scratchFile(
    "df.json",
    pretty({ pools: [{ name: "rbd", stats: { stored: 0, max_avail: 500 * 2 ** 30 } }] }),
  );
  const stdin = [inPool("a", "60Gi"), inPool("b", "600Gi")]
    .map((item) => `\uFEFF${pretty({ kind: "List", items: [item] })}`)
    .join("");
  const { code, json } = await ivol(["capacity", "--ceph-df", df, "--volumes", "-", "--format", "json"], { stdin });
  expect([code, json.pools[0].availableBytes]).toEqual([1, -160 * 2 ** 30]);
});
