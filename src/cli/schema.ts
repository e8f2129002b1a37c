import { Argument } from "commander";
import { DOCUMENTS } from "../schema/documents";
import { AWS_COMMANDS, type AwsCommand, commandPolicy } from "../schema/iam";
import { UserError } from "../text/user-error";
import { listed } from "../text/wording";
import { clusterOption, roleOption } from "./account-options";
import { EXIT, type Subcommand } from "./command";

interface Options {
  readonly cluster?: string;
  readonly role?: string;
}

export const command: Subcommand<Options> = {
  summary: "print the rules for an editor or a cluster, or a command's IAM policy",
  description:
    "Prints the rules of `ivol validate` in a form that another tool can enforce: a JSON Schema of manifests, the CRD of " +
    "InstanceGroup, or an admission policy for the mount options of PersistentVolumes. With `iam`, prints the " +
    "IAM policy that a command needs.",
  examples: [
    "ivol schema json > instance-group.schema.json",
    "ivol schema crd | kubectl apply -f -",
    "ivol schema policy | kubectl apply -f -",
    "ivol schema iam cleanup --cluster prod > cleanup-policy.json",
  ],
  configure: (declared) =>
    declared
      .addArgument(new Argument("<document>", "what to print").choices([...Object.keys(DOCUMENTS), "iam"]))
      .addArgument(new Argument("[command]", "for iam, the command whose policy to print").choices(AWS_COMMANDS))
      .addOption(clusterOption("for iam, allow changes only to what has this cluster's tags"))
      .addOption(roleOption("for iam audit, also allow --org with this role")),

  run([document, subject], { cluster, role }, io) {
    if (role !== undefined && subject !== "audit") throw new UserError("Only `ivol schema iam audit` takes --role.");
    if (document === "iam") {
      if (!subject) throw new UserError(`Name the command whose policy to print: ${listed(AWS_COMMANDS, "or")}.`);
      io.print(JSON.stringify(commandPolicy(subject as AwsCommand, cluster, role), undefined, 2));
    } else {
      if (subject ?? cluster) throw new UserError("Only `ivol schema iam` takes a command or --cluster.");
      io.print(DOCUMENTS[document as keyof typeof DOCUMENTS]());
    }
    return Promise.resolve(EXIT.nothingFound);
  },
};
