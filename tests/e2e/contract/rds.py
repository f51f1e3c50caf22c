from contract import SUBNET_IDS, Case, Edit, group, network, subnet
from support.manifests import node

PASSWORD = {
    "apiVersion": "v1",
    "kind": "Secret",
    "metadata": {"name": "db", "annotations": {"config.kubernetes.io/local-config": "true"}},
    "stringData": {"password": "correct-horse"},
}
THREE_SUBNETS = [*SUBNET_IDS, "${subnetC.status.subnetID}"]


def read_database(cloud, it):
    return cloud.client("rds").describe_db_instances(DBInstanceIdentifier=it.id)["DBInstances"][0]


def read_subnet_group(cloud, it):
    rds = cloud.client("rds")
    (found,) = rds.describe_db_subnet_groups(DBSubnetGroupName=it.id)["DBSubnetGroups"]
    return found | rds.list_tags_for_resource(ResourceName=it.arn)


def drop_a_subnet(cloud, it):
    _, *kept = (each["subnetIdentifier"] for each in it.status["subnets"])
    cloud.client("rds").modify_db_subnet_group(DBSubnetGroupName=it.id, SubnetIds=kept)


CASES = [
    Case(
        "rds/DBInstance",
        read_database,
        needs=[
            *network(),
            group("access"),
            node(
                "subnets",
                "rds/DBSubnetGroup",
                {"name": "db", "description": "db", "subnetIDs": SUBNET_IDS},
            ),
        ],
        documents=[PASSWORD],
        create=Edit(
            {
                "dbInstanceIdentifier": "Orders",
                "dbInstanceClass": "db.t3.micro",
                "engine": "postgres",
                "engineVersion": "16",
                "allocatedStorage": 20,
                "masterUsername": "app",
                "masterUserPassword": {"name": "db", "key": "password"},
                "dbSubnetGroupRef.from.name": "subnets",
            },
            {"DBInstanceStatus": "available", "DBSubnetGroup.DBSubnetGroupName": "db"},
        ),
        updates=[
            Edit(
                {
                    "dbInstanceClass": "db.t3.small",
                    "allocatedStorage": 30,
                    "backupRetentionPeriod": 7,
                    "engineVersion": "17",
                    "vpcSecurityGroupIDs": ["${access.status.id}"],
                    "enableCloudwatchLogsExports": ["postgresql"],
                },
                {
                    "DBInstanceClass": "db.t3.small",
                    "AllocatedStorage": 30,
                    "BackupRetentionPeriod": 7,
                    "EngineVersion": "17.6",
                    "VpcSecurityGroups[].VpcSecurityGroupId": ["${access.status.id}"],
                    "EnabledCloudwatchLogsExports": ["postgresql"],
                },
            )
        ],
        drift=lambda cloud, it: cloud.client("rds").stop_db_instance(DBInstanceIdentifier=it.id),
        fixed=Edit({"masterUsername": "other"}, {"MasterUsername": "other"}),
    ),
    Case(
        "rds/DBSubnetGroup",
        read_subnet_group,
        needs=[*network(), subnet("c")],
        create=Edit(
            {"name": "db", "description": "first", "subnetIDs": SUBNET_IDS},
            {"Subnets[].SubnetIdentifier": SUBNET_IDS},
        ),
        updates=[
            Edit(
                {"description": "second", "subnetIDs": THREE_SUBNETS},
                {"DBSubnetGroupDescription": "second", "Subnets[].SubnetIdentifier": THREE_SUBNETS},
            )
        ],
        drift=drop_a_subnet,
        fixed=Edit({"name": "other"}, {"DBSubnetGroupName": "other"}),
    ),
]
