from uuid import uuid4

from moto.rds.models import rds_backends

from cloud.registry import handles, kind, uses
from cloud.wire import AwsError

NEWEST_MINOR_VERSION = {"15": "15.14", "16": "16.10", "17": "17.6", "8.0": "8.0.43"}
STRIPED_FROM = 400  # GiB
# Without ApplyImmediately, these wait for a maintenance window that never comes.
DEFERRED = {
    "DBInstanceClass",
    "AllocatedStorage",
    "EngineVersion",
    "MultiAZ",
    "StorageType",
    "Iops",
}


@kind(
    "rds",
    "DBInstance",
    create="CreateDBInstance",
    created_id="params.DBInstanceIdentifier",
    absent="DBInstanceNotFound",
)
def databases(rds):
    return [it["DBInstanceIdentifier"] for it in rds.describe_db_instances()["DBInstances"]]


@kind(
    "rds",
    "DBSubnetGroup",
    create="CreateDBSubnetGroup",
    created_id="params.DBSubnetGroupName",
    absent="DBSubnetGroupNotFoundFault",
)
def subnet_groups(rds):
    return [it["DBSubnetGroupName"] for it in rds.describe_db_subnet_groups()["DBSubnetGroups"]]


@uses("rds")
def used_by_databases(request):
    for database in request.moto("DescribeDBInstances")["DBInstances"]:
        group = database.get("DBSubnetGroup", {})
        yield group.get("DBSubnetGroupName")
        yield from (subnet["SubnetIdentifier"] for subnet in group.get("Subnets", []))
        yield from (it["VpcSecurityGroupId"] for it in database.get("VpcSecurityGroups", []))


def stored_groups(request):
    return rds_backends[request.account][request.region].subnet_groups


def check_zones(request):
    subnets = request.moto("ec2:DescribeSubnets", SubnetIds=request.params["SubnetIds"])["Subnets"]
    if len({subnet["AvailabilityZone"] for subnet in subnets}) < 2:
        raise AwsError("DBSubnetGroupDoesNotCoverEnoughAZs", "Add subnets to cover at least 2 AZs.")


@handles("rds", "CreateDBSubnetGroup")
def create_subnet_group(request):
    name = request.params["DBSubnetGroupName"]
    if name in stored_groups(request):
        raise AwsError(
            "DBSubnetGroupAlreadyExists", f"The DB subnet group '{name}' already exists."
        )
    check_zones(request)
    return request.forward()


@handles("rds", "ModifyDBSubnetGroup")
def modify_subnet_group(request):
    name = request.params["DBSubnetGroupName"]
    request.moto("DescribeDBSubnetGroups", DBSubnetGroupName=name)
    check_zones(request)
    group = stored_groups(request)[name]
    result = request.forward()
    stored_groups(request)[name] = group  # moto takes it out to change it, and never puts it back
    return result


@handles("rds", "DeleteDBSubnetGroup")
def delete_subnet_group(request):
    name = request.params["DBSubnetGroupName"]
    if name in used_by_databases(request):
        raise AwsError("InvalidDBSubnetGroupStateFault", f"A database is still using '{name}'.")
    return request.forward()


def with_full_version(params):
    version = NEWEST_MINOR_VERSION.get(params.get("EngineVersion"))
    return params | {"EngineVersion": version} if version else params


def remember(request, params):
    """moto forgets many of the settings that RDS echoes."""
    echoed = request.conform("DBInstance", params)
    del echoed["DBInstanceIdentifier"]
    request.table("settings").setdefault(params["DBInstanceIdentifier"], {}).update(echoed)


def current(request):
    name = request.params["DBInstanceIdentifier"]
    return request.ask("DescribeDBInstances", DBInstanceIdentifier=name)["DBInstances"][0]


def require_available(database):
    if database["DBInstanceStatus"] != "available":
        state = database["DBInstanceStatus"]
        raise AwsError("InvalidDBInstanceState", f"The database instance is {state}.")


@handles(
    "rds", "CreateDBInstance", "CreateDBInstanceReadReplica", "RestoreDBInstanceFromDBSnapshot"
)
def create_database(request):
    name, params = request.params["DBInstanceIdentifier"], with_full_version(request.params)
    if name in rds_backends[request.account][request.region].databases:
        raise AwsError("DBInstanceAlreadyExists", "DB instance already exists")
    result = request.forward(params)
    # moto gives every database the same resource id.
    remember(request, params | {"DbiResourceId": f"db-{uuid4().hex[:26].upper()}"})
    request.begin("DBInstance", name, "creating")
    result["DBInstance"]["DBInstanceStatus"] = "creating"
    return result


@handles("rds", "DescribeDBInstances")
def describe_databases(request):
    # A read may end a slow delete, so it is counted before moto is asked.
    states = {
        it["DBInstanceIdentifier"]: request.poll("DBInstance", it["DBInstanceIdentifier"])
        for it in request.forward()["DBInstances"]
    }
    result = request.forward()
    for database in result["DBInstances"]:
        name = database["DBInstanceIdentifier"]
        database |= request.table("settings").get(name, {})
        database["PendingModifiedValues"] = request.table("pending").get(name, {})
        database["DBInstanceStatus"] = states[name] or database["DBInstanceStatus"]
    return result


def version_numbers(version):
    return [int(part) for part in version.split(".") if part.isdigit()]


def check_one_way_fields(params, database):
    if params.get("AllocatedStorage", database["AllocatedStorage"]) < database["AllocatedStorage"]:
        raise AwsError("InvalidParameterCombination", "Storage cannot be made smaller.")
    old = database["EngineVersion"]
    new = params.get("EngineVersion", old)
    if version_numbers(new) < version_numbers(old):
        raise AwsError("InvalidParameterCombination", f"Cannot upgrade from {old} to {new}")


def without_repeated_log_types(params, database):
    """They are a set, which moto keeps as a list."""
    if not (change := params.get("CloudwatchLogsExportConfiguration")):
        return params
    enabled = database.get("EnabledCloudwatchLogsExports", [])
    return params | {
        "CloudwatchLogsExportConfiguration": {
            "EnableLogTypes": [it for it in change.get("EnableLogTypes", []) if it not in enabled],
            "DisableLogTypes": [it for it in change.get("DisableLogTypes", []) if it in enabled],
        }
    }


def check_storage(params, database):
    """The API reference on AllocatedStorage, and the user guide's thresholds for gp3."""
    size = params.get("AllocatedStorage", database["AllocatedStorage"])
    volume = params.get("StorageType", database.get("StorageType"))
    was_provisioned = volume in ("io1", "io2") or (
        volume == "gp3" and database["AllocatedStorage"] >= STRIPED_FROM
    )
    if was_provisioned and size != database["AllocatedStorage"] and "Iops" not in params:
        raise AwsError("InvalidParameterCombination", "Specify both the storage size and iops")
    if volume == "gp3" and size < STRIPED_FROM and params.keys() & {"Iops", "StorageThroughput"}:
        raise AwsError("InvalidParameterCombination", "No IOPS can be specified below 400 GiB")


@handles("rds", "DescribeDBInstances")
def show_baseline_of_gp3(request):
    result = request.forward()
    for database in result["DBInstances"]:
        if database.get("StorageType") == "gp3":
            is_striped = database["AllocatedStorage"] >= STRIPED_FROM
            database["Iops"] = database.get("Iops") or (12000 if is_striped else 3000)
            database["StorageThroughput"] = database.get("StorageThroughput") or (
                500 if is_striped else 125
            )
    return result


@handles("rds", "ModifyDBInstance")
def modify_database(request):
    name, params = request.params["DBInstanceIdentifier"], with_full_version(request.params)
    database = current(request)
    require_available(database)
    check_one_way_fields(params, database)
    check_storage(params, database)
    if params.get("MonitoringInterval") == 0 and "MonitoringRoleArn" in params:
        raise AwsError("InvalidParameterCombination", "A role needs a MonitoringInterval above 0")
    params = without_repeated_log_types(params, database)
    pending = request.table("pending").setdefault(name, {})
    pending |= {
        key: it for key, it in params.items() if key in DEFERRED and it != database.get(key)
    }
    at_once = {key: it for key, it in params.items() if key not in DEFERRED}
    request.forward(at_once)
    remember(request, at_once)

    def finish():
        deferred = {"DBInstanceIdentifier": name} | request.table("pending").pop(name)
        request.moto("ModifyDBInstance", **deferred)
        remember(request, deferred)

    result = {"DBInstance": current(request)}
    if params.get("ApplyImmediately"):
        request.begin("DBInstance", name, "modifying", finish)
    return result


@handles("rds", "DeleteDBInstance")
def delete_database(request):
    name, database = request.params["DBInstanceIdentifier"], current(request)
    snapshot = request.params.get("FinalDBSnapshotIdentifier")
    if bool(snapshot) == request.params.get("SkipFinalSnapshot", False):
        raise AwsError(
            "InvalidParameterCombination",
            "FinalDBSnapshotIdentifier is required unless SkipFinalSnapshot is specified.",
        )
    if database.get("DeletionProtection"):
        raise AwsError("InvalidParameterCombination", "Cannot delete protected DB Instance.")
    if snapshot or database["DBInstanceStatus"] == "deleting":
        require_available(database)
    if snapshot and snapshot in rds_backends[request.account][request.region].database_snapshots:
        raise AwsError("DBSnapshotAlreadyExists", f"The snapshot {snapshot} already exists.")

    def finish():
        request.forward()
        request.table("settings").pop(name, None)
        request.table("pending").pop(name, None)

    request.begin("DBInstance", name, "deleting", finish, deleting=True)
    return {"DBInstance": database | {"DBInstanceStatus": "deleting"}}
