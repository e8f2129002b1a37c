import { type AttributeTable, within } from "../../plan/attributes";

const MIXED = "mixed_instances_policy";

export const SCALING_GROUP_ATTRIBUTES: AttributeTable = {
  read: [
    ...["desired_capacity", "desired_capacity_type", "min_size", "max_size", "warm_pool", "warm_pool_size"],
    ...["launch_template", "launch_configuration", "instance_refresh", "max_instance_lifetime"],
    ...["availability_zones", "vpc_zone_identifier", "suspended_processes", "capacity_rebalance", "tag", "tags"],
    ...["health_check_type", "load_balancers", "target_group_arns", "traffic_source"],
    ...within(`${MIXED}.instances_distribution`, "on_demand_base_capacity", "on_demand_percentage_above_base_capacity"),
    ...within(`${MIXED}.launch_template`, "launch_template_specification"),
    ...within(`${MIXED}.launch_template.override`, "launch_template_specification", "weighted_capacity"),
  ],
  harmless: {
    "It reaches only instances that are launched later.": [
      ...["placement_group", "protect_from_scale_in", "capacity_reservation_specification"],
      ...["health_check_grace_period", "default_instance_warmup", "initial_lifecycle_hook"],
      ...within(`${MIXED}.instances_distribution`, "on_demand_allocation_strategy", "spot_allocation_strategy"),
      ...within(`${MIXED}.instances_distribution`, "spot_instance_pools", "spot_max_price"),
      ...within(`${MIXED}.launch_template.override`, "instance_type", "instance_requirements"),
    ],
    "It says how instances end, once something else ends them.": [
      ...["termination_policies", "instance_maintenance_policy", "default_cooldown"],
      ...["force_delete", "force_delete_warm_pool"],
    ],
    "It tells Terraform how to wait.": [
      ...["timeouts", "wait_for_capacity_timeout", "wait_for_elb_capacity", "min_elb_capacity"],
      "ignore_failed_scaling_activities",
    ],
    "It describes the group, or its metrics.": [
      ...["id", "arn", "region", "name_prefix", "tags_all", "service_linked_role_arn"],
      ...["predicted_capacity", "enabled_metrics", "metrics_granularity"],
    ],
  },
  doubtful: ["availability_zone_distribution", "context", "name"],
};
