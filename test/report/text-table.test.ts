import fc from "fast-check";
import stringWidth from "string-width";
import { textTable } from "../../src/report/text-table";

const ID = "vol-0123456789abcdef0";
const table = {
  columns: [{ title: "volume" }, { title: "claim" }, { title: "zone" }, { title: "cost", essential: true }],
  rows: [[ID, "a-claim-with-a-name-that-goes-on-and-on", "us-east-1a", "$8"]],
};
const row = (width: number) => textTable(table, width).split("\n").slice(1);

test("with room, nothing is cut", () => {
  expect(row(Infinity)).toEqual([table.rows[0].join("  ")]);
});

test("a long cell is shortened before any column is dropped, and the table says so", () => {
  expect(row(70)).toEqual([
    `${ID}  a-claim-with-a-name-that-goe…  us-east-1a  $8`,
    "No room for the whole claim: pipe this to see all.",
  ]);
});

test("columns are dropped from the right, the essential ones last, and the table says which", () => {
  expect(row(56).join(" ")).toBe(
    `${ID}  a-claim-with-a-name-that-g…  $8 No room for zone and the whole claim: pipe this to see all.`,
  );
  expect(row(30)[0]).toBe(`${ID}  $8`);
});

test("a column with no values is the first to go", () => {
  expect(textTable({ ...table, rows: [[ID, "-", "us-east-1a", "$8"]] }, 40)).toContain(`${ID}  us-east-1a  $8\n`);
});

test("an id is never cut", () => {
  expect(row(10)[0]).toBe(ID);
});

test("any row takes one line, within the terminal", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "数", "e\u0301", "😀", "\n"), minLength: 1, maxLength: 60 });
  fc.assert(
    fc.property(fc.array(fc.tuple(text, text, text, text)), fc.integer({ min: 30, max: 120 }), (rows, width) => {
      const [shown] = textTable({ ...table, rows }, width, "  ").split("\n  No room");
      expect(shown.split("\n")).toHaveLength(rows.length + 1);
      expect(Math.max(...shown.split("\n").map((line) => stringWidth(line)))).toBeLessThanOrEqual(width);
    }),
    { seed: 1, numRuns: 100 },
  );
});
