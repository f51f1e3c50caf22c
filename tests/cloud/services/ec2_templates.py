"""Launch templates."""

from cloud.registry import handles, kind
from cloud.services.ec2 import where
from cloud.wire import AwsError

ABSENT = "InvalidLaunchTemplateId.NotFound"


@kind(
    "ec2",
    "LaunchTemplate",
    create="CreateLaunchTemplate",
    created_id="result.LaunchTemplate.LaunchTemplateId",
    absent=ABSENT,
)
def launch_templates(ec2):
    return [it["LaunchTemplateId"] for it in ec2.describe_launch_templates()["LaunchTemplates"]]


def keep_data(request, template, number):
    """moto mixes the template's own tags into its data, and mangles user data."""
    data = request.conform("ResponseLaunchTemplateData", request.params["LaunchTemplateData"])
    request.table("template data")[template, number] = data


@handles("ec2", "CreateLaunchTemplate")
def create_template(request):
    result = request.forward()
    keep_data(request, result["LaunchTemplate"]["LaunchTemplateId"], 1)
    return result


@handles("ec2", "CreateLaunchTemplateVersion")
def create_version(request):
    result = request.forward()
    version = result["LaunchTemplateVersion"]
    keep_data(request, version["LaunchTemplateId"], version["VersionNumber"])
    return result


@handles("ec2", "DescribeLaunchTemplateVersions")
def describe_versions(request):
    result = request.forward()
    for version in result["LaunchTemplateVersions"]:
        key = version["LaunchTemplateId"], version["VersionNumber"]
        version["LaunchTemplateData"] = request.table("template data")[key]
    return result


@handles("ec2", "DescribeLaunchTemplates")
def describe_templates(request):
    result = request.forward()
    for template in result["LaunchTemplates"]:
        own = where("resource-id", template["LaunchTemplateId"])
        tags = request.moto("DescribeTags", Filters=own)["Tags"]
        template["Tags"] = [request.conform("Tag", tag) for tag in tags]
    found = {it["LaunchTemplateId"] for it in result["LaunchTemplates"]}
    if missing := set(request.params.get("LaunchTemplateIds", [])) - found:
        raise AwsError(ABSENT, f"The launch template {missing.pop()} does not exist.")
    return result


@handles("ec2", "ModifyLaunchTemplate")
def set_default_version(request):
    identifiers = [request.params["LaunchTemplateId"]]
    listed = request.ask("DescribeLaunchTemplates", LaunchTemplateIds=identifiers)
    if int(request.params["DefaultVersion"]) > listed["LaunchTemplates"][0]["LatestVersionNumber"]:
        raise AwsError("InvalidLaunchTemplateId.VersionNotFound", "There is no such version")
    return request.forward()
