import fc from "fast-check";
import { quantityBytes } from "../../src/kubernetes/quantity";

test.each([
  ["0", 0n],
  ["+1Ki", 1024n],
  ["1.5Gi", 3n << 29n],
  [".5Mi", 1n << 19n],
  ["2.Ti", 2n << 40n],
  ["7Ei", 7n << 60n],
  ["1k", 1000n],
  ["1E", 10n ** 18n],
  ["1E3", 1000n],
  ["1e+009", 10n ** 9n],
  ["10e99", 10n ** 100n],
  ["1e100", 10n ** 100n],
  ["15e-1", 2n],
  ["500m", 1n],
  ["1n", 1n],
  ["0.1Ki", 103n],
  ["1288490188800m", 1288490189n],
  ["9007199254740993", 9007199254740993n],
])("%s is %s bytes", (text, bytes) => expect(quantityBytes(text)).toBe(bytes));

test.each(["", ".", "Gi", "-1", "1K", "1ki", "1GB", "1GiB", "1 Gi", "1Gi\n", "1,5Gi", "1e", "1e1.5", "1e3Gi", "0x10"])(
  "%j is not a quantity",
  (text) => expect(quantityBytes(text)).toBeUndefined(),
);

test("a quantity that would take long to work out is refused", () => {
  expect([quantityBytes("1e999999999"), quantityBytes("9".repeat(1e6))]).toEqual([undefined, undefined]);
});

test("any number of bytes is the same in every decimal spelling", () => {
  fc.assert(
    fc.property(fc.bigInt({ min: 1000n, max: 2n ** 63n }), (bytes) => {
      const inThousands = String(bytes).replace(/\d{3}$/, ".$&");
      const spellings = [`${bytes}`, `${bytes}000m`, `${inThousands}k`, `${inThousands}e3`, `${bytes - 1n}001m`];
      expect(spellings.map(quantityBytes)).toEqual(spellings.map(() => bytes));
    }),
    { seed: 7 },
  );
});
