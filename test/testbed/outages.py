"""Faults that a test switches on and off: a lost zone or region, a slow termination, an impaired volume, and one that can't be created."""

import copy
import re

from moto.autoscaling import models as autoscaling
from moto.core import DEFAULT_ACCOUNT_ID
from moto.ec2.exceptions import EC2ClientError
from moto.ec2.models.elastic_block_store import EBSBackend
from moto.ec2.models.elastic_network_interfaces import NetworkInterfaceBackend
from moto.ec2.models.instances import Instance
from moto.ec2.models.tags import TagBackend
from moto.ec2.responses.elastic_block_store import ElasticBlockStore
from moto.moto_server.werkzeug_app import DomainDispatcherApplication
from patching import patch
from rest_json import Service
from werkzeug import Response


class Outages(Service, name="outages", invalid="ValidationError"):
    def __init__(self, account, region):
        super().__init__(account, region)
        self.shutting_down = []
        self.set()

    def set(self, lostZone=None, slowInstances=(), unusableSnapshots=(), impairedVolumes=(), lostRegion=False):
        """Replaces the faults. An instance that is no longer held back then finishes its termination."""
        self.lost_zone, self.slow_instances, self.unusable_snapshots = lostZone, slowInstances, unusableSnapshots
        self.impaired_volumes, self.lost_region = impairedVolumes, lostRegion
        waiting, self.shutting_down = self.shutting_down, []
        for instance in waiting:
            instance.terminate()


def outages(backend):
    return Outages.of(backend.account_id, backend.region_name)


def refuse_in_lost_zone(backend, zone):
    if zone is not None and zone == outages(backend).lost_zone:
        raise EC2ClientError("ZoneUnavailable", f"{zone} is not available.")


def zone_of(backend, resource_id):
    if resource_id in backend.volumes:
        return getattr(backend.volumes[resource_id].zone, "name", None)
    return backend.enis[resource_id].subnet.availability_zone if resource_id in backend.enis else None


def fail_in_lost_zone(owner, *methods):
    """Each method's first argument is the id of a volume or an interface, or a list of ids."""

    def correction(original, backend, *args, **kwargs):
        subject = [*args, *kwargs.values()][0]
        for resource_id in subject if isinstance(subject, list) else [subject]:
            refuse_in_lost_zone(backend, zone_of(backend, resource_id))
        return original(backend, *args, **kwargs)

    for name in methods:
        correction.__name__ = name
        patch(owner)(correction)


fail_in_lost_zone(EBSBackend, "attach_volume", "detach_volume", "modify_volume", "delete_volume", "create_snapshot")
fail_in_lost_zone(NetworkInterfaceBackend, "modify_network_interface_attribute", "delete_network_interface")
fail_in_lost_zone(TagBackend, "create_tags", "delete_tags")


@patch(EBSBackend)
def create_volume(original, backend, size, zone_name, snapshot_id=None, *args, **kwargs):
    refuse_in_lost_zone(backend, zone_name)
    if snapshot_id in outages(backend).unusable_snapshots:
        raise EC2ClientError("VolumeLimitExceeded", "You have exceeded your maximum storage limit.")
    return original(backend, size, zone_name, snapshot_id, *args, **kwargs)


@patch(NetworkInterfaceBackend)
def create_network_interface(original, backend, subnet, *args, **kwargs):
    refuse_in_lost_zone(backend, (backend.get_subnet(subnet) if isinstance(subnet, str) else subnet).availability_zone)
    return original(backend, subnet, *args, **kwargs)


@patch(Instance)
def terminate(original, instance):
    """An instance that is held back stays in shutting-down, with its volumes and its interface."""
    faults = outages(instance.ec2_backend)
    if instance._placement.zone != faults.lost_zone and instance.id not in faults.slow_instances:
        return original(instance)
    previous = copy.copy(instance._state)
    instance._state.name, instance._state.code = "shutting-down", 32
    if instance not in faults.shutting_down:
        faults.shutting_down.append(instance)
    return previous


@patch(autoscaling.FakeAutoScalingGroup)
def instances(original, group):
    """A group lists such an instance as Terminating, and so deleting the group waits for it."""
    held = [each for each in outages(group.ec2_backend).shutting_down if getattr(each, "autoscaling_group", None) is group]
    terminating = [autoscaling.InstanceState(each, lifecycle_state="Terminating", autoscaling_group=group) for each in held]
    return [*(state for state in original(group) if state.instance not in held), *terminating]


def describe_volume_status(response):
    """moto lacks this call."""
    backend = response.ec2_backend
    volumes = [backend.get_volume(each) for each in response._get_param("VolumeIds", [])]
    statuses = ((each.id, "impaired" if each.id in outages(backend).impaired_volumes else "ok") for each in volumes)
    items = "".join(f"<item><volumeId>{id}</volumeId><volumeStatus><status>{status}</status></volumeStatus></item>" for id, status in statuses)
    return f"<DescribeVolumeStatusResponse><volumeStatusSet>{items}</volumeStatusSet></DescribeVolumeStatusResponse>"


ElasticBlockStore.describe_volume_status = describe_volume_status


@patch(DomainDispatcherApplication)
def __call__(original, dispatcher, environ, start_response):
    """A lost region answers no call of EC2, Auto Scaling or KMS. IAM and Route 53 are global."""
    scope = re.search(r"/([\w-]+)/(ec2|autoscaling|kms)/aws4_request", environ.get("HTTP_AUTHORIZATION", ""))
    if scope and Outages.of(DEFAULT_ACCOUNT_ID, scope[1]).lost_region:
        return Response("The region is lost.", 400)(environ, start_response)
    return original(dispatcher, environ, start_response)
