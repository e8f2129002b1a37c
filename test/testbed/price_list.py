"""The Price List's GetProducts, which moto lacks, over the offers of price-list.ts. The SDK's model checks its input."""

import json
import os
from pathlib import Path

from botocore.validate import ParamValidator
from rest_json import SCOPE, operations
from werkzeug import Request, Response


def get_products(given):
    (operation,) = (each for each in operations("pricing") if each.name == "GetProducts")
    report = ParamValidator().validate(given, operation.input_shape)
    if report.has_errors():
        return 400, {"__type": "InvalidParameterException", "Message": report.generate_report()}

    def matches(offer):
        fields = {**offer["product"], **offer["product"]["attributes"]}
        return all(fields.get(each["Field"]) == each["Value"] for each in given.get("Filters", []))

    offers = json.loads(Path(os.environ["IVOL_PRICE_LIST"]).read_text())
    return 200, {"FormatVersion": "aws_v1", "PriceList": [json.dumps(offer) for offer in offers if matches(offer)]}


def with_price_list(application):
    """A WSGI application: the Price List, and the given one for all other services."""

    def serve(environ, start_response):
        scope = SCOPE.search(environ.get("HTTP_AUTHORIZATION", ""))
        if not scope or scope[2] != "pricing":
            return application(environ, start_response)
        status, body = get_products(json.loads(Request(environ).get_data()))
        return Response(json.dumps(body), status, mimetype="application/x-amz-json-1.1")(environ, start_response)

    return serve
