import { wantsRealAccount } from "./account";

const OPTED_IN = { IVOL_REAL_AWS: "yes-and-bill-me", AWS_REGION: "us-east-1" };

test("the test bed takes a real account only after the opt-in", () => {
  expect([wantsRealAccount({ AWS_REGION: "us-east-1" }), wantsRealAccount(OPTED_IN)]).toEqual([false, true]);
});

test.each([
  [{ IVOL_REAL_AWS: "1" }, "IVOL_REAL_AWS=yes-and-bill-me"],
  [{ CI: "true" }, "refused where CI is set"],
  [{ AWS_REGION: undefined }, "Set AWS_REGION"],
])("with %j it refuses to", (change, message) => {
  expect(() => wantsRealAccount({ ...OPTED_IN, ...change })).toThrow(message);
});
