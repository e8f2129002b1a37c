"""What IAM is asked about each call, after AWS's Service Authorization Reference.

A call is allowed only if all its questions are. A call with no row in ACTIONS is refused, and so is every call under a
policy that has a condition key not in CONDITION_KEYS: add the row, or the key and its value.
"""

import json
import re
from typing import NamedTuple

from moto.autoscaling.models import autoscaling_backends
from moto.ec2.models import ec2_backends
from moto.iam.models import iam_backends

# By the prefix of an id. A snapshot's ARN names no account.
EC2_ARNS = {
    "i": "arn:aws:ec2:{region}:{account}:instance/{id}",
    "vol": "arn:aws:ec2:{region}:{account}:volume/{id}",
    "snap": "arn:aws:ec2:{region}::snapshot/{id}",
}

# The evaluator drops those that AWS does not set for the action and resource at hand.
CONDITION_KEYS = {
    "aws:RequestedRegion",
    "aws:RequestTag",
    "aws:ResourceTag",
    "aws:TagKeys",
    "ec2:CreateAction",
    "ec2:InstanceID",
    "ec2:ResourceTag",
    "ec2:SourceInstanceARN",
    "kms:GrantIsForAWSResource",  # Set only on calls that AWS makes, and the emulator makes none.
    "kms:ViaService",  # Likewise.
}


class AccessCheck(NamedTuple):
    action: str
    resource: str
    context: dict
    # For a resource that has a policy of its own, and may be in another account.
    owner: str | None = None
    policy: dict | None = None


class Call(NamedTuple):
    action: str
    account: str
    region: str
    parameters: dict

    def values(self, pattern):
        return [value for name, value in self.parameters.items() if re.fullmatch(pattern, name)]

    def request_tags(self, pattern):
        """The condition keys for the tags in the parameters PATTERN.N.Key and PATTERN.N.Value."""
        names = [name.removesuffix("Key") for name in self.parameters if re.fullmatch(rf"{pattern}\.\d+\.Key", name)]
        tags = {self.parameters[f"{name}Key"]: self.parameters.get(f"{name}Value", "") for name in names}
        return {"aws:TagKeys": list(tags), **prefixed("aws:RequestTag", tags)} if tags else {}

    def about(self, resource_id, context=None, action=None):
        """The check of one EC2 resource. One that does not exist has no tags."""
        arn = EC2_ARNS[resource_id.split("-")[0]].format(region=self.region, account=self.account, id=resource_id)
        tags = ec2_backends[self.account][self.region].tags.get(resource_id, {})
        resource_tags = {**prefixed("aws:ResourceTag", tags), **prefixed("ec2:ResourceTag", tags)}
        identity = {"ec2:InstanceID": resource_id} if resource_id.startswith("i-") else {}
        return AccessCheck(action or self.action, arn, {**resource_tags, **identity, **(context or {})})


def prefixed(prefix, tags):
    return {f"{prefix}/{key}": value for key, value in tags.items()}


def needs_no_right(_):
    return []


def on_no_resource(call):
    return [AccessCheck(call.action, "*", {})]


def on(required, *others):
    """An action on the resources whose ids are in these parameters."""
    return lambda call: [
        call.about(each) for each in [call.parameters[required], *(v for name in others for v in call.values(name))]
    ]


def on_tags(call):
    return [call.about(each, call.request_tags("Tag")) for each in call.values(r"ResourceId\.\d+")]


def create_snapshot(call):
    """Tags on the new snapshot take a second right, which `ec2:CreateAction` tells from tagging an old one."""
    tags = call.request_tags(r"TagSpecification\.\d+\.Tag")
    tagging = call.about("snap-new", {**tags, "ec2:CreateAction": "CreateSnapshot"}, "ec2:CreateTags")
    return [call.about(call.parameters["VolumeId"]), call.about("snap-new", tags), *([tagging] if tags else [])]


def create_snapshots(call):
    """The instance, each of its volumes and the new snapshots."""
    instance = ec2_backends[call.account][call.region].get_instance(call.parameters["InstanceSpecification.InstanceId"])
    tags = call.request_tags(r"TagSpecification\.\d+\.Tag")
    tagging = call.about("snap-new", {**tags, "ec2:CreateAction": "CreateSnapshots"}, "ec2:CreateTags")
    sources = [instance.id, *(mapping.volume_id for mapping in instance.block_device_mapping.values())]
    return [*map(call.about, sources), call.about("snap-new", tags), *([tagging] if tags else [])]


def on_policy(call):
    return [AccessCheck(call.action, f"arn:aws:dlm:{call.region}:{call.account}:policy/{call.parameters['policyId']}", {})]


def on_node_group(call):
    path = f"{call.parameters['name']}/{call.parameters['nodegroupName']}/id"
    return [AccessCheck(call.action, f"arn:aws:eks:{call.region}:{call.account}:nodegroup/{path}", {})]


def on_group_of_instance(call):
    """The Auto Scaling group that has the instance."""
    groups = autoscaling_backends[call.account][call.region].autoscaling_groups.values()
    instance_id = call.parameters["InstanceId"]
    (group,) = [each for each in groups if any(state.instance.id == instance_id for state in each.instance_states)]
    tags = {tag["Key"]: tag["Value"] for tag in group.tags}
    return [AccessCheck(call.action, group.arn, prefixed("aws:ResourceTag", tags))]


def on_role(call):
    """The role's trust policy must allow the call too. A role that does not exist trusts nobody."""
    arn = call.parameters["RoleArn"]
    owner = arn.split(":")[4]
    trust = [role.assume_role_policy_document for role in iam_backends[owner]["aws"].roles.values() if role.arn == arn]
    return [AccessCheck(call.action, arn, {}, owner, json.loads(trust[0]) if trust else {"Statement": []})]


def on_key(call):
    """The key has the default policy, which leaves the decision to the account's IAM policies."""
    root = {"AWS": f"arn:aws:iam::{call.account}:root"}
    policy = {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Principal": root, "Action": "kms:*", "Resource": "*"}]}
    return [AccessCheck(call.action, call.parameters["KeyId"], {}, call.account, policy)]


def on_object(call):
    return [AccessCheck(call.action, f"arn:aws:s3:::{call.parameters['Object']}", {})]


ACTIONS = {
    "autoscaling:DescribeAutoScalingGroups": on_no_resource,
    "autoscaling:DescribeLaunchConfigurations": on_no_resource,
    "autoscaling:DescribeScalingActivities": on_no_resource,
    "autoscaling:TerminateInstanceInAutoScalingGroup": on_group_of_instance,
    "dlm:GetLifecyclePolicies": on_no_resource,
    "dlm:GetLifecyclePolicy": on_policy,
    "ec2:AttachVolume": on("VolumeId", "InstanceId"),
    "ec2:CopySnapshot": lambda call: [call.about("snap-new")],
    "ec2:CreateSnapshot": create_snapshot,
    "ec2:CreateSnapshots": create_snapshots,
    "ec2:CreateTags": on_tags,
    "ec2:DeleteSnapshot": on("SnapshotId"),
    "ec2:DeleteTags": on_tags,
    "ec2:DeleteVolume": on("VolumeId"),
    "ec2:DescribeImages": on_no_resource,
    "ec2:DescribeInstances": on_no_resource,
    "ec2:DescribeLaunchTemplates": on_no_resource,
    "ec2:DescribeLaunchTemplateVersions": on_no_resource,
    "ec2:DescribeRegions": on_no_resource,
    "ec2:DescribeSnapshotAttribute": on("SnapshotId"),
    "ec2:DescribeSnapshots": on_no_resource,
    "ec2:DescribeSubnets": on_no_resource,
    "ec2:DescribeVolumes": on_no_resource,
    "ec2:DescribeVolumesModifications": on_no_resource,
    "ec2:DescribeVolumeStatus": on_no_resource,
    "ec2:DetachVolume": on("VolumeId", "InstanceId"),
    "ec2:ListVolumesInRecycleBin": on_no_resource,
    "ec2:ModifyInstanceAttribute": on("InstanceId", r"BlockDeviceMapping\.\d+\.Ebs\.VolumeId"),
    "ec2:ModifyVolume": on("VolumeId"),
    "ec2:RestoreVolumeFromRecycleBin": on("VolumeId"),
    "eks:DescribeNodegroup": on_node_group,
    "kms:DescribeKey": on_key,
    "organizations:ListAccounts": on_no_resource,
    "pricing:GetProducts": on_no_resource,
    "s3:GetObject": on_object,
    "sts:AssumeRole": on_role,
    "sts:GetCallerIdentity": needs_no_right,
}
