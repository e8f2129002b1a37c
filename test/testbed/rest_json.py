"""Serves a REST-JSON service that moto lacks, with the routes and the checks of input that the SDK's model of it has."""

import collections
import functools
import json
import re

import botocore.session
from botocore import xform_name
from botocore.validate import ParamValidator
from moto.core import DEFAULT_ACCOUNT_ID
from werkzeug import Request, Response

SCOPE = re.compile(r"Credential=[^/]+/\d{8}/([^/]+)/([^/]+)/aws4_request")
SERVICES = {}


class Refusal(Exception):
    """Its arguments are the HTTP status, the error's code and a message."""


class Service:
    """One account's and region's part of a service. Each operation is a method, which takes the request's members."""

    def __init_subclass__(cls, name, invalid):
        cls.name, cls.invalid, cls.regions = name, invalid, collections.defaultdict(dict)
        SERVICES[name] = cls

    @classmethod
    def of(cls, account, region):
        regions = cls.regions[account]
        return regions.get(region) or regions.setdefault(region, cls(account, region))

    def __init__(self, account, region):
        self.account, self.region, self.resources = account, region, {}

    def find(self, id_or_arn):
        found = self.resources.get(id_or_arn.split("/")[-1])
        if found is None:
            raise Refusal(404, "ResourceNotFoundException", f"There is no {id_or_arn}.")
        return found


@functools.cache
def operations(service):
    model = botocore.session.get_session().get_service_model(service)
    return [model.operation_model(name) for name in model.operation_names]


def route(service, request):
    """The operation that a request asks for, and the members in its path."""
    for operation in operations(service):
        # Only an ARN has slashes of its own.
        pattern = re.sub(r"\{(\w+Arn)\}", r"(?P<\1>.+)", operation.http["requestUri"])
        found = re.fullmatch(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", pattern) + "/?", request.path)
        if found and request.method == operation.http["method"]:
            return operation, found.groupdict()
    return None, {}


def members(operation, request, labels):
    given = json.loads(request.get_data() or "{}")
    for name, shape in operation.input_shape.members.items():
        place, key = shape.serialization.get("location"), shape.serialization.get("name")
        if place == "uri":
            given[name] = labels[key]
        elif place == "querystring" and key in request.args:
            given[name] = request.args.getlist(key) if shape.type_name == "list" else request.args[key]
    return given


def faults(shape, value):
    """What the model forbids and the SDK leaves to the service: choices, and the patterns that are plain classes."""
    if shape.type_name == "structure":
        return [fault for name, inner in value.items() for fault in faults(shape.members[name], inner)]
    if shape.type_name == "list":
        return [fault for item in value for fault in faults(shape.member, item)]
    pattern, choices = shape.metadata.get("pattern", ""), shape.metadata.get("enum")
    mismatch = re.fullmatch(r"\[[^\\]*\]\+", pattern) and not re.fullmatch(pattern, value)
    return [f"{value} is no {shape.name}."] if mismatch or (choices and value not in choices) else []


def answer(service, request):
    # What a test does in AWS's place is at /testbed/METHOD.
    if request.path.startswith("/testbed/"):
        return 200, getattr(service, request.path.removeprefix("/testbed/"))(**request.json)
    operation, labels = route(service.name, request)
    method = operation and getattr(service, xform_name(operation.name), None)
    if not method:
        raise Refusal(404, "UnknownOperationException", f"The test bed has no {request.method} {request.path}.")
    given = members(operation, request, labels)
    report = ParamValidator().validate(given, operation.input_shape)
    problems = [report.generate_report()] if report.has_errors() else faults(operation.input_shape, given)
    if problems:
        raise Refusal(400, service.invalid, " ".join(problems))
    return operation.http.get("responseCode", 200), method(**given)


def serve(moto, environ, start_response):
    """A WSGI application: these services, and moto for all others."""
    scope = SCOPE.search(environ.get("HTTP_AUTHORIZATION", ""))
    if not scope or scope[2] not in SERVICES:
        return moto(environ, start_response)
    service = SERVICES[scope[2]].of(environ.get("HTTP_X_MOTO_ACCOUNT_ID", DEFAULT_ACCOUNT_ID), scope[1])
    try:
        (status, body), headers = answer(service, Request(environ)), {}
    except Refusal as refusal:
        status, code, message = refusal.args
        body, headers = {"Message": message}, {"x-amzn-ErrorType": code}
    return Response(json.dumps(body or {}), status, headers, mimetype="application/json")(environ, start_response)
