"""Data Lifecycle Manager, which moto lacks. It has no clock: a test calls `run`. Only policies for instances run."""

import copy
import uuid
from datetime import UTC, datetime, timedelta

from iam.actions import Call
from iam.enforcement import judge
from moto.ec2.models import ec2_backends
from moto.iam.models import iam_backends
from patching import timestamp
from rest_json import Refusal, Service

INTERVALS = (1, 2, 3, 4, 6, 8, 12, 24)
POLICY_TAG = "aws:dlm:lifecycle-policy-id"
SUMMARY = ("PolicyId", "Description", "State", "Tags")


class PolicyFailure(Exception):
    """Puts a policy in the state ERROR."""


class LifecycleManager(Service, name="dlm", invalid="InvalidRequestException"):
    def create_lifecycle_policy(self, **policy):
        policy_id = f"policy-{uuid.uuid4().hex[:17]}"
        arn = f"arn:aws:dlm:{self.region}:{self.account}:policy/{policy_id}"
        now = timestamp(datetime.now(UTC))
        self.store({"Tags": {}, **policy, "PolicyId": policy_id, "PolicyArn": arn, "DateCreated": now})
        return {"PolicyId": policy_id}

    def update_lifecycle_policy(self, PolicyId, **changes):
        self.store({**self.find(PolicyId), **changes})

    def store(self, policy):
        details = policy["PolicyDetails"]
        details.setdefault("PolicyType", "EBS_SNAPSHOT_MANAGEMENT")
        details.setdefault("PolicyLanguage", "STANDARD")
        details.setdefault("ResourceLocations", ["CLOUD"])
        for rule in (schedule["CreateRule"] for schedule in details["Schedules"]):
            rule.setdefault("Location", "CLOUD")
            if "CronExpression" not in rule and rule.get("Interval") not in INTERVALS:
                raise Refusal(400, self.invalid, f"The interval is one of {INTERVALS}.")
        others = [other for other in self.resources.values() if other["PolicyId"] != policy["PolicyId"]]
        if any(targets(other) & targets(policy) for other in others):
            raise Refusal(400, self.invalid, "Another policy has one of these target tags.")
        self.resources[policy["PolicyId"]] = {**policy, "DateModified": timestamp(datetime.now(UTC))}

    def get_lifecycle_policy(self, PolicyId):
        return {"Policy": self.find(PolicyId)}

    def get_lifecycle_policies(self, **_):
        def summary(policy):
            return {**{key: policy[key] for key in SUMMARY}, "PolicyType": policy["PolicyDetails"]["PolicyType"]}

        return {"Policies": [summary(policy) for policy in self.resources.values()]}

    def delete_lifecycle_policy(self, PolicyId):
        """Its snapshots stay."""
        del self.resources[self.find(PolicyId)["PolicyId"]]

    def list_tags_for_resource(self, ResourceArn):
        return {"Tags": self.find(ResourceArn)["Tags"]}

    def tag_resource(self, ResourceArn, Tags):
        self.find(ResourceArn)["Tags"].update(Tags)

    def untag_resource(self, ResourceArn, TagKeys):
        for key in TagKeys:
            self.find(ResourceArn)["Tags"].pop(key, None)

    def run(self, at):
        """Runs each enabled policy once, as if it were this time, and under its role's rights."""
        for policy in self.resources.values():
            if policy["State"] != "ENABLED" or policy["PolicyDetails"]["ResourceTypes"] != ["INSTANCE"]:
                continue
            try:
                for schedule in policy["PolicyDetails"]["Schedules"]:
                    self.take_snapshots(policy, schedule, datetime.fromisoformat(at))
                    self.expire_snapshots(policy, schedule, datetime.fromisoformat(at))
            except PolicyFailure as failure:
                policy.update(State="ERROR", StatusMessage=str(failure))

    def take_snapshots(self, policy, schedule, now):
        ec2 = ec2_backends[self.account][self.region]
        for action in ("DescribeInstances", "DescribeVolumes", "DescribeSnapshots"):
            self.authorize(policy, action, {})
        for instance in ec2.all_instances():
            if instance.state == "terminated" or not targets(policy) & set(ec2.tags.get(instance.id, {}).items()):
                continue
            values = {"$(instance-id)": instance.id, "$(timestamp)": timestamp(now)}
            tags = {
                **{tag["Key"]: tag["Value"] for tag in schedule.get("TagsToAdd", [])},
                **{tag["Key"]: values[tag["Value"]] for tag in schedule.get("VariableTags", [])},
                POLICY_TAG: policy["PolicyId"],
                "aws:dlm:lifecycle-schedule-name": schedule["Name"],
            }
            request = {"InstanceSpecification.InstanceId": instance.id, "TagSpecification.1.Tag.1.Key": POLICY_TAG}
            self.authorize(policy, "CreateSnapshots", request)
            specification = {"InstanceId": instance.id, **policy["PolicyDetails"].get("Parameters", {})}
            description = f"Created for policy: {policy['PolicyId']} schedule: {schedule['Name']}"
            for snapshot in ec2.create_snapshots(specification, description, tags):
                snapshot.start_time, snapshot.instance_id = timestamp(now), instance.id
                copied = ec2.tags.get(snapshot.volume.id, {}) if schedule.get("CopyTags") else {}
                if copied.keys() & tags.keys():
                    raise PolicyFailure(f"Duplicate tag key '{min(copied.keys() & tags.keys())}' specified.")
                snapshot.add_tags(copied)
                for rule in schedule.get("CrossRegionCopyRules", []):
                    self.copy_snapshot(policy, rule, snapshot)

    def copy_snapshot(self, policy, rule, snapshot):
        """A copy has its own time and no real volume id. Only the tags that it was given tell what it is."""
        self.authorize(policy, "CopySnapshot", {})
        made = ec2_backends[self.account][rule["Target"]].copy_snapshot(snapshot.id, self.region, "[Copied]", None)
        made.volume = copy.copy(snapshot.volume)
        made.volume.id, made.start_time = "vol-ffffffff", timestamp(datetime.now(UTC))
        tags = ec2_backends[self.account][self.region].tags.get(snapshot.id, {}) if rule.get("CopyTags") else {}
        made.add_tags({**{key: value for key, value in tags.items() if not key.startswith("aws:")}, POLICY_TAG: policy["PolicyId"]})

    def expire_snapshots(self, policy, schedule, now):
        """Retention by age never takes an instance's last set."""
        ec2 = ec2_backends[self.account][self.region]
        own = [each for each in ec2.snapshots.values() if ec2.tags.get(each.id, {}).get(POLICY_TAG) == policy["PolicyId"]]
        oldest = timestamp(now - timedelta(days=schedule["RetainRule"]["Interval"]))
        for snapshot in own:
            has_newer = any(each.instance_id == snapshot.instance_id and each.start_time > snapshot.start_time for each in own)
            if has_newer and snapshot.start_time < oldest:
                self.authorize(policy, "DeleteSnapshot", {"SnapshotId": snapshot.id})
                ec2.delete_snapshot(snapshot.id)

    def authorize(self, policy, action, parameters):
        role = iam_backends[self.account]["aws"].get_role_by_arn(policy["ExecutionRoleArn"])
        for verdict in judge(Call(f"ec2:{action}", self.account, self.region, parameters), role, {}):
            if verdict["result"] != "Allowed":
                raise PolicyFailure(f"{role.name} may not do {verdict['action']} on {verdict['resource']}.")


def targets(policy):
    return {(tag["Key"], tag["Value"]) for tag in policy["PolicyDetails"].get("TargetTags", [])}
