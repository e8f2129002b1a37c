"""Runs moto, corrected where it differs from AWS in ways that matter to volumes.

Each patch says what AWS does. test/e2e/emulator.test.ts holds moto to it, and iam/ enforces IAM. Still not AWS: every
change takes effect at once, and sizes, IOPS and device names are not checked. The files that it imports from
this folder add what moto lacks.
"""

import copy
import functools
import threading
import uuid

import activities
import chosen_ids
import interfaces
import lifecycle_manager
import node_groups
import outages
import recycle_bin
import snapshot_sets
import snapshot_sizes
from iam.enforcement import enforce
from moto.autoscaling import models as autoscaling
from moto.autoscaling.responses import AutoScalingResponse
from moto.core.responses import ActionResult
from moto.ec2.exceptions import EC2ClientError
from moto.ec2.models.amis import Ami
from moto.ec2.models.availability_zones_and_regions import RegionsAndZonesBackend
from moto.ec2.models.elastic_block_store import EBSBackend, Volume
from moto.ec2.models.instances import InstanceBackend
from moto.ec2.models.launch_templates import LaunchTemplate
from moto.ec2.responses import elastic_block_store as ebs_responses
from moto.ec2.responses.instances import InstanceResponse
from moto.ec2.utils import convert_tag_spec, parse_user_data
from moto.moto_server.werkzeug_app import DomainDispatcherApplication
from moto.server import main
from patching import is_true, patch
from price_list import with_price_list
from rest_json import serve

IMAGE_ROOT = {"VolumeSize": 8, "VolumeType": "gp2", "DeleteOnTermination": True}
ENABLED_REGIONS = ("us-east-1", "eu-west-1")
ONE_AT_A_TIME = threading.RLock()


@patch(DomainDispatcherApplication)
def __call__(original, dispatcher, *args):
    """Calls pass through IAM, and may come side by side. moto's tables have no locks."""
    with ONE_AT_A_TIME:
        return enforce(with_price_list(functools.partial(serve, functools.partial(original, dispatcher))), *args)


@patch(EBSBackend)
def detach_volume(original, backend, volume_id, instance_id, device):
    """The instance may be left out, as a volume is attached to one."""
    attachment = backend.get_volume(volume_id).attachment
    return original(backend, volume_id, instance_id or (attachment and attachment.instance.id), device)


@patch(RegionsAndZonesBackend)
def describe_regions(original, *args):
    """An account lists only the regions that it has enabled. This one has two, as each takes moto a while to set up."""
    return [region for region in original(*args) if region.name in ENABLED_REGIONS]


# Launching


@patch(Ami)
def block_device_mappings(original, image):
    """A public image's root is deleted with its instance."""
    return [{**mapping, "Ebs": {**mapping["Ebs"], **IMAGE_ROOT}} for mapping in original(image)]


@patch(InstanceResponse)
def _parse_block_device_mapping(_, response):
    """RunInstances keeps every field of a mapping, and makes up none."""
    return response._get_param("BlockDeviceMappings", [])


@patch(InstanceBackend)
def run_instances(original, backend, *args, **kwargs):
    """Mappings are laid over the image's, device by device, and a template's volume tags and profile are applied."""
    template = backend._get_template_from_args(kwargs["launch_template"]).data if kwargs.get("launch_template") else {}
    configuration = kwargs.get("launch_config")
    mappings = [
        *(template.get("BlockDeviceMappings") or []),
        *((configuration and configuration.block_device_mapping_dict) or []),
        *kwargs.get("block_device_mappings", []),
    ]
    tags = {
        **convert_tag_spec(template.get("TagSpecifications", [])).get("volume", {}),
        **kwargs.get("tags", {}).get("volume", {}),
    }
    reservation = original(backend, *args, **{**kwargs, "block_device_mappings": []})
    profile = template.get("IamInstanceProfile", {}).get("Name")
    for instance in reservation.instances:
        instance.profile_name = configuration.iam_instance_profile if configuration else profile
        devices = {instance.root_device_name: IMAGE_ROOT}
        for mapping in mappings:
            name = mapping["DeviceName"]
            if mapping.get("Ebs") is not None:
                devices[name] = {**devices.get(name, {}), **mapping["Ebs"]}
            else:
                devices.pop(name, None)
        for name, ebs in devices.items():
            launch_volume(backend, instance, name, ebs).add_tags(tags)
    return reservation


def launch_volume(backend, instance, device, ebs):
    """IOPS and throughput are kept, and a mapping with no flag is deleted with its instance."""
    volume = backend.create_volume(
        size=ebs.get("VolumeSize"),
        zone_name=instance._placement.zone,
        snapshot_id=ebs.get("SnapshotId"),
        encrypted=is_true(ebs.get("Encrypted")),
        kms_key_id=ebs.get("KmsKeyId"),
        volume_type=ebs.get("VolumeType"),
        iops=ebs.get("Iops"),
        throughput=ebs.get("Throughput"),
    )
    backend.attach_volume(volume.id, instance.id, device, is_true(ebs.get("DeleteOnTermination", True)))
    return volume


@patch(LaunchTemplate)
def create_version(original, template, data, description):
    """A later version's user data is read as the first one's is, and no version holds the template's own tags."""
    if "TagSpecifications" in data:
        data["TagSpecifications"] = [s for s in data["TagSpecifications"] if s["ResourceType"] != "launch-template"]
    if isinstance(data.get("UserData"), str) and template.versions:
        data["UserData"] = parse_user_data(data["UserData"])
    return original(template, data, description)


@patch(InstanceResponse)
def _block_device_mapping_handler(_, response):
    """In ModifyInstanceAttribute, a mapping with no flag means true, and a device with no volume is an error."""
    mappings = response._get_param("BlockDeviceMappings", [])
    for mapping in mappings:
        attached = response.ec2_backend.get_instance(response._get_param("InstanceId")).block_device_mapping
        device, ebs = mapping["DeviceName"], mapping.get("Ebs", {})
        if device not in attached or ebs.get("VolumeId") not in (None, attached[device].volume_id):
            raise EC2ClientError("InvalidInstanceAttributeValue", f"No device is currently mapped at {device}")
        attached[device].delete_on_termination = is_true(ebs.get("DeleteOnTermination", True))
    return bool(mappings)


# Auto Scaling


@patch(autoscaling.FakeAutoScalingGroup)
def replace_autoscaling_group_instances(_, group, count, tags):
    """A group launches the template version that it names, as its first mixed type, in each of its subnets in turn."""
    template = group.ec2_launch_template
    overrides = (group.mixed_instances_policy or {}).get("LaunchTemplate", {}).get("Overrides") or [{}]
    subnets = group.vpc_zone_identifier.split(",") if group.vpc_zone_identifier else [None]
    for _ in range(count):
        network = interfaces.launch_settings(group)
        if network is None:
            return
        (instance,) = group.ec2_backend.run_instances(
            group.image_id,
            1,
            group.user_data,
            group.security_groups,
            instance_type=overrides[0].get("InstanceType") or group.instance_type,
            is_instance_type_default=True,
            tags={"instance": {**tags, **group.instance_tags, autoscaling.ASG_NAME_TAG: group.name}},
            placement=group.availability_zones[0],
            **{"subnet_id": subnets[len(group.instance_states) % len(subnets)], **network},
            launch_config=None if template else group.launch_config,
            launch_template=template and {"LaunchTemplateId": template.id, "Version": group.launch_template_version},
        ).instances
        instance.autoscaling_group = group
        state = autoscaling.InstanceState(instance, protected_from_scale_in=group.new_instances_protected_from_scale_in)
        state.launched_version = template and template.get_version(group.launch_template_version)
        state.launched_configuration = None if template else group.launch_config.name
        group.instance_states.append(state)


@patch(autoscaling.InstanceState)
def launch_template(_, state):
    """An instance names the template version that launched it, whatever its group names now."""
    version = getattr(state, "launched_version", None)
    return version and {
        "LaunchTemplateId": version.template.id,
        "LaunchTemplateName": version.template.name,
        "Version": str(version.number),
    }


@patch(autoscaling.InstanceState)
def launch_configuration_name(_, state):
    """Likewise for a launch configuration."""
    return getattr(state, "launched_configuration", None)


@patch(autoscaling.FakeAutoScalingGroup)
def update(original, group, **changes):
    """An update keeps the mixed instances policy unless it names another way to launch, which replaces the old way."""
    if changes["launch_config_name"]:
        group.ec2_launch_template = None
    elif changes["launch_template"] or changes["mixed_instances_policy"]:
        group.launch_config = group.launch_configuration_name = None
    elif group.mixed_instances_policy:
        changes["mixed_instances_policy"] = group.mixed_instances_policy
        changes["mixed_instances_policy"]["LaunchTemplate"]["LaunchTemplateSpecification"].pop("LaunchTemplateName")
    original(group, **changes)


@patch(autoscaling.FakeAutoScalingGroup)
def launch_template(original, group):
    """A group with mixed instances names its template only inside that policy."""
    return None if group.mixed_instances_policy else original(group)


# Every group reports this default, and the Terraform provider counts on it.
autoscaling.FakeAutoScalingGroup.capacity_reservation_specification = {"CapacityReservationPreference": "default"}


@patch(autoscaling.FakeLaunchConfiguration)
def block_device_mappings(_, configuration):
    """A launch configuration is read back as it was written, with no `NoDevice: false`."""
    return configuration.block_device_mapping_dict or []


@patch(AutoScalingResponse)
def start_instance_refresh(_, response):
    """An instance refresh replaces every instance of the group."""
    backend = response.autoscaling_backend
    group = backend.autoscaling_groups[response._get_param("AutoScalingGroupName")]
    old = [state.instance.id for state in group.instance_states]
    if old:
        backend.ec2_backend.terminate_instances(old)
        backend.notify_terminate_instances(old)
    return ActionResult({"InstanceRefreshId": str(uuid.uuid4())})


# Volumes and snapshots


@patch(EBSBackend)
def create_volume(original, backend, *args, **kwargs):
    """A gp3 volume has 125 MiB/s unless it is given more."""
    volume = original(backend, *args, **kwargs)
    if volume.volume_type == "gp3":
        volume.throughput = volume.throughput or 125
    return volume


@patch(EBSBackend)
def attach_volume(original, backend, volume_id, instance_id, device_path, delete_on_termination=False):
    """A volume attaches to one live instance of its own zone, at a free device."""
    volume, instance = backend.get_volume(volume_id), backend.get_instance(instance_id)
    if volume.attachment:
        raise EC2ClientError("VolumeInUse", f"{volume_id} is already attached to an instance")
    if instance.state == "terminated":
        raise EC2ClientError("IncorrectState", f"Instance '{instance_id}' is not 'running'.")
    if volume.zone and volume.zone.name != instance._placement.zone:
        raise EC2ClientError("InvalidVolume.ZoneMismatch", f"{volume_id} is not in the zone of {instance_id}")
    if device_path in instance.block_device_mapping:
        raise EC2ClientError("InvalidParameterValue", f"Attachment point {device_path} is already in use")
    return original(backend, volume_id, instance_id, device_path, delete_on_termination)


@patch(Volume)
def modify(original, volume, target_size=None, **targets):
    """A volume can't shrink."""
    if target_size and int(target_size) < int(volume.size):
        raise EC2ClientError("InvalidParameterValue", "New size cannot be smaller than existing size")
    original(volume, target_size=target_size, **targets)


# DescribeVolumes reports the flag that DescribeInstances does.
ebs_responses.DESCRIBE_VOLUMES_RESPONSE = ebs_responses.DESCRIBE_VOLUMES_RESPONSE.replace(
    "<deleteOnTermination>false<",
    "<deleteOnTermination>"
    "{{ volume.attachment.instance.block_device_mapping[volume.attachment.device].delete_on_termination|lower }}<",
)


@patch(EBSBackend)
def create_snapshot(original, *args, **kwargs):
    """A snapshot keeps the size that its volume had, and has that volume's key."""
    snapshot = original(*args, **kwargs)
    snapshot.volume = copy.copy(snapshot.volume)
    snapshot.kms_key_id = snapshot.volume.kms_key_id
    return snapshot


@patch(ebs_responses.ElasticBlockStore)
def describe_snapshots(original, response):
    """The owner `self` leaves out the snapshots of public images."""
    if response._get_param("OwnerIds", []) != ["self"]:
        return original(response)
    found = response.ec2_backend.describe_snapshots(
        response._get_param("SnapshotIds", []), response._filters_from_querystring()
    )
    own = [snapshot for snapshot in found if not snapshot.from_ami]
    return response.response_template(ebs_responses.DESCRIBE_SNAPSHOTS_RESPONSE).render(snapshots=own)


main()
