/** What a user has attached to a slot's Auto Scaling group is lost when another group takes its place. */
import { memoize } from "../../text/memoize";
import { groupedBy } from "../../text/order";
import { listed } from "../../text/wording";
import { UNSEEN } from "../disks/disk";
import { type Finding, finding } from "../finding";
import { type Catalog, mayShareRegion } from "../plan/catalog";
import type { Resource } from "../plan/plan";
import type { Value } from "../plan/value";
import type { PlannedSlot } from "./slot";

/** Each names its group in `autoscaling_group_name`, or several in `group_names`. */
const ATTACHMENT_TYPES = [
  "aws_autoscaling_attachment",
  "aws_autoscaling_traffic_source_attachment",
  "aws_autoscaling_lifecycle_hook",
  "aws_autoscaling_notification",
  "aws_autoscaling_policy",
  "aws_autoscaling_schedule",
  "aws_autoscaling_group_tag",
];

const attachmentsIn = memoize((catalog: Catalog) => {
  const named = catalog.ofType(...ATTACHMENT_TYPES).flatMap((resource) => {
    return groupsNamedIn(resource.before).map((name) => ({ name, resource }));
  });
  return groupedBy(named, ({ name }) => name);
});

function groupsNamedIn(values: Value): string[] {
  return [values.at("autoscaling_group_name"), ...values.at("group_names").items].flatMap(({ text }) => text ?? []);
}

export function droppedAttachments({ label, group: { before, after } }: PlannedSlot, catalog: Catalog): Finding[] {
  if (before === undefined || after === undefined || (before === after && after.action !== "replace")) return [];
  const name = before.before.at("name").text ?? "";
  const attached = (attachmentsIn(catalog).get(name) ?? [])
    .map(({ resource }) => resource)
    .filter((resource) => mayShareRegion(resource, before));
  // Terraform does not create an attachment again while its group keeps its name, though AWS deletes it with that group.
  const unnoticed = attached
    .filter((each) => each.action !== "replace" && groupsNamedIn(each.after).includes(name))
    .map(({ address }) => address);
  const declared = new Set([...balancersOf(after.after), ...attached.flatMap(targetsOf)].map(({ text }) => text));
  const byHand = balancersOf(before.before).filter(({ text }) => !declared.has(text));
  const dropped = [...unnoticed, ...byHand.map(({ shown }) => shown.text ?? "a load balancer")];
  if (dropped.length === 0) return [];
  const explanation =
    `The new Auto Scaling group of ${label} comes up without ${listed(dropped, "and")}. ` +
    "List load balancers under externalLoadBalancers. In a resource of your own, refer to the group's id and not its " +
    "name, so that Terraform attaches it again.";
  return [
    finding(after, UNSEEN, { kind: "disruption", topic: "attachment", subject: "resource", count: null, explanation }),
  ];
}

function balancersOf(group: Value): Value[] {
  return [...group.at("target_group_arns").items, ...group.at("load_balancers").items];
}

function targetsOf({ before }: Resource): Value[] {
  return [before.at("lb_target_group_arn"), before.at("elb"), before.block("traffic_source").at("identifier")];
}
