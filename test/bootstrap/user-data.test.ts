import { composeUserData } from "../../src/bootstrap/user-data";
import { succeed } from "../testbed/cli";

const part = (name: string, content: string, type = "text/x-shellscript") => ({ name, type, content });

const OURS = [part("00-ivol.sh", "ours")];

// The parser that cloud-init uses.
const PARSE = `
import email, json, sys
parts = email.message_from_string(sys.stdin.buffer.read().decode()).get_payload()
print(json.dumps([[p.get_filename(), p.get_content_type(), p.get_payload(decode=True).decode()] for p in parts]))`;
const parsed = async (text) => (await succeed("python3", ["-c", PARSE], { stdin: text })).json;

test("our script comes first, and the user's parts come out as they went in", async () => {
  const parts = [
    part("a.sh", "#!/bin/sh\necho ${x}\n--ivol\n--ivol=--\n"),
    part("b", "#cloud-config\n# grüß 你好", "text/cloud-config"),
  ];
  expect(await parsed(composeUserData([part("00-ivol.sh", "ours\n")], parts).text)).toEqual([
    ["00-ivol.sh", "text/x-shellscript", "ours\n"],
    ...parts.map(({ name, type, content }) => [name, type, content]),
  ]);
});

test.each(["\n", "\r\n"])("the user's own multipart, with lines that end in %j, is flattened", async (end) => {
  const content = [
    "MIME-Version: 1.0",
    "Content-Type: multipart/mixed;",
    ' boundary="B"',
    "",
    "--B",
    "Content-Type: application/node.eks.aws",
    "",
    "kind: NodeConfig",
    "--B",
    "Content-Type: multipart/mixed; boundary=C",
    "",
    "--C",
    "Content-Type: text/x-shellscript",
    "",
    "echo",
    "--C--",
    "--B--",
  ].join(end);
  expect((await parsed(composeUserData(OURS, [part("all", content, "multipart/mixed")]).text)).slice(1)).toEqual([
    [null, "application/node.eks.aws", "kind: NodeConfig"],
    [null, "text/x-shellscript", "echo"],
  ]);
});

test("16,384 bytes fit, and one more is refused", () => {
  const withBytes = (count: number) => composeUserData(OURS, [part("a", "x".repeat(count))]);
  const room = 16_384 - withBytes(0).text!.length;
  expect(withBytes(room).text).toHaveLength(16_384);
  expect(withBytes(room + 1)).toEqual({
    problems: [expect.objectContaining({ message: expect.stringContaining("got 16,385") })],
  });
});

test("Bottlerocket's TOML is sent bare", () => {
  expect(composeUserData([], [part("a", "[settings]", "application/toml")]).text).toBe("[settings]");
});

test.each([
  ["TOML beside a script", [part("a", "[settings]", "application/toml")], "Bottlerocket"],
  ["two parts with one name", [part("a", "1"), part("a", "2")], "only one of them"],
  ["multipart with no boundary", [part("a", "echo", "multipart/mixed")], "no parts"],
])("%s is refused", (_, parts, message) => {
  expect(composeUserData(OURS, parts).problems).toMatchObject([
    { rule: "user-data", message: expect.stringContaining(message) },
  ]);
});
