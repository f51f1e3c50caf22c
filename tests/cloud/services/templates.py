"""What a template asks of other services, about objects that Cloud Control has made."""

import hashlib
import json

from moto.cloudformation.models import cloudformation_backends

from cloud.registry import handles


def models(request, type_name):
    return request.table(type_name, "cloudcontrol").values()


def generated_password(arn):
    return "pw" + hashlib.sha256(arn.encode()).hexdigest()[:24]


@handles("secretsmanager", "GetSecretValue")
def get_secret(request):
    for model in models(request, "AWS::SecretsManager::Secret"):
        if request.params["SecretId"] in (model["Id"], model.get("Name")):
            recipe, text = model.get("GenerateSecretString", {}), generated_password(model["Id"])
            if key := recipe.get("GenerateStringKey"):
                text = json.dumps(json.loads(recipe["SecretStringTemplate"]) | {key: text})
            # A later update drops what is write-only from the model, but not from the secret.
            values = request.table("values")
            return {"SecretString": values.setdefault(model["Id"], model.get("SecretString", text))}
    return request.forward()


@handles("ssm", "GetParameter")
def get_parameter(request):
    values = {it["Name"]: it["Value"] for it in models(request, "AWS::SSM::Parameter")}
    value = (values | request.cloud.cloud_control.parameters).get(request.params["Name"])
    return {"Parameter": {"Type": "String", "Value": value}} if value else request.forward()


@handles("cloudformation", "ListExports")
def list_exports(request):
    result = request.forward()
    extra = [
        {"Name": name, "Value": it} for name, it in request.cloud.cloud_control.exports.items()
    ]
    return result | {"Exports": result.get("Exports", []) + extra}


@handles("lambda", "Invoke")
def invoke(request):
    event = json.loads(request.params["Payload"])
    request.cloud.start_thread(request.cloud.cloud_control.on_invoke, event)
    return {"StatusCode": 202}


def default_rules(request, group):
    """Those of a VPC's default group, or None for any other group."""
    if all(it["DefaultSecurityGroup"] != group for it in models(request, "AWS::EC2::VPC")):
        return None
    common = {"GroupId": group, "IpProtocol": "-1"}
    rules = {
        "in": common | {"IsEgress": False, "ReferencedGroupInfo": {"GroupId": group}},
        "out": common | {"IsEgress": True, "CidrIpv4": "0.0.0.0/0"},
    }
    return request.table("default rules").setdefault(group, rules)


@handles("ec2", "DescribeSecurityGroupRules")
def describe_default_rules(request):
    (group, *_) = [it["Values"][0] for it in request.params.get("Filters", ())] or [None]
    rules = default_rules(request, group)
    if rules is None:
        return request.forward()
    return {"SecurityGroupRules": [it | {"SecurityGroupRuleId": key} for key, it in rules.items()]}


@handles("ec2", "RevokeSecurityGroupIngress", "RevokeSecurityGroupEgress")
def revoke_default_rule(request):
    rules = default_rules(request, request.params.get("GroupId"))
    if rules is None:
        return request.forward()
    del rules[request.params["SecurityGroupRuleIds"][0]]
    return {"Return": True}


def without_policies(template):
    resources = {
        name: {
            key: it
            for key, it in resource.items()
            if key not in ("DeletionPolicy", "UpdateReplacePolicy")
        }
        for name, resource in template["Resources"].items()
    }
    return template | {"Resources": resources}


@handles("cloudformation", "UpdateStack")
def update_policies(request):
    """A change of policies alone touches no resource. moto would make each anew."""
    stack = cloudformation_backends[request.account][request.region].get_stack(
        request.params["StackName"]
    )
    template = json.loads(request.params["TemplateBody"])
    if without_policies(template) != without_policies(stack.template_dict):
        return request.forward()
    stack.template, stack.template_dict = request.params["TemplateBody"], template
    stack.resource_map._resource_json_map = template["Resources"]
    stack.status = "UPDATE_COMPLETE"
    return {"StackId": stack.stack_id}
