import { Argument } from "commander";
import { DOCUMENTS } from "../schema/documents";
import { EXIT, type Subcommand } from "./command";

export const command: Subcommand<object> = {
  summary: "print the rules for an editor or a Kubernetes cluster",
  description:
    "Prints the rules of `ivol validate` for another enforcer: a JSON Schema of manifests, the CRD of " +
    "InstanceGroup, or an admission policy for the mount options of PersistentVolumes.",
  examples: [
    "ivol schema json > instance-group.schema.json",
    "ivol schema crd | kubectl apply -f -",
    "ivol schema policy | kubectl apply -f -",
  ],
  configure: (declared) =>
    declared.addArgument(new Argument("<document>", "what to print").choices(Object.keys(DOCUMENTS))),

  run([document], _, io) {
    io.print(DOCUMENTS[document as keyof typeof DOCUMENTS]());
    return Promise.resolve(EXIT.nothingFound);
  },
};
