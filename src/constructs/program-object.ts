import { S3Object } from "@cdktf/provider-aws/lib/s3-object";
import type { ITerraformDependable } from "cdktf";
import { wholeProgram } from "../bootstrap/program";
import { storedProgram } from "../bootstrap/stored-program";
import type { Group } from "../spec/group";
import type { Declarer } from "./declarer";

/**
 * The guest program in `guest.bucket`, if the group has one. The Auto Scaling group must depend on it: Terraform
 * then creates a new object first, moves the group to it, and only then deletes the old one.
 */
export function declareProgramObject(declarer: Declarer, group: Group): ITerraformDependable[] {
  const stored = storedProgram(group);
  if (stored === undefined) return [];
  return [
    declarer.declare(S3Object, {
      bucket: stored.bucket,
      key: stored.key,
      // Shell is full of what Terraform would take for templates.
      contentBase64: Buffer.from(wholeProgram().text).toString("base64"),
      contentType: "text/plain; charset=utf-8",
      lifecycle: { createBeforeDestroy: true },
    }),
  ];
}
