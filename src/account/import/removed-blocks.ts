/** The `removed` blocks with which Terraform forgets the servers' volumes and attachments, so that slots can own them. */
import type { Server } from "../../cloud/records";
import { printedJson } from "../../input/printed-json";
import type { InputKind, Source } from "../../input/read";
import { groupedBy } from "../../text/order";
import { listAt, textAt, valueAt } from "../../text/parsed";
import { UserError } from "../../text/user-error";
import { listed } from "../../text/wording";
import { dataVolumesOf } from "./servers";

export const STATE_FILE: InputKind = { noun: "a Terraform state or plan", maxMegabytes: 400 };

/** The attribute in which each type of resource names its volume. */
const VOLUME_ATTRIBUTES = new Map([
  ["aws_ebs_volume", "id"],
  ["aws_volume_attachment", "volume_id"],
]);

interface StateResource {
  readonly address: string;
  readonly type: string;
  readonly values: unknown;
}

export function removedBlocks(source: Source, servers: readonly Server[]): { text: string; notes: string[] } {
  const resources = managedResources(source);
  const moving = new Set(servers.flatMap(dataVolumesOf).map(({ id }) => id));
  const isMoving = ({ type, values }: StateResource): boolean =>
    moving.has(textAt(values, VOLUME_ATTRIBUTES.get(type) ?? "") ?? "");
  const blocks = [...groupedBy(resources, ({ address }) => withoutKeys(address))].filter(([, all]) =>
    all.some(isMoving),
  );
  const instances = resources.filter(({ type, values }) => {
    return type === "aws_instance" && servers.some(({ id }) => id === textAt(values, "id"));
  });
  if (blocks.length + instances.length === 0) {
    throw new UserError(`${source.name} has none of these instances or their volumes. Is it another root module's?`);
  }
  for (const [block, all] of blocks) {
    const staying = all.filter((each) => !isMoving(each)).map(({ address }) => address);
    if (staying.length === 0) continue;
    throw new UserError(
      `A removed block forgets every instance of ${block}, but the volumes of ${listed(staying, "and")} are not ` +
        "moving. Import their servers too, or give them a resource of their own with a moved block first.",
    );
  }
  const addresses = blocks.map(([block]) => block).sort();
  const holders = [...new Set(instances.map(({ address }) => withoutKeys(address)))];
  return {
    text: addresses
      .map((from) => `removed {\n  from = ${from}\n  lifecycle {\n    destroy = false\n  }\n}`)
      .join("\n\n"),
    notes: [
      addresses.length > 0
        ? `Put these blocks in your root module, and delete the resource blocks of ${listed(addresses, "and")}.`
        : "No aws_ebs_volume or aws_volume_attachment holds these volumes, so no removed block is needed.",
      ...holders.map(
        (holder) =>
          `Add \`lifecycle { ignore_changes = [ebs_block_device, volume_tags] }\` to ${holder}, so that Terraform ` +
          "neither retags the volumes nor replaces a server whose volume was detached.",
      ),
    ],
  };
}

/** `module.db[0].aws_ebs_volume.data["a"]` as `module.db.aws_ebs_volume.data`, the only form that `removed` takes. */
const withoutKeys = (address: string): string => address.replace(/\[(\d+|"(\\.|[^"\\])*")\]/g, "");

/** Reads `terraform show -json` of a state or a plan, and the state file itself. */
function managedResources(source: Source): StateResource[] {
  const [document] = printedJson({ ...source, holdsSecrets: true });
  const root = valueAt(document, "values", "root_module") ?? valueAt(document, "prior_state", "values", "root_module");
  if (root !== undefined) return inModule(root);
  if (valueAt(document, "lineage") !== undefined)
    return listAt(document, "resources").filter(isManaged).flatMap(inBlock);
  throw new UserError(
    `${source.name} is not a Terraform state or plan with resources in it. Pass the output of \`terraform show -json\`.`,
  );
}

const isManaged = (resource: unknown): boolean => textAt(resource, "mode") === "managed";

function inModule(module: unknown): StateResource[] {
  const own = listAt(module, "resources")
    .filter(isManaged)
    .map((resource) => ({
      address: textAt(resource, "address") ?? "",
      type: textAt(resource, "type") ?? "",
      values: valueAt(resource, "values"),
    }));
  return [...own, ...listAt(module, "child_modules").flatMap(inModule)];
}

function inBlock(block: unknown): StateResource[] {
  const [module, type = "", name] = ["module", "type", "name"].map((field) => textAt(block, field));
  return listAt(block, "instances").map((instance) => {
    const key = valueAt(instance, "index_key");
    const address =
      [module, type, name].filter(Boolean).join(".") + (key === undefined ? "" : `[${JSON.stringify(key)}]`);
    return { address, type, values: valueAt(instance, "attributes") };
  });
}
