"""Not AWS: a subnet that is made with the tag `testbed:id` gets that id, so that a manifest can be deployed as it is."""

from unittest import mock

from moto.ec2.models import subnets
from patching import patch


@patch(subnets.SubnetBackend)
def create_subnet(original, *args, **kwargs):
    chosen = ((kwargs.get("tags") or {}).get("subnet") or {}).get("testbed:id")
    with mock.patch.object(subnets, "random_subnet_id", (lambda: chosen) if chosen else subnets.random_subnet_id):
        return original(*args, **kwargs)
