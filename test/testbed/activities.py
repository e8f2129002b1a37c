"""An Auto Scaling group's history of launches and terminations, which moto leaves out."""

import uuid
from datetime import UTC, datetime, timedelta

from interfaces import awaited_interface
from moto.autoscaling.models import FakeAutoScalingGroup
from moto.autoscaling.responses import AutoScalingResponse
from moto.core.responses import ActionResult
from patching import patch


def activity(group, **fields):
    return {
        "ActivityId": str(uuid.uuid4()),
        "AutoScalingGroupName": group.name,
        "Cause": "The group's capacity differed from what it should be.",
        "StartTime": datetime.now(UTC),
        "StatusCode": "Successful",
        "Progress": 100,
        **fields,
    }


@patch(FakeAutoScalingGroup)
def set_desired_capacity(original, group, capacity):
    """A group records each instance that it launches or ends, the newest first."""
    before = {state.instance.id for state in group.instance_states}
    original(group, capacity)
    after = {state.instance.id for state in group.instance_states}
    for instance_id in before ^ after:
        verb = "Launching a new" if instance_id in after else "Terminating"
        group.activities = [activity(group, Description=f"{verb} EC2 instance: {instance_id}"), *getattr(group, "activities", [])]


@patch(AutoScalingResponse)
def describe_scaling_activities(_, response):
    """A group that waits for its interface keeps trying, so a launch has always just failed."""
    group = response.autoscaling_backend.autoscaling_groups.get(response._get_param("AutoScalingGroupName"))
    history = getattr(group, "activities", [])
    if interface := group and awaited_interface(group):
        message = f"Interface: [{interface.id}] in use. Launching EC2 instance failed."
        just_now = datetime.now(UTC) + timedelta(seconds=1)
        history = [activity(group, StartTime=just_now, StatusCode="Failed", StatusMessage=message), *history]
    return ActionResult({"Activities": history})
