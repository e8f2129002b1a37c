"""EC2 says how many bytes of written blocks a completed snapshot holds. Here, every volume is two fifths full."""

from moto.ec2.responses import elastic_block_store as responses

FULL_SIZE = (
    '{% if snapshot.status == "completed" %}<fullSnapshotSizeInBytes>'
    "{{ snapshot.volume.size | int * 2 ** 30 * 2 // 5 }}"
    "</fullSnapshotSizeInBytes>{% endif %}"
)

responses.DESCRIBE_SNAPSHOTS_RESPONSE = responses.DESCRIBE_SNAPSHOTS_RESPONSE.replace(
    "<volumeSize>", FULL_SIZE + "<volumeSize>"
)
