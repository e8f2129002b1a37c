"""The Recycle Bin, which moto lacks: its rules, and EC2's calls for the volumes in it. No rule can be locked."""

import collections
import uuid
from datetime import UTC, datetime, timedelta

from moto.core.responses import ActionResult
from moto.ec2.exceptions import InvalidVolumeIdError
from moto.ec2.models.elastic_block_store import EBSBackend
from moto.ec2.responses.elastic_block_store import ElasticBlockStore
from patching import patch
from rest_json import Refusal, Service

MAX_VOLUME_DAYS = 7
Binned = collections.namedtuple("Binned", "volume entered leaves")


class RecycleBin(Service, name="rbin", invalid="ValidationException"):
    def __init__(self, *place):
        super().__init__(*place)
        self.volumes = {}

    def create_rule(self, **rule):
        identifier = uuid.uuid4().hex[:11]
        arn = f"arn:aws:rbin:{self.region}:{self.account}:rule/{identifier}"
        return self.store({"Tags": [], **rule, "Identifier": identifier, "RuleArn": arn, "Status": "available"})

    def update_rule(self, Identifier, **changes):
        return self.store({**self.find(Identifier), **changes})

    def store(self, rule):
        if rule["ResourceType"] == "EBS_VOLUME" and days(rule) > MAX_VOLUME_DAYS:
            raise Refusal(400, self.invalid, f"Volumes are kept for at most {MAX_VOLUME_DAYS} days.")
        self.resources[rule["Identifier"]] = rule
        return rule

    def get_rule(self, Identifier):
        return self.find(Identifier)

    def delete_rule(self, Identifier):
        """What is in the bin stays there for its time."""
        del self.resources[self.find(Identifier)["Identifier"]]

    def list_rules(self, ResourceType, **_):
        return {"Rules": [rule for rule in self.resources.values() if rule["ResourceType"] == ResourceType]}

    def list_tags_for_resource(self, ResourceArn):
        return {"Tags": self.find(ResourceArn)["Tags"]}

    def tag_resource(self, ResourceArn, Tags):
        self.untag_resource(ResourceArn, [tag["Key"] for tag in Tags])
        self.find(ResourceArn)["Tags"] += Tags

    def untag_resource(self, ResourceArn, TagKeys):
        rule = self.find(ResourceArn)
        rule["Tags"] = [tag for tag in rule["Tags"] if tag["Key"] not in TagKeys]

    def catch(self, volume, tags):
        """Of several rules that match, the longest counts."""
        matching = [days(rule) for rule in self.resources.values() if covers(rule, tags)]
        if matching:
            now = datetime.now(UTC)
            self.volumes[volume.id] = Binned(volume, now, now + timedelta(days=max(matching)))


def days(rule):
    return rule["RetentionPeriod"]["RetentionPeriodValue"]


def covers(rule, tags):
    """Any one of a rule's tags is enough. A rule with none covers its region, but for those that it excludes."""

    def has_any(wanted):
        pairs = [(tag["ResourceTagKey"], tag.get("ResourceTagValue")) for tag in wanted]
        return any(key in tags and value in (None, tags[key]) for key, value in pairs)

    if rule["ResourceType"] != "EBS_VOLUME":
        return False
    return has_any(rule["ResourceTags"]) if rule.get("ResourceTags") else not has_any(rule.get("ExcludeResourceTags", []))


def bin_of(backend):
    return RecycleBin.of(backend.account_id, backend.region_name)


@patch(EBSBackend)
def delete_volume(original, backend, volume_id):
    """A deleted volume goes to the bin, also one that is deleted with its instance. It keeps its id and its tags."""
    volume = original(backend, volume_id)
    bin_of(backend).catch(volume, backend.tags.get(volume_id, {}))
    return volume


@patch(ElasticBlockStore)
def list_volumes_in_recycle_bin(_, response):
    """The listing has no tags."""
    binned = bin_of(response.ec2_backend).volumes
    ids = response._get_param("VolumeIds", []) or list(binned)
    if set(ids) - set(binned):
        raise InvalidVolumeIdError(set(ids) - set(binned))
    start = int(response._get_param("NextToken", 0))
    end = start + int(response._get_param("MaxResults", len(ids)))
    volumes = [
        {
            "VolumeId": volume.id,
            "VolumeType": volume.volume_type,
            "State": "deleted",
            "Size": volume.size,
            "Iops": volume.iops,
            "Throughput": volume.throughput,
            "AvailabilityZone": volume.zone.name,
            "SnapshotId": volume.snapshot_id,
            "CreateTime": datetime.fromisoformat(volume.create_time),
            "RecycleBinEnterTime": entered,
            "RecycleBinExitTime": leaves,
        }
        for volume, entered, leaves in map(binned.get, ids[start:end])
    ]
    return ActionResult({"Volumes": volumes, "NextToken": str(end) if end < len(ids) else None})


@patch(ElasticBlockStore)
def restore_volume_from_recycle_bin(_, response):
    backend, volume_id = response.ec2_backend, response._get_param("VolumeId")
    if volume_id not in bin_of(backend).volumes:
        raise InvalidVolumeIdError(volume_id)
    backend.volumes[volume_id] = bin_of(backend).volumes.pop(volume_id).volume
    return ActionResult({"Return": True})
