/* DeleteResource takes no options. So what is to be emptied first, or to leave a final snapshot, is
 * deleted by its own service's call. The engine then reads until it is gone, as it always does. */
#include "aws/cloudcontrol/operations.h"
#include "aws/driver/common.h"

#include <string.h>

/* The direct driver has all the rules for these. */
static const struct twin {
    const char *type;
    const char *api_version;
    const char *kind;
    const char *identity;
    bool is_for_emptying;
} TWINS[] = {
    {"AWS::ECR::Repository", "ecr.services.k8s.aws/v1alpha1", "Repository", "name", true},
    {"AWS::RDS::DBInstance", "rds.services.k8s.aws/v1alpha1", "DBInstance", "dbInstanceIdentifier",
     false},
    {"AWS::S3::Bucket", "s3.services.k8s.aws/v1alpha1", "Bucket", "name", true},
};

/* DocumentDB and Neptune share RDS's API. */
static const struct cluster {
    const char *types;
    const char *service;
    const char *operation;
    const char *identifier;
    const char *snapshot;
    const char *skips;
    const char *actions;
} CLUSTERS[] = {
    {"AWS::RDS::DBCluster AWS::DocDB::DBCluster AWS::Neptune::DBCluster", "rds", "DeleteDBCluster",
     "DBClusterIdentifier", "FinalDBSnapshotIdentifier", "SkipFinalSnapshot",
     "rds:DeleteDBCluster rds:CreateDBClusterSnapshot"},
    {"AWS::Redshift::Cluster", "redshift", "DeleteCluster", "ClusterIdentifier",
     "FinalClusterSnapshotIdentifier", "SkipFinalClusterSnapshot",
     "redshift:DeleteCluster redshift:CreateClusterSnapshot"},
};

static const struct twin *twin_of(const struct cc_type *type)
{
    for (size_t i = 0; i < COUNT_OF(TWINS); i++)
        if (text_equal(TWINS[i].type, type->name))
            return &TWINS[i];
    return NULL;
}

static const struct cluster *cluster_of(const struct cc_type *type)
{
    for (size_t i = 0; i < COUNT_OF(CLUSTERS); i++)
        if (text_is_one_of(type->name, CLUSTERS[i].types))
            return &CLUSTERS[i];
    return NULL;
}

static bool destroy_as_twin(const struct call *call, const struct twin *twin,
                            const struct object *object, const struct deletion *deletion,
                            struct error *err)
{
    struct driver *direct = cc_driver_of(call)->direct;
    json_auto_t *nothing = json_object();
    struct call other = {direct, .place = call->place, .managed = nothing, .wants_fresh = true};
    json_auto_t *identity = json_pack("{ss}", twin->identity, object->id);
    CLEANUP(object_free_at) struct object *same = NULL;
    AUTO_RECEIPT receipt = {0};
    return direct->ops->describe(direct, twin->api_version, twin->kind, &other.kind, err) &&
           direct->ops->read(&other, identity, &same, err) &&
           (!same || direct->ops->destroy(&other, same, deletion, &receipt, err));
}

static bool destroy_cluster(const struct call *call, const struct cluster *cluster,
                            const struct object *object, const struct deletion *deletion,
                            struct error *err)
{
    json_auto_t *input = json_pack("{ss}", cluster->identifier, object->id);
    if (json_is_true(json_object_get(deletion->options, SKIP_FINAL_SNAPSHOT)))
        json_put(input, cluster->skips, json_true());
    else
        json_put(input, cluster->snapshot,
                 json_share(json_object_get(deletion->options, FINAL_SNAPSHOT_NAME))
                     ?: json_sprintf("%s-final-%.8s", object->id, deletion->token));
    const struct aws_request request = {
        .service = cluster->service, .operation = cluster->operation, .input = input};
    if (aws_driver_call(cc_driver_of(call)->direct, call, &request, NULL, NULL, err) ||
        text_is_one_of(err->code, "DBClusterNotFoundFault ClusterNotFound"))
        return true;
    if (text_is_one_of(err->code, "InvalidDBClusterStateFault InvalidClusterState"))
        err->kind = strcasestr(err->message, "instance") ? ERROR_IN_USE : ERROR_BUSY;
    if (text_is_one_of(err->code,
                       "DBClusterSnapshotAlreadyExistsFault ClusterSnapshotAlreadyExists")) {
        err->kind = ERROR_REFUSED;
        error_format_hint(err, "choose another name for the final snapshot");
    }
    return false;
}

bool cc_destroy(const struct call *call, const struct object *object,
                const struct deletion *deletion, struct receipt *receipt, struct error *err)
{
    const struct cc_type *type = cc_type_of(call);
    const struct twin *twin = twin_of(type);
    if (twin && (!twin->is_for_emptying ||
                 json_is_true(json_object_get(deletion->options, EMPTY_ON_DELETE))))
        return destroy_as_twin(call, twin, object, deletion, err);
    if (cluster_of(type))
        return destroy_cluster(call, cluster_of(type), object, deletion, err);
    AUTO_FREE char *identifier = cc_identifier_of(type, object->identity);
    return cc_begin(call, "DeleteResource", json_pack("{ss}", "Identifier", identifier), receipt,
                    err);
}

json_t *cc_destroy_permissions(const struct cc_type *type, const json_t *template)
{
    const struct twin *twin = twin_of(type);
    const json_t *empties = lifecycle_value(json_at(template, "metadata.annotations"),
                                            ANNOTATION_PREFIX "empty-on-delete");
    if (twin &&
        (!twin->is_for_emptying || (empties && !text_equal(json_string_value(empties), "false")))) {
        json_auto_t *other = json_pack("{ss, ss, sO*}", "apiVersion", twin->api_version, "kind",
                                       twin->kind, "metadata", json_at(template, "metadata"));
        return aws_list_permissions(other, false);
    }
    json_t *own = json_array();
    for (struct words action = {.rest = cluster_of(type) ? cluster_of(type)->actions : NULL};
         words_next(&action);)
        json_strings_add(own, action.word);
    return json_pack("{so}", "own", own);
}
