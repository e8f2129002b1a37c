import { createHash } from "node:crypto";
import { TerraformVariable } from "cdktf";
import { unpack } from "../bootstrap/unpack";
import { addGroup, newStack, synthesize, terraformOf, userDataOf } from "../testbed/synth";

const DB = {
  guest: { bucket: "mine" },
  volumes: [{ device: "/dev/xvdd", size: 1, deleteOnTermination: true, persistentVolume: {} }],
};

test("the object is the readable program under its hash, which the loader checks and the role may read", () => {
  const { resource } = synthesize({ db: DB });
  const { bucket, key, content_base64: content } = resource.aws_s3_object.ivol_db;
  const hash = createHash("sha256").update(atob(content), "latin1").digest("hex");
  expect([bucket, key]).toEqual(["mine", `ivol/prod/db/${hash}.sh`]);
  expect(atob(content)).toContain("# What stands between a write and someone's data.");
  expect(unpack(/#!.*(?=\n--ivol)/s.exec(userDataOf(DB)!)![0])).toContain(`load_program mine/${key} ${hash}\n`);
  expect(JSON.parse(resource.aws_iam_role_policy.ivol_db.policy).Statement.at(-1)).toMatchObject({
    Action: "s3:GetObject",
    Resource: "arn:*:s3:::mine/ivol/prod/db/*",
  });
});

test("the loader takes at most 3 KB, of 7-bit text", () => {
  const text = userDataOf({ guest: DB.guest, rootVolumeDeleteOnTermination: false })!;
  expect(text.length).toBeLessThanOrEqual(3072);
  expect(text).toMatch(/^[ -~\n]+$/);
});

test("a group with no program gets no object", () => {
  expect(synthesize({ db: { guest: DB.guest } }).resource.aws_s3_object).toBeUndefined();
});

test("the bucket may be known only at apply", () => {
  const stack = newStack();
  addGroup(stack, "db", { ...DB, guest: { bucket: new TerraformVariable(stack, "bucket", {}).stringValue } });
  const { resource, locals } = terraformOf(stack);
  expect(resource.aws_s3_object.ivol_db.bucket).toBe("${var.bucket}");
  expect(locals.ivol_db__user_data).toContain("\n${var.bucket}/ivol/prod/db/");
});
