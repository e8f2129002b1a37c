import { TerraformElement } from "cdktf";
import { Declarer } from "../../src/constructs/declarer";
import { newStack } from "../testbed/synth";

test("the process has its stack traces back after a declaration, also one that throws", () => {
  class Broken extends TerraformElement {
    constructor(scope, id) {
      super(scope, id);
      throw new Error("broken");
    }
  }
  const before = Error.prepareStackTrace;
  expect(() => Declarer.forGroup(newStack(), "db").declare(Broken, {})).toThrow("broken");
  expect(Error.prepareStackTrace).toBe(before);
  expect(new Error().stack).toContain("declarer.test.ts");
});
