from cloud.policies import reformatted
from cloud.registry import handles, kind
from cloud.wire import AwsError

TAG_LIMIT = 50


@kind("iam", "Role", create="CreateRole", created_id="params.RoleName", absent="NoSuchEntity")
def roles(iam):
    return [it["RoleName"] for it in iam.list_roles()["Roles"]]


@kind("iam", "Policy", create="CreatePolicy", created_id="result.Policy.Arn", absent="NoSuchEntity")
def policies(iam):
    return [it["PolicyName"] for it in iam.list_policies(Scope="Local")["Policies"]]


def role_exists(request, arn):
    try:
        return request.moto("iam:GetRole", RoleName=arn.rpartition("/")[2])["Role"]["Arn"] == arn
    except AwsError:
        return False


@handles("iam", "CreateRole")
def create_role(request):
    name = request.params["RoleName"]
    names = request.table("role names in lower case")
    if name.lower() in names:
        raise AwsError("EntityAlreadyExists", f"Role with name {name} already exists.", 409)
    policy = reformatted(request.params["AssumeRolePolicyDocument"], "MalformedPolicyDocument")
    result = request.forward(request.params | {"AssumeRolePolicyDocument": policy})
    names[name.lower()] = name
    return result


@handles("iam", "DeleteRole")
def delete_role(request):
    result = request.forward()
    del request.table("role names in lower case")[request.params["RoleName"].lower()]
    return result


def tag_keys_of_role(request):
    """{key in lower case: key}: a role's keys are one whatever their case."""
    tags = request.moto("ListRoleTags", RoleName=request.params["RoleName"])["Tags"]
    return {it["Key"].lower(): it["Key"] for it in tags}


@handles("iam", "TagRole")
def tag_role(request):
    held, given = tag_keys_of_role(request), request.params["Tags"]
    if len(held.keys() | {it["Key"].lower() for it in given}) > TAG_LIMIT:
        raise AwsError("LimitExceeded", "The number of tags has reached the maximum limit.", 409)
    tags = [it | {"Key": held.get(it["Key"].lower(), it["Key"])} for it in given]
    return request.forward(request.params | {"Tags": tags})


@handles("iam", "UntagRole")
def untag_role(request):
    held = tag_keys_of_role(request)
    keys = [held.get(it.lower(), it) for it in request.params["TagKeys"]]
    return request.forward(request.params | {"TagKeys": keys})


@handles("iam", "UpdateAssumeRolePolicy")
def update_trust_policy(request):
    policy = reformatted(request.params["PolicyDocument"], "MalformedPolicyDocument")
    return request.forward(request.params | {"PolicyDocument": policy})


@handles("iam", "AttachRolePolicy")
def attach_once(request):
    """A repeat changes nothing on AWS, but moto would count a second attachment."""
    attached = request.moto("ListAttachedRolePolicies", RoleName=request.params["RoleName"])
    arns = [policy["PolicyArn"] for policy in attached["AttachedPolicies"]]
    return {} if request.params["PolicyArn"] in arns else request.forward()


@handles("iam", "DeletePolicy")
def delete_policy(request):
    arn = request.params["PolicyArn"]
    if request.moto("GetPolicy", PolicyArn=arn)["Policy"]["AttachmentCount"]:
        raise AwsError("DeleteConflict", "Cannot delete a policy attached to entities.", 409)
    if len(request.moto("ListPolicyVersions", PolicyArn=arn)["Versions"]) > 1:
        raise AwsError("DeleteConflict", "This policy has more than one version.", 409)
    return request.forward()
