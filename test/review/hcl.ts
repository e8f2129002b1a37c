// Short ways to write the HCL of a case. `NAME` stands for the case's name.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { IMAGE } from "../testbed/emulator";

/** A second image that the emulator has. */
export const NEW_IMAGE = "ami-785db401";
export const ZONE = "us-east-1a";

export const REQUIREMENTS = `terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws" }
  }
}
`;

type Flag = boolean | string | null;

export const block = (header: string, ...lines: string[]) => `${header} {\n${lines.join("\n")}\n}\n`;
export const resource = (type: string, name: string, ...lines: string[]) =>
  block(`resource "${type}" "${name}"`, ...lines);

const ebs = (size: number | string, flag: Flag, more: string[]) => [
  `volume_size = ${size}`,
  `delete_on_termination = ${flag}`,
  ...(more.some((line) => line.startsWith("volume_type")) ? more : [`volume_type = "gp3"`, ...more]),
];

/** A launch template's mapping. */
export const mapping = (device: string, size: number | string, flag: Flag, ...more: string[]) =>
  block("block_device_mappings", `device_name = "${device}"`, block("ebs", ...ebs(size, flag, more)));

/** A launch configuration's or an instance's. */
export const ebsDevice = (device: string, size: number, flag: Flag) =>
  block("ebs_block_device", `device_name = "${device}"`, ...ebs(size, flag, []));
export const rootDevice = (size: number, flag: Flag) => block("root_block_device", ...ebs(size, flag, []));

export const ROOT = mapping("/dev/sda1", 20, true);
export const data = (flag: Flag) => mapping("/dev/xvdd", 500, flag);

export const template = (body: string, { label = "db", name = `NAME-${label}`, image = IMAGE } = {}) =>
  resource(
    "aws_launch_template",
    label,
    `name = "${name}"`,
    `image_id = "${image}"`,
    `instance_type = "m5.large"`,
    body,
  );

export const configuration = (body: string, image = IMAGE) =>
  resource(
    "aws_launch_configuration",
    "db",
    `name_prefix = "NAME-"`,
    `image_id = "${image}"`,
    `instance_type = "m5.large"`,
    block("lifecycle", "create_before_destroy = true"),
    body,
  );

export const uses = (address = "aws_launch_template.db", version = `${address}.latest_version`) =>
  block("launch_template", `id = ${address}.id`, `version = ${version}`);
export const USES_CONFIGURATION = "launch_configuration = aws_launch_configuration.db.name";
export const REFRESH = block("instance_refresh", `strategy = "Rolling"`);
export const tag = (key: string, value: string) =>
  block("tag", `key = "${key}"`, `value = "${value}"`, "propagate_at_launch = false");

export const group = (
  body = uses(),
  { name = `"NAME"`, min = 0, max = 3, desired = 3 as number | string | null, zones = [ZONE] } = {},
) =>
  resource(
    "aws_autoscaling_group",
    "db",
    `name = ${name}`,
    `min_size = ${min}`,
    `max_size = ${max}`,
    `desired_capacity = ${desired}`,
    `availability_zones = ${JSON.stringify(zones)}`,
    `wait_for_capacity_timeout = "0"`,
    "force_delete = true",
    body,
  );

export const instance = (body: string, image = IMAGE) =>
  resource(
    "aws_instance",
    "db",
    `ami = "${image}"`,
    `instance_type = "m5.large"`,
    `availability_zone = "${ZONE}"`,
    body,
  );

export const volume = (body = "", { label = "db", size = 200, zone = ZONE } = {}) =>
  resource("aws_ebs_volume", label, `availability_zone = "${zone}"`, `size = ${size}`, `type = "gp3"`, body);

export const attachment = (label = "db") =>
  resource(
    "aws_volume_attachment",
    "db",
    `device_name = "/dev/sdf"`,
    "instance_id = aws_instance.db.id",
    `volume_id = aws_ebs_volume.${label}.id`,
  );

/** A module's text, or its files by path. */
export type Module = string | Record<string, string>;

/** Writes each case as a module of its own, so that one run of Terraform serves them all. */
export function writeModules(folder: string, modules: Record<string, Module>, root = "", requirements = REQUIREMENTS) {
  for (const [name, module] of Object.entries(modules)) {
    for (const [path, text] of Object.entries(typeof module === "string" ? { ".": module } : module)) {
      mkdirSync(join(folder, name, path), { recursive: true });
      writeFileSync(join(folder, name, path, "main.tf"), requirements + text.replaceAll("NAME", name));
    }
  }
  const calls = Object.keys(modules).map((name) => block(`module "${name}"`, `source = "./${name}"`));
  writeFileSync(join(folder, "main.tf"), requirements + calls.join("") + root);
}
