// Whole processes: `ivol validate` on the example manifest, against a Node that does nothing.
import { join } from "node:path";
import { BIN } from "../test/testbed/cli";
import { ROOT } from "../test/testbed/files";
import { type Ratio, sideBySide } from "./measure";

export async function measure(): Promise<Ratio[]> {
  const validate = [BIN, "validate", join(ROOT, "stacks/manifests/ceph.yaml")];
  const [idle, ours] = sideBySide([["-e", "0"], validate], { runs: 31, exitCodes: [0] });
  return [
    { name: "validate, one file, against node -e 0", unit: "ms", measured: ours!.ms, baseline: idle!.ms, limit: 4 },
  ];
}
