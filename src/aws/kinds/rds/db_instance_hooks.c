#include "aws/kinds/rds/db_instance.h"

/* RDS wants each of these groups whole, once one of its fields changes. */
static const char *const COMPANIONS[] = {
    "allocatedStorage iops storageThroughput storageType",
    "monitoringInterval monitoringRoleARN",
    ("databaseInsightsMode performanceInsightsEnabled performanceInsightsKMSKeyID "
     "performanceInsightsRetentionPeriod"),
    "domain domainIAMRoleName",
    "manageMasterUserPassword masterUserSecretKMSKeyID",
    "tdeCredentialARN tdeCredentialPassword",
};

static const char *creating_operation(const json_t *spec)
{
    if (json_at(spec, "dbSnapshotIdentifier") || json_at(spec, "dbClusterSnapshotIdentifier"))
        return "RestoreDBInstanceFromDBSnapshot";
    return json_at(spec, "sourceDBInstanceIdentifier") ? "CreateDBInstanceReadReplica"
                                                       : "CreateDBInstance";
}

void db_instance_check(const json_t *spec, json_t *problems)
{
    if (!json_at(spec, "masterUserPassword"))
        return;
    if (json_is_true(json_at(spec, "manageMasterUserPassword")))
        aws_problem(problems, "masterUserPassword",
                    "give masterUserPassword or manageMasterUserPassword, not both");
    if (!text_equal(creating_operation(spec), "CreateDBInstance"))
        aws_problem(problems, "masterUserPassword",
                    "a restored database or a replica starts with the password of its source; once "
                    "it exists, remove the source from the manifest to set another");
}

/* RDS takes a role for monitoring only while that is on. */
bool db_instance_prepare(struct aws_task *task, const struct lifecycle *lifecycle,
                         struct error *err)
{
    const json_t *interval = json_at(task->spec, "monitoringInterval");
    if (json_is_integer(interval) && !json_integer_value(interval))
        json_put(task->spec, "monitoringRoleARN", NULL);
    return true;
}

/* What the chosen call does not take is left for the update that follows. */
bool db_instance_create(struct aws_task *task, json_t *request, json_t **reply, struct error *err)
{
    const char *operation = creating_operation(task->spec);
    json_auto_t *fitting = aws_request_for(task, operation, request);
    return aws_send_once(task, operation, fitting, reply, err);
}

/* For a while after a change the status is still "available". A change that someone else has put
 * off until the maintenance window is not waited for. */
static void await_own_changes(struct aws_task *task)
{
    const json_t *wanted = json_at(task->call->managed, "spec");
    const char *name;
    json_t *value;
    json_object_foreach (json_at(task->raw, "pendingModifiedValues"), name, value) {
        const json_t *want =
            json_object_get(wanted, text_equal(name, "iamDatabaseAuthenticationEnabled")
                                        ? "enableIAMDatabaseAuthentication"
                                        : name);
        bool is_version = text_equal(name, "engineVersion") && json_is_string(want) &&
                          text_starts_with(json_string_value(value), json_string_value(want)) &&
                          !text_starts_with(json_text_at(task->raw, name), json_string_value(want));
        bool is_never_put_off =
            text_is_one_of(name, "masterUserPassword pendingCloudwatchLogsExports");
        if (!json_is_blank(value) && (is_never_put_off || is_version || json_same(want, value)))
            aws_set_state(task, OBJECT_PENDING, "a change of %s is pending", name);
    }
}

bool db_instance_observe(struct aws_task *task, struct error *err)
{
    json_put(task->observed, "manageMasterUserPassword",
             json_boolean(!json_is_blank(json_at(task->raw, "masterUserSecret"))));
    json_put(task->observed, "useDefaultProcessorFeatures",
             json_boolean(json_is_blank(json_at(task->raw, "processorFeatures"))));

    json_t *groups = json_array();
    size_t index;
    json_t *group;
    json_array_foreach (json_at(task->raw, "vpcSecurityGroups"), index, group)
        if (!text_equal(json_text_at(group, "status"), "removing"))
            json_array_append(groups, json_at(group, "vpcSecurityGroupID"));
    json_put(task->observed, "vpcSecurityGroupIDs", groups);

    if (task->state == OBJECT_READY)
        await_own_changes(task);
    return true;
}

static void add_companions(const struct aws_task *task, const char *group, json_t *request)
{
    bool is_changed = false;
    for (struct words field = {.rest = group}; words_next(&field);)
        is_changed |= aws_changed(task, field.word);
    if (is_changed)
        bindings_apply(group, task->spec, NULL, request);
}

/* The size from which a gp3 volume is striped, and its performance can be chosen. */
static json_int_t striping_threshold(const char *engine)
{
    if (text_starts_with(engine, "sqlserver"))
        return 0;
    if (text_starts_with(engine, "db2"))
        return 100;
    return text_starts_with(engine, "oracle") ? 200 : 400;
}

/* RDS wants a volume's provisioned performance again with each new size. Below the threshold it
 * refuses that, and on crossing it the old baseline would be too low. */
static void keep_storage_performance(const struct aws_task *task, json_t *request)
{
    const char *type = json_text_at(task->raw, "storageType");
    bool is_striped =
        text_equal(type, "gp3") && json_integer_value(json_at(task->raw, "allocatedStorage")) >=
                                       striping_threshold(json_text_at(task->raw, "engine"));
    if (!json_at(request, "allocatedStorage") || aws_changed(task, "storageType") ||
        !(is_striped || text_is_one_of(type, "io1 io2")))
        return;
    json_object_update_missing_new(
        request, aws_bind(task, is_striped ? "iops storageThroughput" : "iops", task->raw));
}

static void complete_modification(const struct aws_task *task, json_t *request)
{
    for (size_t i = 0; i < COUNT_OF(COMPANIONS); i++)
        add_companions(task, COMPANIONS[i], request);
    keep_storage_performance(task, request);
    bindings_apply("enablePerformanceInsights=performanceInsightsEnabled", request, NULL, request);
    json_put(request, "performanceInsightsEnabled", NULL);

    if (aws_changed(task, "engineVersion"))
        json_put(request, "allowMajorVersionUpgrade", json_true());
    if (aws_changed(task, "enableCloudwatchLogsExports")) {
        const json_t *wanted = json_at(task->spec, "enableCloudwatchLogsExports");
        const json_t *held = json_at(task->observed, "enableCloudwatchLogsExports");
        json_put(request, "cloudwatchLogsExportConfiguration",
                 json_pack("{so, so}", "enableLogTypes", aws_texts_not_in(wanted, held),
                           "disableLogTypes", aws_texts_not_in(held, wanted)));
    }
}

/* Always false. RDS does nothing with a stopped database. */
static bool start_for(struct aws_task *task, const char *purpose, struct error *err)
{
    return aws_do(task, "StartDBInstance", DB_INSTANCE, NULL, err) &&
           error_set(err, ERROR_BUSY, "it is being started for %s", purpose);
}

bool db_instance_modify(struct aws_task *task, json_t *request, json_t **reply, struct error *err)
{
    if (aws_is_stopped(task->observed))
        return start_for(task, "a change", err);
    /* A password is sent again whenever an update is repeated, so nothing may wait behind it. */
    if (aws_is_stopped(task->spec) && aws_changed(task, "masterUserPassword"))
        return error_set(err, ERROR_INVALID,
                         "masterUserPassword cannot change while power-state is stopped");
    complete_modification(task, request);
    return aws_send(task, "ModifyDBInstance", request, NULL, err);
}

bool db_instance_switch_power(struct aws_task *task, json_t *request, json_t **reply,
                              struct error *err)
{
    return aws_do(task, aws_is_stopped(task->spec) ? "StopDBInstance" : "StartDBInstance",
                  DB_INSTANCE, NULL, err);
}

bool db_instance_choose_snapshot(struct aws_task *task, json_t *request, struct error *err)
{
    if (json_is_true(json_at(task->raw, "deletionProtection"))) {
        error_format(err, ERROR_REFUSED, "it has deletion protection");
        return error_hint(err, "apply it with deletionProtection: false first, or retain it");
    }
    /* RDS takes no snapshot of a replica, of a cluster's member, or of one that has failed. */
    const struct deletion *deletion = task->deletion;
    bool is_declined = json_is_true(json_object_get(deletion->options, SKIP_FINAL_SNAPSHOT));
    if (is_declined || task->state == OBJECT_FAILED ||
        !json_is_blank(json_at(task->raw, "readReplicaSourceDBInstanceIdentifier")) ||
        !json_is_blank(json_at(task->raw, "dbClusterIdentifier"))) {
        json_put(request, "skipFinalSnapshot", json_true());
        if (!is_declined && task->state == OBJECT_FAILED)
            json_put(request, "deleteAutomatedBackups", json_false());
        return true;
    }
    if (text_equal(json_text_at(task->raw, "dbInstanceStatus"), "incompatible-network")) {
        error_format(err, ERROR_REFUSED,
                     "RDS takes no final snapshot while it is incompatible-network");
        return error_hint(err, "fix its network, or decline the snapshot with the annotation "
                               "rds.services.k8s.aws/skip-final-snapshot");
    }
    if (aws_is_stopped(task->observed))
        return start_for(task, "its final snapshot", err);
    json_put(request, "finalDBSnapshotIdentifier",
             json_share(json_object_get(deletion->options, FINAL_SNAPSHOT_NAME))
                 ?: json_sprintf("%s-final-%.8s", aws_variable(task, "id"), deletion->token));
    return true;
}
