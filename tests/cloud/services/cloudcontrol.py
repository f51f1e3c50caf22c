"""Cloud Control, which moto lacks. The rules are from its API reference and user guide."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from uuid import uuid4

import jsonpatch
import jsonpointer

from cloud.cloudcontrol.backed import BACKED
from cloud.cloudcontrol.handler import Handler, HandlerError
from cloud.cloudcontrol.schemas import values_at
from cloud.registry import handles, kind
from cloud.wire import AwsError

TOKEN_SECONDS = 36 * 3600
REQUEST_SECONDS = 7 * 24 * 3600
PAGE_SIZE = 100


@kind("rds", "DBCluster")
def database_clusters(rds):
    return [it["DBClusterIdentifier"] for it in rds.describe_db_clusters()["DBClusters"]]


@kind("redshift", "RedshiftCluster")
def warehouses(redshift):
    return [it["ClusterIdentifier"] for it in redshift.describe_clusters()["Clusters"]]


def schema_of(request):
    schema = request.cloud.cloud_control.schema(request.params["TypeName"])
    if not schema:
        raise AwsError(
            "TypeNotFoundException", f"The type {request.params['TypeName']} was not found"
        )
    return schema


def handler_for(request, verb):
    end_what_is_due(request)
    schema = schema_of(request)
    if not schema.is_provisionable or verb not in schema.handlers:
        raise AwsError("UnsupportedActionException", f"{schema.name} does not support {verb}")
    return BACKED.get(schema.name, Handler)(request, schema)


def identifier_in(request, handler):
    text = request.params["Identifier"]
    if text.startswith("{"):
        text = handler.identifier_of(json.loads(text))
    if not text or text.count("|") < len(handler.schema.identifier) - 1:
        raise AwsError("ValidationException", "The identifier is not valid for this type")
    return text


def validate(schema, model):
    if problem := next(schema.problems(model), None):
        raise AwsError("ValidationException", f"Model validation failed ({problem})")


def now(request):
    return datetime.fromtimestamp(request.cloud.now(), UTC)


def begin(request, operation, identifier, act, *, model=None):
    """Gives the first event, and calls `act` when the request's time has come."""
    settings, type_name = request.cloud.cloud_control, request.params["TypeName"]
    for other in request.table("requests").values():
        is_same = (other["TypeName"], other.get("Identifier")) == (type_name, identifier)
        if is_same and other["OperationStatus"] == "IN_PROGRESS" and operation != "CREATE":
            raise AwsError("ConcurrentOperationException", "Another request is in progress")
    token, failure = str(uuid4()), settings.take_failure(type_name, operation)
    event = {"TypeName": type_name, "RequestToken": token, "Operation": operation}
    event |= {"OperationStatus": "IN_PROGRESS", "EventTime": now(request)}
    event |= {"Identifier": identifier} if operation != "CREATE" else {}
    request.table("requests")[token] = event
    first, has_acted = dict(event), False

    def finish():
        event.update(OperationStatus="SUCCESS", EventTime=now(request), Identifier=identifier)
        try:
            if not has_acted and (not failure or failure.after_acting):
                act()
            if failure:
                raise HandlerError(failure.code, failure.message)
        except HandlerError as error:
            event.update(OperationStatus="FAILED", ErrorCode=error.code, StatusMessage=str(error))

    if operation == "CREATE" and settings.shows_early and not failure:
        with suppress(HandlerError):
            act()
            has_acted = True
    if operation == "CREATE" and settings.seconds:
        request.table("due")[token] = (request.cloud.now() + settings.seconds(model), finish)
    else:
        request.begin(type_name, token, "IN_PROGRESS", finish, deleting=operation == "DELETE")
    return {"ProgressEvent": first}


def end_what_is_due(request):
    due = request.table("due")
    for token in [it for it, (moment, _) in due.items() if moment <= request.cloud.now()]:
        due.pop(token)[1]()


def poll(request, event):
    request.poll(event["TypeName"], event["RequestToken"])
    return dict(event)


def kept_requests(request):
    end_what_is_due(request)
    return {
        token: event
        for token, event in request.table("requests").items()
        if (now(request) - event["EventTime"]).total_seconds() < REQUEST_SECONDS
    }


def page_of(request, name, items):
    start = int(request.params.get("NextToken", "0"))
    more = {"NextToken": str(start + PAGE_SIZE)} if len(items) > start + PAGE_SIZE else {}
    return {name: items[start : start + PAGE_SIZE], **more}


@handles("cloudcontrol", "CreateResource")
def create(request):
    handler, desired = handler_for(request, "create"), json.loads(request.params["DesiredState"])
    validate(handler.schema, desired)
    if given := [it for it in handler.schema.read_only if values_at(desired, it)]:
        raise AwsError("ValidationException", f"{given} are read-only")
    model = handler.complete(desired)
    return begin(
        request, "CREATE", handler.identifier_of(model), lambda: handler.create(model), model=model
    )


def check_patch(schema, patch, before, after):
    touched = [tuple(jsonpointer.JsonPointer(it["path"]).parts) for it in patch]
    for path in schema.create_only:
        is_touched = any(it[: len(path)] == path for it in touched)
        is_shown = not any(path[: len(it)] == it for it in schema.write_only)
        if is_touched or (is_shown and values_at(before, path) != values_at(after, path)):
            raise AwsError(
                "NotUpdatableException", f"createOnlyProperties {path} cannot be updated"
            )
    if any(it[: len(path)] == path for path in schema.read_only for it in touched):
        raise AwsError("ValidationException", "readOnlyProperties cannot be updated")
    validate(schema, after)


def read_or_refuse(request, handler, identifier):
    model = handler.read(identifier)
    if model is None:
        raise AwsError("ResourceNotFoundException", f"{identifier} was not found")
    return request.cloud.cloud_control.rewrites.get(handler.schema.name, dict)(model)


@handles("cloudcontrol", "UpdateResource")
def update(request):
    handler, patch = handler_for(request, "update"), json.loads(request.params["PatchDocument"])
    identifier = identifier_in(request, handler)
    before = read_or_refuse(request, handler, identifier)
    try:
        after = jsonpatch.apply_patch(before, patch)
    except (jsonpatch.JsonPatchException, jsonpointer.JsonPointerException) as error:
        raise AwsError("ValidationException", str(error)) from error
    check_patch(handler.schema, patch, before, after)
    return begin(request, "UPDATE", identifier, lambda: handler.update(identifier, after))


@handles("cloudcontrol", "DeleteResource")
def delete(request):
    handler = handler_for(request, "delete")
    identifier = identifier_in(request, handler)

    def act():
        if handler.read(identifier) is None:
            raise HandlerError("NotFound", f"{identifier} was not found")
        handler.delete(identifier)

    return begin(request, "DELETE", identifier, act)


@handles("cloudcontrol", "CreateResource", "UpdateResource", "DeleteResource")
def honour_token(request):
    tokens, token = request.table("tokens"), request.params.get("ClientToken")
    if token not in tokens or request.cloud.now() - tokens[token][0] > TOKEN_SECONDS:
        result = request.forward()
        if token:
            tokens[token] = (request.cloud.now(), request.params, result["ProgressEvent"])
        return result
    _, params, event = tokens[token]
    if params != request.params or request.cloud.cloud_control.refuses_replays:
        message = f"ClientToken is already associated with RequestToken {event['RequestToken']}"
        raise AwsError("ClientTokenConflictException", message)
    return {"ProgressEvent": event}


@handles("cloudcontrol", "GetResource")
def get(request):
    handler = handler_for(request, "read")
    identifier = identifier_in(request, handler)
    properties = json.dumps(read_or_refuse(request, handler, identifier))
    return {"ResourceDescription": {"Identifier": identifier, "Properties": properties}}


@handles("cloudcontrol", "ListResources")
def list_resources(request):
    handler = handler_for(request, "list")
    parents = json.loads(request.params.get("ResourceModel", "{}"))
    if missing := set(handler.schema.list_schema.get("required", ())) - parents.keys():
        raise AwsError("InvalidRequestException", f"Missing or invalid ResourceModel: {missing}")
    found = [{"Identifier": it, "Properties": "{}"} for it in handler.list(parents)]
    return page_of(request, "ResourceDescriptions", found)


@handles("cloudcontrol", "GetResourceRequestStatus")
def get_request(request):
    event = kept_requests(request).get(request.params["RequestToken"])
    if not event:
        raise AwsError("RequestTokenNotFoundException", "The request was not found")
    return {"ProgressEvent": poll(request, event)}


@handles("cloudcontrol", "ListResourceRequests")
def list_requests(request):
    wanted = request.params.get("ResourceRequestStatusFilter", {})
    found = [
        event
        for event in (poll(request, it) for it in kept_requests(request).values())
        if event["Operation"] in wanted.get("Operations", [event["Operation"]])
        and event["OperationStatus"] in wanted.get("OperationStatuses", [event["OperationStatus"]])
    ]
    return page_of(request, "ResourceRequestStatusSummaries", found)


@handles("cloudformation", "DescribeType")
def describe_type(request):
    return {"Schema": json.dumps(schema_of(request).source)}
