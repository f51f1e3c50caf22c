"""The settings of an instance that moto forgets, or has no call to change."""

from cloud.registry import handles
from cloud.services.ec2_instances import instances_in


def settings_of(request, identifier):
    return request.table("instance settings").setdefault(identifier, {})


def monitoring(is_enabled):
    return {"Monitoring": {"State": "enabled" if is_enabled else "disabled"}}


@handles("ec2", "RunInstances")
def keep_launch_settings(request):
    result = request.forward()
    given = request.params
    for instance in result["Instances"]:
        settings_of(request, instance["InstanceId"]).update(
            monitoring(given.get("Monitoring", {}).get("Enabled")),
            MaintenanceOptions=given.get("MaintenanceOptions", {"AutoRecovery": "default"}),
            **given.get("CreditSpecification", {"CpuCredits": "standard"}),
        )
    return result


@handles("ec2", "DescribeInstances")
def show_settings(request):
    result = request.forward()
    for instance in instances_in(result):
        instance |= request.conform("Instance", settings_of(request, instance["InstanceId"]))
    return result


@handles("ec2", "MonitorInstances", "UnmonitorInstances")
def switch_monitoring(request):
    for identifier in request.params["InstanceIds"]:
        settings_of(request, identifier).update(monitoring(request.operation == "MonitorInstances"))
    return {}


@handles("ec2", "ModifyInstanceMaintenanceOptions")
def modify_maintenance_options(request):
    options = {"AutoRecovery": request.params["AutoRecovery"]}
    settings_of(request, request.params["InstanceId"])["MaintenanceOptions"] = options
    return options


@handles("ec2", "ModifyInstanceCreditSpecification")
def modify_credits(request):
    for wanted in request.params["InstanceCreditSpecifications"]:
        settings_of(request, wanted["InstanceId"])["CpuCredits"] = wanted["CpuCredits"]
    return {}


@handles("ec2", "DescribeInstanceCreditSpecifications")
def describe_credits(request):
    return {
        "InstanceCreditSpecifications": [
            {"InstanceId": it, "CpuCredits": settings_of(request, it)["CpuCredits"]}
            for it in request.params["InstanceIds"]
        ]
    }


@handles("ec2", "ReplaceIamInstanceProfileAssociation")
def replace_profile(request):
    result = request.forward()
    association = result["IamInstanceProfileAssociation"]
    profile = association["IamInstanceProfile"]
    settings_of(request, association["InstanceId"])["IamInstanceProfile"] = profile
    return result


@handles("ec2", "DisassociateIamInstanceProfile")
def remove_profile(request):
    result = request.forward()
    instance = result["IamInstanceProfileAssociation"]["InstanceId"]
    settings_of(request, instance).pop("IamInstanceProfile", None)
    return result
