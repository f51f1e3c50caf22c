from cloud.registry import handles, kind, uses
from cloud.wire import AwsError

STATE_CODES = {"pending": 0, "shutting-down": 32, "terminated": 48, "stopping": 64}
ONLY_WHILE_STOPPED = {"InstanceType", "UserData", "EbsOptimized", "Kernel", "Ramdisk"}


def instances_in(result):
    return [it for reservation in result["Reservations"] for it in reservation["Instances"]]


def alive(result):
    return [it for it in instances_in(result) if it["State"]["Name"] != "terminated"]


@kind(
    "ec2",
    "Instance",
    create="RunInstances",
    created_id="result.Instances[].InstanceId",
    absent="InvalidInstanceID.NotFound",
)
def instances(ec2):
    return [instance["InstanceId"] for instance in alive(ec2.describe_instances())]


@uses("ec2")
def used_by_instances(request):
    for instance in alive(request.moto("DescribeInstances")):
        yield instance.get("SubnetId")
        yield from (group["GroupId"] for group in instance["SecurityGroups"])


def require_state(request, identifier, *allowed):
    (instance,) = instances_in(request.ask("DescribeInstances", InstanceIds=[identifier]))
    state = instance["State"]["Name"]
    if state not in allowed:
        raise AwsError("IncorrectInstanceState", f"The instance '{identifier}' is {state}.")
    return state


@handles("ec2", "RunInstances")
def run_instances(request):
    result = request.forward()
    for instance in result["Instances"]:
        request.table("client tokens")[instance["InstanceId"]] = request.params.get(
            "ClientToken", ""
        )
        request.begin("Instance", instance["InstanceId"], "pending")
    return result


@handles("ec2", "DescribeInstances")
def filter_by_client_token(request):
    filters = request.params.get("Filters", [])
    wanted = next((it["Values"] for it in filters if it["Name"] == "client-token"), None)
    others = [it for it in filters if it["Name"] != "client-token"]
    result = request.forward(request.params | {"Filters": others} if wanted else None)
    for instance in instances_in(result):
        instance["ClientToken"] = request.table("client tokens").get(instance["InstanceId"], "")
    if wanted:
        reservations = result["Reservations"]
        result["Reservations"] = [
            it for it in reservations if it["Instances"][0]["ClientToken"] in wanted
        ]
    return result


@handles("ec2", "DescribeInstances")
def describe_instances(request):
    result = request.forward()
    for instance in instances_in(result):
        before = request.passing_state("Instance", instance["InstanceId"])
        if state := request.poll("Instance", instance["InstanceId"]):
            instance["State"] = {"Name": state, "Code": STATE_CODES[state]}
        elif before == "shutting-down":  # this very read ended it, after moto had answered
            instance["State"] = {"Name": "terminated", "Code": STATE_CODES["terminated"]}
        for interface in instance.get("NetworkInterfaces", [])[:1]:
            interface["Groups"] = instance["SecurityGroups"] or interface["Groups"]
    return result


@handles("ec2", "StopInstances")
def stop_instances(request):
    for identifier in request.params["InstanceIds"]:
        if require_state(request, identifier, "running", "stopping", "stopped") == "running":
            request.begin("Instance", identifier, "stopping")
    return request.forward()


@handles("ec2", "StartInstances")
def start_instances(request):
    for identifier in request.params["InstanceIds"]:
        if require_state(request, identifier, "stopped", "pending", "running") == "stopped":
            request.begin("Instance", identifier, "pending")
    return request.forward()


@handles("ec2", "TerminateInstances")
def terminate_instances(request):
    """A slow instance keeps hold of its subnet and groups until it is really gone."""
    changes = []
    found = request.ask("DescribeInstances", InstanceIds=request.params["InstanceIds"])
    for instance in instances_in(found):
        identifier, state = instance["InstanceId"], instance["State"]
        if state["Name"] not in ("shutting-down", "terminated"):
            begin_termination(request, identifier)
            state = {"Name": "shutting-down", "Code": STATE_CODES["shutting-down"]}
        changes.append(
            {"InstanceId": identifier, "PreviousState": instance["State"], "CurrentState": state}
        )
    return {"TerminatingInstances": changes}


def begin_termination(request, identifier):
    protection = request.moto(
        "DescribeInstanceAttribute", InstanceId=identifier, Attribute="disableApiTermination"
    )
    if protection["DisableApiTermination"].get("Value"):
        raise AwsError(
            "OperationNotPermitted", f"The instance '{identifier}' may not be terminated."
        )

    def finish():
        request.moto("TerminateInstances", InstanceIds=[identifier])

    request.begin("Instance", identifier, "shutting-down", finish, deleting=True)


@handles("ec2", "ModifyInstanceAttribute")
def modify_instance(request):
    identifier = request.params["InstanceId"]
    attributes = request.params.keys() - {"InstanceId", "Value"}
    if len(attributes) != 1:
        raise AwsError("InvalidParameterCombination", "Exactly one attribute can be modified")
    if attributes & ONLY_WHILE_STOPPED or request.params.get("Attribute") == "instanceType":
        require_state(request, identifier, "stopped")
    if "Groups" in request.params:
        request.moto("DescribeSecurityGroups", GroupIds=request.params["Groups"])
    return request.forward()
