"""What a backup relies on and moto leaves out: exact times, an instance's snapshots as one set, and a group's history."""

import uuid
from datetime import UTC, datetime

from moto.autoscaling.models import FakeAutoScalingGroup
from moto.autoscaling.responses import AutoScalingResponse
from moto.core.responses import ActionResult
from moto.ec2.models.elastic_block_store import EBSBackend
from moto.ec2.responses.elastic_block_store import CREATE_SNAPSHOTS_RESPONSE, ElasticBlockStore
from patching import patch, timestamp


@patch(EBSBackend)
def create_snapshot(original, *args, **kwargs):
    """A snapshot's time has milliseconds, and no description reads as an empty one.

    A tag that AWS does not set tells tests if its volume was attached.
    """
    snapshot = original(*args, **kwargs)
    snapshot.start_time, snapshot.description = timestamp(datetime.now(UTC)), snapshot.description or ""
    if snapshot.volume.attachment:
        snapshot.add_tag("aws:testbed:attached-to", snapshot.volume.attachment.instance.id)
    return snapshot


@patch(ElasticBlockStore)
def create_snapshots(_, response):
    """An instance's snapshots start at one instant, and can take their volumes' tags."""
    backend, specification = response.ec2_backend, response._get_param("InstanceSpecification")
    tags = response._parse_tag_specification().get("snapshot", {})
    snapshots = backend.create_snapshots(specification, response._get_param("Description", ""), tags)
    for snapshot in snapshots:
        snapshot.start_time = snapshots[0].start_time
        if response._get_param("CopyTagsFromSource") == "volume":
            snapshot.add_tags(backend.tags.get(snapshot.volume.id, {}))
    return response.response_template(CREATE_SNAPSHOTS_RESPONSE).render(snapshots=snapshots)


@patch(FakeAutoScalingGroup)
def set_desired_capacity(original, group, capacity):
    """A group records each instance that it launches or ends, the newest first."""
    before = {state.instance.id for state in group.instance_states}
    original(group, capacity)
    after = {state.instance.id for state in group.instance_states}
    for instance_id in before ^ after:
        verb = "Launching a new" if instance_id in after else "Terminating"
        activity = {
            "ActivityId": str(uuid.uuid4()),
            "AutoScalingGroupName": group.name,
            "Description": f"{verb} EC2 instance: {instance_id}",
            "Cause": "The group's capacity differed from what it should be.",
            "StartTime": datetime.now(UTC),
            "StatusCode": "Successful",
            "Progress": 100,
        }
        group.activities = [activity, *getattr(group, "activities", [])]


@patch(AutoScalingResponse)
def describe_scaling_activities(_, response):
    group = response.autoscaling_backend.autoscaling_groups.get(response._get_param("AutoScalingGroupName"))
    return ActionResult({"Activities": getattr(group, "activities", [])})
