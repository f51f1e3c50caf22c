#include "aws/kinds/rds/db_instance.h"

#include "aws/kinds/kms/kms.h"
#include "aws/kinds/rds/rds.h"

/* What creating and modifying both take under the same name. */
#define CHANGEABLE                                                                                 \
    "allocatedStorage autoMinorVersionUpgrade backupRetentionPeriod caCertificateIdentifier "      \
    "copyTagsToSnapshot databaseInsightsMode dbInstanceClass dbParameterGroupName "                \
    "dbSubnetGroupName deletionProtection domain domainIAMRoleName enableCustomerOwnedIP "         \
    "enableIAMDatabaseAuthentication engineVersion iops licenseModel manageMasterUserPassword "    \
    "masterUserPassword masterUserSecretKMSKeyID maxAllocatedStorage monitoringInterval "          \
    "monitoringRoleARN multiAZ networkType optionGroupName performanceInsightsKMSKeyID "           \
    "enablePerformanceInsights=performanceInsightsEnabled performanceInsightsRetentionPeriod "     \
    "preferredBackupWindow preferredMaintenanceWindow processorFeatures promotionTier "            \
    "publiclyAccessible replicaMode storageThroughput storageType tdeCredentialARN "               \
    "tdeCredentialPassword useDefaultProcessorFeatures vpcSecurityGroupIDs "

#define CROSS_REGION "name a source in another region by its ARN"

static const struct aws_field FIELDS[] = {
    POWER_STATE_FIELD,
    FIELD("allocatedStorage", FIELD_ONE_WAY),
    FIELD("autoMinorVersionUpgrade", .default_json = "true"),
    FIELD("caCertificateIdentifier", FIELD_DISRUPTIVE),
    FIELD("copyTagsToSnapshot", .default_json = "false"),
    FIELD("dbClusterIdentifier", FIELD_ANY_CASE),
    FIELD("dbClusterSnapshotIdentifier", .type = "string"),
    FIELD("dbInstanceClass", FIELD_DISRUPTIVE),
    FIELD("dbName", FIELD_ANY_CASE),
    FIELD("dbParameterGroupName", FIELD_ANY_CASE),
    FIELD("dbSnapshotIdentifier", .type = "string"),
    FIELD("dbSubnetGroupName", FIELD_ANY_CASE | FIELD_DISRUPTIVE),
    FIELD("deletionProtection", .default_json = "false"),
    FIELD("destinationRegion", .refusal = CROSS_REGION),
    FIELD("enableCloudwatchLogsExports", .default_json = "[]"),
    FIELD("enableIAMDatabaseAuthentication", .default_json = "false"),
    FIELD("engine", FIELD_ANY_CASE),
    FIELD("engineVersion", FIELD_VERSION | FIELD_ONE_WAY | FIELD_DISRUPTIVE),
    FIELD("kmsKeyID", .normalise = kms_key_arn),
    FIELD("masterUserPassword", .is_selector = true),
    FIELD("masterUserSecretKMSKeyID", .normalise = kms_key_arn),
    FIELD("monitoringInterval", .default_json = "0"),
    FIELD("multiAZ", .default_json = "false"),
    FIELD("optionGroupName", FIELD_ANY_CASE),
    FIELD("performanceInsightsEnabled", .default_json = "false"),
    FIELD("performanceInsightsKMSKeyID", .normalise = kms_key_arn),
    FIELD("port", FIELD_DISRUPTIVE),
    FIELD("preSignedURL", FIELD_CREATE_ONLY | FIELD_SECRET, .type = "string"),
    FIELD("preferredMaintenanceWindow", FIELD_ANY_CASE),
    FIELD("processorFeatures", FIELD_DISRUPTIVE),
    FIELD("sourceDBInstanceIdentifier", .type = "string"),
    FIELD("sourceRegion", .refusal = CROSS_REGION),
    FIELD("tdeCredentialPassword", FIELD_SECRET),
    {0},
};

static const struct aws_reference REFERENCES[] = {
    REFERENCE("dbParameterGroupRef", "dbParameterGroupName", "rds/DBParameterGroup", "spec.name"),
    REFERENCE("dbSubnetGroupRef", "dbSubnetGroupName", "rds/DBSubnetGroup", "spec.name"),
    REFERENCE("kmsKeyRef", "kmsKeyID", "kms/Key"),
    REFERENCE("masterUserSecretKMSKeyRef", "masterUserSecretKMSKeyID", "kms/Key"),
    REFERENCE("monitoringRoleRef", "monitoringRoleARN", "iam/Role"),
    REFERENCE("performanceInsightsKMSKeyRef", "performanceInsightsKMSKeyID", "kms/Key"),
    REFERENCE("vpcSecurityGroupRefs", "vpcSecurityGroupIDs", "ec2/SecurityGroup", "status.id"),
    REFERENCE(NULL, "sourceDBInstanceIdentifier", "rds/DBInstance"),
    {0},
};

static const struct aws_setting SETTINGS[] = {
    {.fields = "enableCloudwatchLogsExports",
     .put =
         CALL("ModifyDBInstance", DB_INSTANCE CHANGEABLE "dbPortNumber=port applyImmediately=true",
              .run = db_instance_modify),
     .sending = SEND_CHANGED,
     .is_slow = true},
    {.fields = "powerState", .put = {.run = db_instance_switch_power}},
    {0},
};

static const struct aws_error ERRORS[] = {
    ERROR_CODE("InvalidDBInstanceState", ERROR_BUSY),
    ERROR_CODE("DBSnapshotAlreadyExists", ERROR_REFUSED,
               .hint = "choose another name for the final snapshot"),
    /* A role that was made a moment ago is not yet known everywhere. */
    ERROR_CODE("InvalidParameterValue", ERROR_ABSENT, "IAM role ARN value is invalid"),
    ERROR_CODE("ValidationError", ERROR_ABSENT, "fetch the role from instance profile"),
    ERROR_CODE("InvalidParameterCombination", ERROR_LIMIT, "storage change is being optimized",
               "that can take hours; apply again once the status is available"),
    {0},
};

static const struct aws_tagging TAGGING = {.read = "tagList", RDS_TAG_WRITES};

static const struct aws_need NEEDS[] = {
    NEED("rds:CreateDBSnapshot ec2:DescribeAccountAttributes "
         "ec2:DescribeAvailabilityZones ec2:DescribeInternetGateways "
         "ec2:DescribeSecurityGroups ec2:DescribeSubnets ec2:DescribeVpcAttribute "
         "ec2:DescribeVpcs iam:CreateServiceLinkedRole"),
    NEED(KEY_ACTIONS, "kmsKeyID masterUserSecretKMSKeyID performanceInsightsKMSKeyID"),
    NEED("kms:DescribeKey secretsmanager:CreateSecret secretsmanager:TagResource",
         "manageMasterUserPassword"),
    NEED("iam:PassRole", "customIAMInstanceProfile domainIAMRoleName"),
    {0},
};

const struct aws_table aws_rds_db_instance = {
    .service = "rds",
    .kind = "DBInstance",
    .traits =
        KIND_HOLDS_DATA | KIND_CREATE_IS_REPEATABLE | KIND_READS_LAG | KIND_NAME_IS_LOWER_CASE,
    .update_lag_windows = LONG_UPDATE_LAG,
    .name_path = "dbInstanceIdentifier",
    .name_limit = 63,
    .key = "dbInstanceIdentifier",
    .identity = "dbInstanceIdentifier",
    .incarnation = "dbiResourceID",
    .locate = "dbInstanceIdentifier",
    .arn = "dbInstanceARN",
    .create =
        CALL("CreateDBInstance",
             CHANGEABLE
             "tags=$tags availabilityZone backupTarget characterSetName "
             "customIAMInstanceProfile dbClusterIdentifier dbClusterSnapshotIdentifier "
             "dbInstanceIdentifier dbName dbSnapshotIdentifier enableCloudwatchLogsExports engine "
             "kmsKeyID masterUsername ncharCharacterSetName port preSignedURL "
             "sourceDBInstanceIdentifier storageEncrypted timezone",
             .at = "dbInstance", .run = db_instance_create),
    .read = CALL(
        "DescribeDBInstances", DB_INSTANCE, .at = "dbInstances",
        .gives = "dbParameterGroupName=dbParameterGroups[0].dbParameterGroupName "
                 "dbSubnetGroupName=dbSubnetGroup.dbSubnetGroupName "
                 "domain=domainMemberships[0].domain "
                 "domainIAMRoleName=domainMemberships[0].iamRoleName "
                 "enableCloudwatchLogsExports=enabledCloudwatchLogsExports "
                 "enableCustomerOwnedIP=customerOwnedIPEnabled "
                 "enableIAMDatabaseAuthentication=iamDatabaseAuthenticationEnabled "
                 "masterUserSecretKMSKeyID=masterUserSecret.kmsKeyID "
                 "optionGroupName=optionGroupMemberships[0].optionGroupName port=endpoint.port",
        .status =
            "customerOwnedIPEnabled enabledCloudwatchLogsExports iamDatabaseAuthenticationEnabled",
        .absent = "DBInstanceNotFound"),
    .list = CALL("DescribeDBInstances", .at = "dbInstances"),
    .destroy = CALL("DeleteDBInstance", DB_INSTANCE, .adjust = db_instance_choose_snapshot),
    .tagging = &TAGGING,
    .states = {.path = "dbInstanceStatus",
               .ready = "available backing-up storage-initialization storage-optimization",
               .unready = "storage-full incompatible-network incompatible-option-group "
                          "incompatible-parameters inaccessible-encryption-credentials "
                          "inaccessible-encryption-credentials-recoverable",
               .failed = "failed incompatible-create incompatible-restore restore-error",
               .deleting = "deleting delete-precheck",
               .stopped = "stopped"},
    .fields = FIELDS,
    .references = REFERENCES,
    .settings = SETTINGS,
    .errors = ERRORS,
    .check = db_instance_check,
    .prepare = db_instance_prepare,
    .observe = db_instance_observe,
    .observes = "manageMasterUserPassword useDefaultProcessorFeatures vpcSecurityGroupIDs",
    .needs = NEEDS,
    .hook_calls = "CreateDBInstanceReadReplica RestoreDBInstanceFromDBSnapshot "
                  "StartDBInstance StopDBInstance kms:DescribeKey",
};
