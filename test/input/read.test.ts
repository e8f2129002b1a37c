import { Readable } from "node:stream";
import { decodeText } from "../../src/input/decode";
import { readSource } from "../../src/input/read";

const TEXT = "kind: grüß\n";
const utf16 = (text: string) => Buffer.from(text, "utf16le");

test.each([
  ["UTF-8", Buffer.from(TEXT)],
  ["UTF-8 with a mark", Buffer.from(`\uFEFF${TEXT}`)],
  ["UTF-16 LE with a mark", utf16(`\uFEFF${TEXT}`)],
  ["UTF-16 BE with a mark", utf16(`\uFEFF${TEXT}`).swap16()],
  ["UTF-16 LE", utf16(TEXT)],
  ["UTF-16 BE", utf16(TEXT).swap16()],
])("%s is read", (_, bytes) => {
  expect(decodeText(bytes, "a")).toBe(TEXT);
});

test("a legacy encoding is refused with its line, not guessed at", () => {
  expect(() => decodeText(Buffer.from(`a\n${TEXT}`, "latin1"), "a.yaml")).toThrow(/a\.yaml:2: .* Save it as UTF-8/);
});

test("an endless stream is refused at the limit", async () => {
  const endless = new Readable({ read: () => void endless.push(Buffer.alloc(2 ** 16, "a")) });
  await expect(readSource("-", { noun: "a test", maxMegabytes: 1 }, endless)).rejects.toThrow("larger than 1 MB");
});
