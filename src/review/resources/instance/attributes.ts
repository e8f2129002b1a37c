import type { AttributeTable } from "../../plan/attributes";

/** The provider stops the instance to change these. */
export const STOPPING_ATTRIBUTES = [
  "instance_type",
  "user_data",
  "user_data_base64",
  "capacity_reservation_specification",
  "cpu_options",
];

export const INSTANCE_ATTRIBUTES: AttributeTable = {
  read: [...STOPPING_ATTRIBUTES, "root_block_device", "ebs_block_device", "instance_initiated_shutdown_behavior"],
  harmless: {
    "It changes on the running instance.": [
      ...["tags", "tags_all", "volume_tags", "iam_instance_profile", "monitoring", "credit_specification"],
      ...["vpc_security_group_ids", "source_dest_check", "secondary_private_ips", "private_dns_name_options"],
      ...["ipv6_address_count", "ipv6_addresses", "enable_primary_ipv6", "metadata_options", "maintenance_options"],
    ],
    "It says how the instance ends, once a plan that is reviewed too ends it.": [
      "disable_api_stop",
      "disable_api_termination",
      "force_destroy",
      "user_data_replace_on_change",
      "timeouts",
    ],
    "In place it only names the same version in another way.": ["launch_template"],
    "It describes the instance.": [
      ...["id", "arn", "region", "instance_state", "instance_lifecycle", "outpost_arn", "spot_instance_request_id"],
      ...[
        "private_dns",
        "public_dns",
        "public_ip",
        "primary_network_interface_id",
        "password_data",
        "get_password_data",
      ],
    ],
  },
  doubtful: [
    ...["ami", "availability_zone", "subnet_id", "private_ip", "associate_public_ip_address", "security_groups"],
    ...["network_interface", "primary_network_interface", "key_name", "ebs_optimized", "ephemeral_block_device"],
    ...["hibernation", "enclave_options", "instance_market_options", "tenancy", "host_id", "host_resource_group_arn"],
    ...["placement_group", "placement_group_id", "placement_partition_number"],
  ],
};
