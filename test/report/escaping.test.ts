import { csvTable } from "../../src/report/formats/csv";
import { markdownText } from "../../src/report/formats/markdown";
import { jsonText } from "../../src/report/json";
import { wrapped } from "../../src/report/terminal";
import { textTable } from "../../src/report/text-table";

const oneCell = (text: string) => ({ columns: [{ title: "A" }], rows: [[text]] });

test.each([
  ["=1+1", "'=1+1"],
  [" @SUM(A1)", "' @SUM(A1)"],
  ["-5", "-5"],
  ['a,"b"', '"a,""b"""'],
  ["a\nb", "a\\u000ab"],
])("%j is the CSV cell %j", (text, cell) => {
  expect(csvTable(oneCell(text))).toBe(`A\n${cell}`);
});

test.each([
  ["a|b", "a\\|b"],
  ["<!-- x", "&lt;!-- x"],
  ["[a](b)", "\\[a\\](b)"],
  ["@team", "@&#8203;team"],
])("%j is the Markdown %j", (text, markdown) => {
  expect(markdownText(text)).toBe(markdown);
});

test("control characters reach no terminal, through a table or through JSON", () => {
  const text = "\u001b[2J\u009b\u202e";
  expect(textTable(oneCell(text), 80)).toBe("A\n\\u001b[2J\\u009b\\u202e");
  expect(jsonText({ text })).toMatch(/^[\n -~]+$/);
  expect(JSON.parse(jsonText({ text }))).toEqual({ text });
});

test("a command in a paragraph is not broken, so that it can be copied", () => {
  expect(wrapped("Run `ivol protect --yes` first.", 12)).toBe("Run\n`ivol protect --yes`\nfirst.");
});

test("columns align by the room that text takes on a terminal", () => {
  const table = {
    columns: [{ title: "A" }, { title: "B" }],
    rows: [
      ["数据", "b"],
      ["e\u0301", "b"],
    ],
  };
  expect(textTable(table, 80)).toBe("A     B\n数据  b\ne\u0301     b");
});
