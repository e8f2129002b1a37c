"""Auto Scaling with a launch template that names an existing network interface, which moto ignores."""

import copy

from moto.autoscaling import models as autoscaling
from moto.autoscaling.exceptions import ValidationError
from moto.ec2.exceptions import EC2ClientError
from moto.ec2.models.elastic_network_interfaces import NetworkInterfaceBackend
from moto.ec2.models.instances import Instance
from patching import patch


def launch_data(group):
    template = group.ec2_launch_template
    return template.get_version(group.launch_template_version).data if template else {}


def interface_of(group):
    ids = [each["NetworkInterfaceId"] for each in launch_data(group).get("NetworkInterfaces", []) if each.get("NetworkInterfaceId")]
    return group.ec2_backend.get_network_interface(ids[0]) if ids else None


def launch_settings(group):
    """What to run the group's next instance with. None if the launch fails, which is then tried again later."""
    interface = interface_of(group)
    if interface is None:
        return {}
    if interface.instance is None:
        interface.outlives_instance = True
        return {"subnet_id": interface.subnet.id, "nics": [{"DeviceIndex": 0, "NetworkInterfaceId": interface.id}]}
    interface.waiting_group = group
    return None


def awaited_interface(group):
    """The group's interface, if its launches fail because another instance still has that."""
    interface = interface_of(group)
    return interface if getattr(interface, "waiting_group", None) is group else None


@patch(autoscaling.FakeAutoScalingGroup)
def _set_launch_configuration(original, group, *args, **kwargs):
    """Such a group has one instance at most, and names the interface's zone and no subnet or security group."""
    original(group, *args, **kwargs)
    interface = interface_of(group)
    if interface is None:
        return
    if group.vpc_zone_identifier or launch_data(group).get("SecurityGroupIds"):
        raise ValidationError("A network interface may not specify both a network interface ID and a subnet or groups")
    if group.max_size > 1 or list(group.availability_zones) != [interface.subnet.availability_zone]:
        raise ValidationError("With a network interface ID, the group has one instance, in that interface's zone")


@patch(Instance)
def teardown_defaults(original, instance):
    """A terminated instance releases an interface that it did not create, and a group that waits for it launches."""
    original(instance)
    interface = instance.nics.get(0)
    if not getattr(interface, "outlives_instance", False) or instance.ec2_backend.enis.get(interface.id) is not interface:
        return
    kept = copy.copy(interface)
    instance.detach_eni(interface)
    instance.nics[0] = kept
    group = vars(interface).pop("waiting_group", None)
    if group and group.autoscaling_backend.autoscaling_groups.get(group.name) is group:
        group.set_desired_capacity(group.desired_capacity)


@patch(NetworkInterfaceBackend)
def detach_network_interface(original, backend, attachment_id):
    """An instance's first interface can't be detached."""
    if any(each.attachment_id == attachment_id and each.device_index == 0 for each in backend.enis.values()):
        raise EC2ClientError("OperationNotPermitted", "The network interface at device index 0 cannot be detached.")
    return original(backend, attachment_id)
