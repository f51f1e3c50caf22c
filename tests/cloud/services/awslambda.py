"""Functions. moto keeps the code; most of the configuration, which it forgets, is kept here."""

from cloud.registry import handles, kind, uses
from cloud.services.iam import role_exists
from cloud.wire import AwsError

ABSENT = "ResourceNotFoundException"


@kind(
    "lambda", "Function", create="CreateFunction", created_id="params.FunctionName", absent=ABSENT
)
def functions(client):
    return [it["FunctionName"] for it in client.list_functions()["Functions"]]


@uses("lambda")
def used_by_functions(request):
    for configuration in request.table("configurations").values():
        network = configuration.get("VpcConfig") or {}
        yield from network.get("SubnetIds", []) + network.get("SecurityGroupIds", [])


def invalid(message):
    return AwsError("InvalidParameterValueException", message)


def check_configuration(request):
    params = request.params
    if "Role" in params and not role_exists(request, params["Role"]):
        raise invalid("The role defined for the function cannot be assumed by Lambda.")
    network = params.get("VpcConfig", {})
    if bool(network.get("SubnetIds")) != bool(network.get("SecurityGroupIds")):
        raise invalid("SubnetIds and SecurityIds must coexist or be both empty list.")


def configuration_of(request):
    name = request.params["FunctionName"]
    if name not in request.table("configurations"):
        raise AwsError(ABSENT, f"Function not found: {name}", 404)
    return request.table("configurations")[name]


def keep_configuration(request):
    params, configuration = request.params, configuration_of(request)
    # cloudformation-coverage-roadmap issue 2061: the flag stays unless it is named.
    was_dual = (configuration.get("VpcConfig") or {}).get("Ipv6AllowedForDualStack", False)
    if "VpcConfig" in params:
        params = params | {"VpcConfig": {"Ipv6AllowedForDualStack": was_dual} | params["VpcConfig"]}
        if params["VpcConfig"]["Ipv6AllowedForDualStack"] and not params["VpcConfig"].get(
            "SubnetIds"
        ):
            raise invalid("Ipv6AllowedForDualStack cannot be true without subnets")
    configuration |= request.conform("FunctionConfiguration", params)
    if "Layers" in params:
        configuration["Layers"] = [{"Arn": arn, "CodeSize": 1} for arn in params["Layers"]]
    if "ImageConfig" in params:
        configuration["ImageConfigResponse"] = {"ImageConfig": params["ImageConfig"]}
    for name in ("Environment", "DeadLetterConfig"):
        if name in params and not any(params[name].values()):
            configuration[name] = None


@handles("lambda", "CreateFunction")
def create_function(request):
    name = request.params["FunctionName"]
    if name in request.table("configurations"):
        raise AwsError("ResourceConflictException", f"Function already exist: {name}", 409)
    check_configuration(request)
    result = request.forward({key: it for key, it in request.params.items() if key != "Layers"})
    request.table("configurations")[name] = {
        "LoggingConfig": {"LogFormat": "Text", "LogGroup": f"/aws/lambda/{name}"},
        "CodeSigningConfigArn": request.params.get("CodeSigningConfigArn"),
    }
    keep_configuration(request)
    request.begin("Function", name, "creating")
    return result | {"State": "Pending"}


@handles("lambda", "GetFunction")
def get_function(request):
    result, kept = request.forward(), configuration_of(request)
    state = request.poll("Function", request.params["FunctionName"])
    shown = result["Configuration"] | kept
    shown["State"] = "Pending" if state == "creating" else "Active"
    shown["LastUpdateStatus"] = "InProgress" if state == "updating" else "Successful"
    if concurrency := request.moto("GetFunctionConcurrency", FunctionName=shown["FunctionName"]):
        result["Concurrency"] = concurrency
    return result | {"Configuration": {name: it for name, it in shown.items() if it is not None}}


@handles("lambda", "GetFunctionConfiguration")
def get_configuration(request):
    return request.ask("GetFunction", **request.params)["Configuration"]


@handles("lambda", "UpdateFunctionCode", "UpdateFunctionConfiguration")
def update_function(request):
    name = request.params["FunctionName"]
    if request.passing_state("Function", name):
        raise AwsError(
            "ResourceConflictException",
            f"The operation cannot be performed at this time. An update is in progress for {name}",
            409,
        )
    check_configuration(request)
    keep_configuration(request)
    result = request.forward() if request.operation == "UpdateFunctionCode" else {}
    request.begin("Function", name, "updating")
    return result


@handles("lambda", "DeleteFunction")
def delete_function(request):
    result = request.forward()
    del request.table("configurations")[request.params["FunctionName"]]
    return result


@handles("lambda", "PutFunctionCodeSigningConfig", "DeleteFunctionCodeSigningConfig")
def set_code_signing(request):
    configuration_of(request)["CodeSigningConfigArn"] = request.params.get("CodeSigningConfigArn")
    return request.params


@handles("lambda", "GetFunctionCodeSigningConfig")
def get_code_signing(request):
    arn = configuration_of(request)["CodeSigningConfigArn"]
    return request.params | ({"CodeSigningConfigArn": arn} if arn else {})
