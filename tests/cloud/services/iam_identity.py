"""Instance profiles and OpenID Connect providers."""

from moto.iam.models import iam_backends

from cloud.registry import handles, kind
from cloud.wire import AwsError


@kind(
    "iam",
    "InstanceProfile",
    create="CreateInstanceProfile",
    created_id="params.InstanceProfileName",
    absent="NoSuchEntity",
)
def instance_profiles(iam):
    return [it["InstanceProfileName"] for it in iam.list_instance_profiles()["InstanceProfiles"]]


@kind(
    "iam",
    "OpenIDConnectProvider",
    create="CreateOpenIDConnectProvider",
    created_id="result.OpenIDConnectProviderArn",
    absent="NoSuchEntity",
)
def providers(iam):
    return [it["Arn"] for it in iam.list_open_id_connect_providers()["OpenIDConnectProviderList"]]


@handles("iam", "AddRoleToInstanceProfile")
def hold_one_role(request):
    name = request.params["InstanceProfileName"]
    if request.moto("GetInstanceProfile", InstanceProfileName=name)["InstanceProfile"]["Roles"]:
        raise AwsError("LimitExceeded", "Cannot exceed quota for RolesPerInstanceProfile: 1", 409)
    return request.forward()


@handles("iam", "RemoveRoleFromInstanceProfile")
def remove_only_its_role(request):
    name, role = request.params["InstanceProfileName"], request.params["RoleName"]
    roles = request.moto("GetInstanceProfile", InstanceProfileName=name)["InstanceProfile"]["Roles"]
    if role not in [it["RoleName"] for it in roles]:
        raise AwsError("NoSuchEntity", f"The role {role} is not in the profile {name}.", 404)
    return request.forward()


@handles("iam", "CreateOpenIDConnectProvider")
def create_provider(request):
    if not request.params["Url"].startswith("https://"):
        raise AwsError("InvalidInput", "The URL must begin with https://")
    fetched = ["9e99a48a9960b14926bb7f3b02e22da2b0ab7280"]
    thumbprints = [it.lower() for it in request.params.get("ThumbprintList") or fetched]
    return request.forward(request.params | {"ThumbprintList": thumbprints})


@handles("iam", "AddClientIDToOpenIDConnectProvider", "RemoveClientIDFromOpenIDConnectProvider")
def change_clients(request):
    arn, client = request.params["OpenIDConnectProviderArn"], request.params["ClientID"]
    provider = request.moto("GetOpenIDConnectProvider", OpenIDConnectProviderArn=arn)
    clients = [it for it in provider.get("ClientIDList", []) if it != client]
    if request.operation.startswith("Add"):
        clients.append(client)
    iam_backends[request.account]["global"].open_id_providers[arn].client_id_list = clients
    return {}
