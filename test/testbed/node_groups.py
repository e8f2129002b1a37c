"""EKS's managed node groups, in place of moto's, which have no instances and no updates and are not read back as written.

A node group launches from a copy of its template, in an Auto Scaling group called eks-NAME-UUID. A cluster is only a
record: no node joins it. EKS's own user data is not merged in here; test/guest/merges.ts does that.
"""

import functools
import json
import time
import uuid

from moto.autoscaling.models import autoscaling_backends
from moto.ec2.models import ec2_backends
from moto.ec2.models.amis import Ami
from moto.iam import models as iam
from moto.ssm.models import SimpleSystemManagerBackend
from patching import patch
from rest_json import Refusal, Service

EKS_IMAGE = "ami-0e5e5e5e"
VERSION = "1.34"
KEPT_BY_EKS = ("IamInstanceProfile", "InstanceMarketOptions", "InstanceInitiatedShutdownBehavior", "HibernationOptions")


def eks_image(account, region):
    """The one image that stands for all of EKS's. Its root is /dev/xvda, as theirs is."""
    ec2 = ec2_backends[account][region]
    if EKS_IMAGE not in ec2.amis:
        ec2.amis[EKS_IMAGE] = Ami(ec2, EKS_IMAGE, name="amazon-eks-node", root_device_name="/dev/xvda", public=True)
    return EKS_IMAGE


@patch(SimpleSystemManagerBackend)
def get_parameter(original, backend, name):
    """EKS and Debian publish their images as parameters. Both have the root /dev/xvda."""
    if not name.startswith(("/aws/service/eks/optimized-ami/", "/aws/service/debian/release/")):
        return original(backend, name)
    stand_in = "/testbed/eks-image"
    if original(backend, stand_in) is None:
        image = eks_image(backend.account_id, backend.region_name)
        backend.put_parameter(stand_in, None, image, "String", None, None, False, [], "text", None, None)
    return original(backend, stand_in)


@functools.cache
def aws_policies():
    return json.loads(iam.aws_managed_policies_data)


@patch(iam.IAMBackend)
def attach_role_policy(original, backend, policy_arn, role_name):
    """AWS's own policies exist. Each is made when it is first asked for, since all of them would take seconds."""
    name = policy_arn.removeprefix("arn:aws:iam::aws:policy/")
    if name != policy_arn and policy_arn not in backend.managed_policies and name in aws_policies():
        policy = iam.AWSManagedPolicy.from_data(name, backend.account_id, backend.region_name, aws_policies()[name])
        backend.managed_policies[policy_arn] = policy
    return original(backend, policy_arn, role_name)


def refuse_if(condition, message):
    if condition:
        raise Refusal(400, "InvalidParameterException", message)


class Eks(Service, name="eks", invalid="InvalidParameterException"):
    def __init__(self, account, region):
        super().__init__(account, region)
        self.ec2, self.scaling = ec2_backends[account][region], autoscaling_backends[account][region]
        self.iam = iam.iam_backends[account]["aws"]

    def keep(self, kind, path, record):
        """Everything is found by the last part of its ARN, so that of a node group has the cluster's name in it."""
        arn = f"arn:aws:eks:{self.region}:{self.account}:{kind}/{path}"
        self.resources[path.split("/")[-1]] = record
        record.update({"arn": arn, f"{kind}Arn": arn, "status": "ACTIVE", "createdAt": time.time()})
        record.setdefault("version", VERSION)
        return record

    def create_cluster(self, name, resourcesVpcConfig, **settings):
        vpc = self.ec2.get_subnet(resourcesVpcConfig["subnetIds"][0]).vpc_id
        group = self.ec2.create_security_group(f"eks-cluster-sg-{name}", "The cluster's own.", vpc_id=vpc)
        network = {**resourcesVpcConfig, "vpcId": vpc, "clusterSecurityGroupId": group.id}
        return {"cluster": self.keep("cluster", name, {"name": name, "resourcesVpcConfig": network, **settings})}

    def describe_cluster(self, name):
        return {"cluster": self.find(name)}

    def describe_nodegroup(self, clusterName, nodegroupName):
        return {"nodegroup": self.find(f"{clusterName}:{nodegroupName}")}

    def create_nodegroup(self, clusterName, nodegroupName, **settings):
        self.find(clusterName)
        refuse_if(f"{clusterName}:{nodegroupName}" in self.resources, f"{nodegroupName} exists.")
        group = {"clusterName": clusterName, "nodegroupName": nodegroupName, "capacityType": "ON_DEMAND", **settings}
        name = f"eks-{nodegroupName}-{uuid.uuid4()}"
        group["resources"] = {"autoScalingGroups": [{"name": name}]}
        copy = self.ec2.create_launch_template(name, "", self.launch_data(group), {})
        self.iam.create_instance_profile(name, "/", [group["nodeRole"].split("/")[-1]])
        tags = {
            "eks:cluster-name": clusterName,
            "eks:nodegroup-name": nodegroupName,
            f"kubernetes.io/cluster/{clusterName}": "owned",
            "k8s.io/cluster-autoscaler/enabled": "true",
        }
        types = group.get("instanceTypes") or [copy.latest_version().instance_type]
        sizes = group["scalingConfig"]
        policy = {
            "LaunchTemplate": {
                "LaunchTemplateSpecification": {"LaunchTemplateId": copy.id, "Version": "1"},
                "Overrides": [{"InstanceType": each} for each in types],
            }
        }
        self.scaling.create_auto_scaling_group(
            *(name, [], sizes["desiredSize"], sizes["maxSize"], sizes["minSize"], None, None, ",".join(group["subnets"])),
            *(None, None, "EC2", [], [], None, []),
            tags=[{"Key": key, "Value": value, "PropagateAtLaunch": True} for key, value in tags.items()],
            mixed_instances_policy=policy,
        )
        return {"nodegroup": self.keep("nodegroup", f"{clusterName}/{nodegroupName}/{clusterName}:{nodegroupName}", group)}

    def launch_data(self, group):
        """What EKS's copy of the template holds, once EKS has checked the original."""
        data = {"BlockDeviceMappings": [{"DeviceName": "/dev/xvda", "Ebs": self.default_root(group)}]}
        if named := group.get("launchTemplate"):
            find = self.ec2.get_launch_template if "id" in named else self.ec2.get_launch_template_by_name
            template = find(named.get("id") or named["name"])
            version = template.get_version(named.get("version", "$Default"))
            group["launchTemplate"] = {"id": template.id, "name": template.name, "version": str(version.number)}
            data = version.data
            refuse_if("diskSize" in group or "remoteAccess" in group, "With a template, these belong in it.")
            refuse_if(any(data.get(name) for name in KEPT_BY_EKS), f"A template may name none of {KEPT_BY_EKS}.")
            refuse_if(any(each.get("SubnetId") for each in data.get("NetworkInterfaces", [])), "It names a subnet.")
            refuse_if(data.get("InstanceType") and group.get("instanceTypes"), "The instance type is in both.")
            refuse_if(data.get("ImageId") and group.get("amiType", "CUSTOM") != "CUSTOM", "The image is in both.")
        group.setdefault("amiType", "CUSTOM" if data.get("ImageId") else "AL2023_x86_64_STANDARD")
        own = self.find(group["clusterName"])["resourcesVpcConfig"]["clusterSecurityGroupId"]
        return {
            **data,
            "ImageId": data.get("ImageId") or eks_image(self.account, self.region),
            "IamInstanceProfile": {"Name": self.name_of(group)},
            "SecurityGroupIds": data.get("SecurityGroupIds") or [own],
        }

    @staticmethod
    def default_root(group):
        return {"VolumeSize": group.get("diskSize", 20), "VolumeType": "gp3", "DeleteOnTermination": True}

    @staticmethod
    def name_of(group):
        return group["resources"]["autoScalingGroups"][0]["name"]

    def update_nodegroup_version(self, clusterName, nodegroupName, launchTemplate=None, version=None, **_):
        """A new version of the template or of Kubernetes replaces every node."""
        group = self.find(f"{clusterName}:{nodegroupName}")
        group.update({name: value for name, value in [("launchTemplate", launchTemplate), ("version", version)] if value})
        scaling = self.scaling.autoscaling_groups[self.name_of(group)]
        copy = str(scaling.ec2_launch_template.create_version(self.launch_data(group), "").number)
        scaling.launch_template_version = copy
        scaling.mixed_instances_policy["LaunchTemplate"]["LaunchTemplateSpecification"]["Version"] = copy
        if old := [state.instance.id for state in scaling.instance_states]:
            self.ec2.terminate_instances(old)
            self.scaling.notify_terminate_instances(old)
        return self.describe_update()

    def update_nodegroup_config(self, clusterName, nodegroupName, labels={}, scalingConfig=None, **_):
        """Of the settings, labels and sizes can change here. No node is replaced."""
        group = self.find(f"{clusterName}:{nodegroupName}")
        merged = {**group.get("labels", {}), **labels.get("addOrUpdateLabels", {})}
        group["labels"] = {key: value for key, value in merged.items() if key not in labels.get("removeLabels", [])}
        if scalingConfig:
            group["scalingConfig"].update(scalingConfig)
            self.scaling.set_desired_capacity(self.name_of(group), group["scalingConfig"]["desiredSize"])
        return self.describe_update()

    def describe_update(self, **_):
        return {"update": {"id": "done", "status": "Successful"}}

    def delete_nodegroup(self, clusterName, nodegroupName):
        group = self.find(f"{clusterName}:{nodegroupName}")
        self.scaling.delete_auto_scaling_group(self.name_of(group))
        self.iam.delete_instance_profile(self.name_of(group), ignore_attached_roles=True)
        return {"nodegroup": self.resources.pop(f"{clusterName}:{nodegroupName}")}

    def tag_resource(self, resourceArn, tags):
        self.find(resourceArn).setdefault("tags", {}).update(tags)
