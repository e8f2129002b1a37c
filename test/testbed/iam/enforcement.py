"""Refuses the calls that IAM would refuse, and records each verdict.

A caller is known by its access key; the value of a signature is not checked:

- `testing` is the account's administrator, for Terraform and for a test's own set-up. It is never refused.
- An instance's id stands for the credentials of its profile's role. The test bed's metadata service hands them out.
- A key from sts:AssumeRole is that role's.
"""

import functools
import io
import json
import os
import re
import subprocess
from xml.sax.saxutils import escape

from moto.core import DEFAULT_ACCOUNT_ID
from moto.ec2.models import ec2_backends
from moto.iam.models import get_account_id_from, iam_backends
from moto.sts.models import sts_backends
from rest_json import SERVICES, route
from werkzeug import Request, Response

from .actions import ACTIONS, CONDITION_KEYS, EC2_ARNS, Call

ADMINISTRATOR = "testing"
SCOPE = re.compile(r"Credential=([^/]+)/\d{8}/([^/]+)/([^/]+)/aws4_request")


def enforce(application, environ, start_response):
    """Passes an allowed request on to the WSGI application."""
    request = Request(environ)
    scope = SCOPE.search(request.headers.get("Authorization", ""))
    key, region, service = scope.groups() if scope else (None, None, "ec2")
    if key == ADMINISTRATOR:
        return application(environ, start_response)
    role = key and (instance_role(key, region) if key.startswith("i-") else assumed_role(key))
    if not role:
        return error(service, 401, "AuthFailure", "These credentials are no role's.")(environ, start_response)

    environ["wsgi.input"] = io.BytesIO(request.get_data())
    parameters = request.values.to_dict()
    if service in SERVICES:
        operation, labels = route(service, request)
        parameters = {"Action": operation.name, **labels} if operation else {}
    if "X-Amz-Target" in request.headers:
        parameters = {**json.loads(request.get_data() or "{}"), "Action": request.headers["X-Amz-Target"].split(".")[-1]}
    if service == "s3" and request.method == "GET" and not parameters and "/" in request.path.strip("/"):
        parameters = {"Action": "GetObject", "Object": request.path[1:]}
    call = Call(f"{service}:{parameters.get('Action', request.path)}", role.account_id, region, parameters)
    source = EC2_ARNS["i"].format(region=region, account=role.account_id, id=key)
    verdicts = judge(call, role, {"ec2:SourceInstanceARN": source} if key.startswith("i-") else {})
    with open(os.environ["IVOL_IAM_RECORD"], "a") as record:
        record.writelines(json.dumps({"role": role.name, **verdict}) + "\n" for verdict in verdicts)
    refused = next((verdict for verdict in verdicts if verdict["result"] != "Allowed"), None)
    if refused:
        code = "UnauthorizedOperation" if service == "ec2" else "AccessDenied"
        message = f"{role.arn} may not do {refused['action']} on {refused['resource']} ({refused['result']})"
        return error(service, 403, code, message)(environ, start_response)
    return application({**environ, "HTTP_X_MOTO_ACCOUNT_ID": role.account_id}, start_response)


def instance_role(instance_id, region):
    instance = ec2_backends[DEFAULT_ACCOUNT_ID][region].get_instance_by_id(instance_id)
    profile = iam_backends[DEFAULT_ACCOUNT_ID]["aws"].instance_profiles.get(getattr(instance, "profile_name", None))
    return profile and profile.roles and profile.roles[0]


def assumed_role(key):
    account = get_account_id_from(key)
    session = sts_backends[account]["aws"].get_assumed_role_from_access_key(key)
    return session and iam_backends[account]["aws"].get_role_by_arn(session.role_arn)


def judge(call, role, caller):
    """A verdict for each question that the call raises. `caller` has the condition keys of its credentials."""
    inline = [{"name": name, "policy": json.loads(text)} for name, text in role.policies.items()]
    policies = [*inline, *map(in_force, role.managed_policies.values())]
    boundary = role.permissions_boundary_arn
    boundaries = [in_force(iam_backends[role.account_id]["aws"].get_policy(boundary))] if boundary else []
    unknown = {call.action} - ACTIONS.keys() or condition_keys(policies + boundaries) - CONDITION_KEYS
    if unknown:
        reason = f"actions.py can't describe {min(unknown)}"
        return [{"action": call.action, "resource": "*", "result": reason, "sids": []}]

    def verdict(question):
        simulation = {
            "request": {
                "principal": role.arn,
                "action": question.action,
                "resource": {"resource": question.resource, "accountId": question.owner or call.account},
                "contextVariables": {"aws:RequestedRegion": call.region, **caller, **question.context},
            },
            "identityPolicies": policies,
            **({"permissionBoundaryPolicies": boundaries} if boundaries else {}),
            **({"resourcePolicy": question.policy} if question.policy else {}),
            "serviceControlPolicies": [],
            "resourceControlPolicies": [],
        }
        print(json.dumps(simulation), file=evaluator().stdin, flush=True)
        return {"action": question.action, "resource": question.resource, **json.loads(evaluator().stdout.readline())}

    return [verdict(question) for question in ACTIONS[call.action](call)]


def in_force(managed):
    (text,) = (version.document for version in managed.versions if version.version_id == managed.default_version_id)
    return {"name": managed.name, "policy": json.loads(text)}


def condition_keys(policies):
    """Without the part that names a tag."""
    conditions = [statement.get("Condition", {}) for each in policies for statement in each["policy"]["Statement"]]
    return {key.split("/")[0] for condition in conditions for tests in condition.values() for key in tests}


@functools.cache
def evaluator():
    command = json.loads(os.environ["IVOL_IAM_EVALUATOR"])
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def error(service, status, code, message):
    """EC2 wraps an error in its own way."""
    if service in (*SERVICES, "organizations", "pricing"):
        return Response(json.dumps({"Message": message}), status, {"x-amzn-ErrorType": f"{code}Exception"})
    xml = f"<Error><Code>{code}</Code><Message>{escape(message)}</Message></Error>"
    wrapper = "<Response><Errors>{}</Errors></Response>" if service == "ec2" else "<ErrorResponse>{}</ErrorResponse>"
    return Response(wrapper.format(xml), status, mimetype="text/xml")
