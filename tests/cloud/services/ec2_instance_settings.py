"""The settings of an instance that moto forgets, or has no call to change."""

import re

from cloud.registry import handles
from cloud.services.ec2_instances import instances_in
from cloud.wire import AwsError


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
    # aws-cli issue 5251.
    listed = request.moto(
        "DescribeIamInstanceProfileAssociations", AssociationIds=[request.params["AssociationId"]]
    )
    if (
        described(request, listed["IamInstanceProfileAssociations"][0]["InstanceId"])["State"][
            "Name"
        ]
        != "running"
    ):
        raise AwsError("IncorrectState", "The association is not the active association")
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


def check_keys_fit_metadata(tags):
    """The user guide's tag restrictions, for an instance that has its tags in its metadata."""
    for tag in tags:
        if not re.fullmatch(r"[0-9a-zA-Z\-_+=,.@:]+", tag["Key"]):
            raise AwsError("InvalidParameterValue", f"'{tag['Key']}' is not a valid tag key.")


def described(request, identifier):
    return instances_in(request.ask("DescribeInstances", InstanceIds=[identifier]))[0]


def template_options(request):
    if "LaunchTemplate" not in request.params:
        return {}
    named = dict(request.params["LaunchTemplate"])
    versions = [named.pop("Version", "$Default")]
    found = request.ask("DescribeLaunchTemplateVersions", Versions=versions, **named)
    return found["LaunchTemplateVersions"][0]["LaunchTemplateData"].get("MetadataOptions", {})


@handles("ec2", "RunInstances")
def check_tags_at_launch(request):
    options = template_options(request) | request.params.get("MetadataOptions", {})
    if options.get("InstanceMetadataTags") != "enabled":
        return request.forward()
    for specification in request.params.get("TagSpecifications", []):
        check_keys_fit_metadata(specification["Tags"])
    return request.forward(request.params | {"MetadataOptions": options})


@handles("ec2", "CreateTags")
def check_new_tags(request):
    for identifier in (it for it in request.params["Resources"] if it.startswith("i-")):
        options = described(request, identifier).get("MetadataOptions", {})
        if options.get("InstanceMetadataTags") == "enabled":
            check_keys_fit_metadata(request.params["Tags"])
    return request.forward()


@handles("ec2", "ModifyInstanceMetadataOptions")
def check_present_tags(request):
    if request.params.get("InstanceMetadataTags") == "enabled":
        check_keys_fit_metadata(described(request, request.params["InstanceId"]).get("Tags", []))
    return request.forward()


@handles("ec2", "ModifyInstanceAttribute")
def refuse_groups_for_several_interfaces(request):
    if (
        "Groups" in request.params
        and len(described(request, request.params["InstanceId"])["NetworkInterfaces"]) > 1
    ):
        raise AwsError("InvalidInstanceID", "There are multiple interfaces attached to instance")
    return request.forward()


@handles("ec2", "DescribeInstances")
def show_groups_of_first_interface(request):
    result = request.forward()
    for instance in instances_in(result):
        if len(instance.get("NetworkInterfaces", [])) > 1:
            first = min(
                instance["NetworkInterfaces"], key=lambda it: it["Attachment"]["DeviceIndex"]
            )
            groups = request.table("interface groups").get(first["NetworkInterfaceId"])
            instance["SecurityGroups"] = groups or instance["SecurityGroups"]
    return result


@handles("ec2", "ModifyNetworkInterfaceAttribute")
def replace_groups(request):
    found = request.moto("DescribeSecurityGroups", GroupIds=request.params["Groups"])[
        "SecurityGroups"
    ]
    request.table("interface groups")[request.params["NetworkInterfaceId"]] = [
        request.conform("GroupIdentifier", it) for it in found
    ]
    return {}
