"""What a backup relies on and moto leaves out: exact times, and an instance's snapshots as one set."""

from datetime import UTC, datetime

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
