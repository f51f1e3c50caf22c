from contract import Case, Edit, role


def read_profile(cloud, it):
    return cloud.client("iam").get_instance_profile(InstanceProfileName=it.id)["InstanceProfile"]


def read_provider(cloud, it):
    return cloud.client("iam").get_open_id_connect_provider(OpenIDConnectProviderArn=it.arn)


CASES = [
    Case(
        "iam/InstanceProfile",
        read_profile,
        needs=[role("ec2", "first"), role("ec2", "second")],
        create=Edit({"name": "app", "role": "first"}, {"Roles[].RoleName": ["first"]}),
        updates=[
            Edit(
                {"role": None, "roleRef": {"from": {"name": "second"}}},
                {"Roles[].RoleName": ["second"]},
            )
        ],
        drift=lambda cloud, it: cloud.client("iam").remove_role_from_instance_profile(
            InstanceProfileName=it.id, RoleName="second"
        ),
        fixed=Edit({"path": "/teams/"}, {"Path": "/teams/"}),
    ),
    Case(
        "iam/OpenIDConnectProvider",
        read_provider,
        create=Edit(
            {"url": "https://issuer.example.com/id/1", "clientIDs": ["one", "two"]},
            {"Url": "issuer.example.com/id/1", "ClientIDList": ["one", "two"]},
        ),
        updates=[
            Edit(
                {"clientIDs": ["two", "three"], "thumbprints": ["ab" * 20]},
                {"ClientIDList": ["two", "three"], "ThumbprintList": ["ab" * 20]},
            )
        ],
        drift=lambda cloud, it: cloud.client("iam").add_client_id_to_open_id_connect_provider(
            OpenIDConnectProviderArn=it.arn, ClientID="intruder"
        ),
        fixed=Edit({"url": "https://other.example.com"}, {"Url": "other.example.com"}),
    ),
]
