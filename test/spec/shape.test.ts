import fc from "fast-check";
import { checkSpec } from "../../src/spec/check";
import type { Field } from "../../src/spec/field-kinds";
import { GROUP_SPEC } from "../../src/spec/group";

/** Values with the right field names, and anything at all under them. */
function garbled(field: Field): fc.Arbitrary<unknown> {
  const anything = fc.oneof(
    fc.jsonValue({ maxDepth: 1 }),
    fc.constantFrom("constructor", "__proto__", "/dev/xvdd", "io1", 100),
  );
  if (field.kind === "list")
    return fc.oneof(
      anything,
      fc.array(garbled(field.items), { maxLength: 3 }),
      fc.array(garbled(field.items), { maxLength: 2 }),
    );
  if (field.kind !== "object") return anything;
  const fields = Object.fromEntries(Object.entries(field.fields).map(([name, inner]) => [name, garbled(inner)]));
  return fc.oneof(
    { weight: 1, arbitrary: anything },
    { weight: 5, arbitrary: fc.record(fields, { requiredKeys: [] }) },
  );
}

test("whatever a spec holds, the checks end with problems that each say what to do", () => {
  fc.assert(
    fc.property(garbled(GROUP_SPEC), (spec) => {
      const unhelpful = checkSpec(spec).filter(
        ({ message, fix }) => (!fix.endsWith(".") && !fix.endsWith("?")) || /undefined|\[object/.test(message + fix),
      );
      expect(unhelpful).toEqual([]);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("a token is not judged, and does not hide what is wrong beside it", () => {
  const isToken = (value) => value === "TOKEN";
  const volumes = [
    { device: "TOKEN", size: "TOKEN", iops: 70_000 },
    { device: "/dev/xvdd", type: "TOKEN", size: 1 },
    { device: "/dev/sdd", size: 1 },
  ];
  expect(checkSpec({ minSize: "TOKEN", maxSize: 0, volumes }, { isToken })).toMatchObject([
    { rule: "device-duplicate" },
  ]);
  expect(checkSpec({ launch: "TOKEN", volumes: "TOKEN" }, { isToken }).map(({ rule }) => rule)).toEqual([
    "token-not-allowed",
    "token-not-allowed",
  ]);
});
