/* From a resource to its node: its type, properties, policies and dependencies. */
#include "graph/cloudformation/internal.h"
#include "graph/limits.h"

#include <ctype.h>
#include <string.h>

#define WITH_FINAL_SNAPSHOT                                                                        \
    "AWS::RDS::DBInstance AWS::RDS::DBCluster AWS::DocDB::DBCluster AWS::Neptune::DBCluster "      \
    "AWS::Redshift::Cluster"
#define SIGNAL_HINT                                                                                \
    "a signal goes to a CloudFormation stack; remove it, and use a health check or a custom "      \
    "resource"

enum resource_class class_of(const char *type)
{
    if (text_is_one_of(type, "Custom::S3AutoDeleteObjects Custom::VpcRestrictDefaultSG "
                             "Custom::S3BucketNotifications"))
        return RESOURCE_HELPER;
    if (text_equal(type, "Custom::AWSCDK-EKS-Cluster"))
        return RESOURCE_CLUSTER;
    if (text_starts_with(type, "Custom::") ||
        text_equal(type, "AWS::CloudFormation::CustomResource"))
        return RESOURCE_CUSTOM;
    if (text_equal(type, "AWS::CloudFormation::Stack"))
        return RESOURCE_NESTED;
    return text_equal(type, "AWS::CDK::Metadata") ? RESOURCE_IGNORED
           : is_split_type(type)                  ? RESOURCE_SPLIT
                                                  : RESOURCE_PLAIN;
}

/* {apiVersion, kind}, or NULL if it is not of the form AWS::SERVICE::KIND. */
static json_t *manifest_for(const char *type)
{
    const char *service = text_starts_with(type, "AWS::") ? type + strlen("AWS::") : NULL;
    const char *end = service ? strstr(service, "::") : NULL;
    AUTO_FREE char *lower = end ? text_copy_part(service, (size_t)(end - service)) : NULL;
    if (!end || strchr(end + 2, ':'))
        return NULL;
    text_make_lower(lower);
    return json_pack("{ss+, ss}", "apiVersion", lower, CC_GROUP_SUFFIX "/v1alpha1", "kind",
                     end + 2);
}

json_t *schema_of_type(const struct conversion *conversion, const char *type)
{
    const struct catalog *catalog = conversion->project->catalog;
    json_auto_t *manifest = manifest_for(type);
    return manifest && catalog
               ? catalog->schema(catalog->context, json_text_at(manifest, "apiVersion"),
                                 json_text_at(manifest, "kind"))
               : NULL;
}

/* NULL if it has none, or if that is not known. */
static const char *policy_of(struct template_stack *stack, struct written resource, const char *key)
{
    static const char *const POLICIES[] = {"Delete", "Retain", "RetainExceptOnCreate", "Snapshot"};
    json_auto_t *value = evaluate_now(stack, written_member(resource, key));
    for (size_t i = 0; i < COUNT_OF(POLICIES); i++)
        if (text_equal(json_string_value(value), POLICIES[i]))
            return POLICIES[i];
    if (value && !json_is_null(value))
        complain(stack, written_member(resource, key), NULL,
                 "%s must be Delete, Retain, RetainExceptOnCreate or Snapshot", key);
    return NULL;
}

bool is_retained(struct template_stack *stack, struct written resource)
{
    return text_starts_with(policy_of(stack, resource, "DeletionPolicy"), "Retain");
}

/* A node has one policy for both occasions, so it takes the one that keeps more. */
static void add_policies(struct template_stack *stack, const char *id, const char *type,
                         json_t *annotations)
{
    struct written resource = written_entry(stack, "Resources", id);
    const char *on_delete = policy_of(stack, resource, "DeletionPolicy");
    const char *on_replace = policy_of(stack, resource, "UpdateReplacePolicy");
    bool wants_snapshot = text_equal(on_delete, "Snapshot") || text_equal(on_replace, "Snapshot");
    bool retains = stack->is_retained || text_starts_with(on_delete, "Retain");
    if (!retains && text_starts_with(on_replace, "Retain"))
        warn_at(
            stack, resource,
            "%s is retained when it is replaced, and so stackctl retains it when it is deleted too",
            id);
    else if (!retains && wants_snapshot && !text_is_one_of(type, WITH_FINAL_SNAPSHOT))
        warn_at(stack, resource,
                "stackctl cannot take a final snapshot of %s, so it is retained instead", id);
    else if (!retains) {
        if (text_is_one_of(type, WITH_FINAL_SNAPSHOT) && text_equal(on_delete, "Delete") &&
            !wants_snapshot)
            json_object_set_new(annotations, "rds.services.k8s.aws/skip-final-snapshot",
                                json_string("true"));
        return;
    }
    json_object_set_new(annotations, ANNOTATION_PREFIX "deletion-policy", json_string("retain"));
}

void await_dependencies(struct template_stack *stack, struct written resource)
{
    struct written given = written_member(resource, "DependsOn");
    for (size_t i = 0;
         given.value && i < (json_is_array(given.value) ? json_array_size(given.value) : 1); i++) {
        struct written each = json_is_array(given.value) ? written_element(given, i) : given;
        const char *id = json_string_value(each.value) ?: "";
        AUTO_FREE char *full = text_format("%s%s", stack->prefix, id);
        if (written_entry(stack, "Resources", id).value)
            json_strings_add(stack->awaited, full);
        else
            json_decref(refuse_name(stack, each, "resource", id,
                                    written_section(stack, "Resources").value));
    }
}

/* Until all nodes are there, the annotation is an array of resources. */
void node_wait_for(json_t *annotations, const char *id)
{
    if (!json_object_get(annotations, ANNOTATION_DEPENDS_ON))
        json_object_set_new(annotations, ANNOTATION_DEPENDS_ON, json_array());
    json_strings_add(json_object_get(annotations, ANNOTATION_DEPENDS_ON), id);
}

void append_node(struct conversion *conversion, json_t *node, struct origin origin)
{
    json_array_append_new(conversion->nodes, node);
    *APPEND(conversion->origins, conversion->origin_count) = origin;
}

static void note_part(struct conversion *conversion, const char *whole, const char *id)
{
    for (size_t length = strlen(whole); length; length--) {
        if (whole[length] && whole[length] != '/')
            continue;
        if (!json_object_getn(conversion->parts, whole, length))
            json_object_setn_new(conversion->parts, whole, length, json_array());
        json_array_append_new(json_object_getn(conversion->parts, whole, length), json_string(id));
    }
}

/* Generated names begin with it, as CloudFormation's do with the stack and the logical id. */
static json_t *stem_for(const struct conversion *conversion, const char *id,
                        const json_t *properties)
{
    AUTO_FREE char *stem = text_format("%.40s-%s", conversion->name, id);
    text_make_lower(stem);
    for (char *at = stem; *at; at++)
        *at = isalnum((unsigned char)*at) ? *at : '-';
    json_auto_t *is_fifo = value_as_text(json_at(properties, "FifoQueue") ?: json_at(properties, "FifoTopic") ?: json_false());
    return json_sprintf("%s%s", stem,
                        text_equal(json_string_value(is_fifo), "true") ? ".fifo" : "");
}

static json_t *make_node(struct conversion *conversion, const char *id, const char *type,
                         const json_t *properties, struct origin origin)
{
    json_auto_t *schema = schema_of_type(conversion, type);
    json_t *manifest = manifest_for(type);
    json_put(manifest, "metadata",
             json_pack("{so, s{}}", "name", stem_for(conversion, id, properties), "annotations"));
    json_put(manifest, "spec",
             json_is_null(properties)
                 ? json_object()
                 : value_to_template(properties, json_at(schema, "properties.spec")));
    append_node(conversion, json_pack("{ss, so}", "id", id, "template", manifest), origin);
    return json_at(manifest, "metadata.annotations");
}

json_t *add_own_node(struct conversion *conversion, const char *id, const char *type, json_t *spec)
{
    json_auto_t *properties = spec;
    if (json_object_get(conversion->parts, id))
        return NULL;
    note_part(conversion, id, id);
    json_t *annotations =
        make_node(conversion, id, type, properties, conversion->stacks[0]->origin);
    json_object_set_new(annotations, ANNOTATION_PREFIX "adoption-policy",
                        json_string("adopt-or-create"));
    return annotations;
}

/* The compiler looks for a node's fields at template.spec. */
static struct origin origin_as_node(struct template_stack *stack, struct written resource)
{
    const struct yaml_place *place = resource.origin.place;
    struct yaml_place *template = yaml_place_like(stack->file, place);
    yaml_place_alias(template, "spec", place, "Properties");
    yaml_place_alias(template, "kind", place, "Type");
    yaml_place_alias(template, "apiVersion", place, "Type");
    struct yaml_place *node = yaml_place_like(stack->file, place);
    yaml_place_add(node, "template", template);
    return (struct origin){stack->file, node};
}

json_t *add_node(struct template_stack *stack, const char *id, const char *part, const char *type,
                 const json_t *properties)
{
    struct written resource = written_entry(stack, "Resources", id);
    AUTO_FREE char *whole = text_format("%s%s", stack->prefix, id);
    AUTO_FREE char *own = text_format("%s%s%s", whole, part ? "_" : "", part ?: "");
    note_part(stack->conversion, whole, own);
    json_t *annotations =
        make_node(stack->conversion, own, type, properties, origin_as_node(stack, resource));
    add_policies(stack, id, type, annotations);
    for (size_t i = 0; i < json_array_size(stack->awaited); i++)
        node_wait_for(annotations, json_string_value(json_array_get(stack->awaited, i)));
    const json_t *path = json_object_get(json_at(resource.value, "Metadata"), "aws:cdk:path");
    if (json_is_string(path))
        json_object_set_new(annotations, ANNOTATION_CONSTRUCT, value_to_template(path, NULL));
    return annotations;
}

static void check_needs_no_service(struct template_stack *stack, const char *id,
                                   struct written resource)
{
    struct written init =
        written_member(written_member(resource, "Metadata"), "AWS::CloudFormation::Init");
    struct written creation = written_member(resource, "CreationPolicy");
    struct written update = written_member(resource, "UpdatePolicy");
    json_auto_t *awaits =
        evaluate(stack, written_member(written_member(update, "AutoScalingRollingUpdate"),
                                       "WaitOnResourceSignals"));
    json_auto_t *text = value_as_text(awaits);
    if (init.value)
        complain(stack, init, "put the steps in UserData, or in an association of Systems Manager",
                 "cfn-init, which %s uses, needs the CloudFormation service", id);
    if (creation.value)
        complain(stack, creation, SIGNAL_HINT,
                 "the CreationPolicy of %s needs the CloudFormation service", id);
    if (text_is_one_of(json_string_value(text), "true True"))
        complain(stack, update, SIGNAL_HINT,
                 "the UpdatePolicy of %s waits for signals, which needs the CloudFormation service",
                 id);
    else if (update.value)
        warn_at(stack, update,
                "the UpdatePolicy of %s has no effect: an update changes the resource itself, and "
                "rolls nothing out",
                id);
}

static bool check_type(struct template_stack *stack, const char *type, struct written resource)
{
    json_auto_t *manifest = manifest_for(type);
    struct written where = written_member(resource, "Type");
    if (text_starts_with(type, "AWS::CloudFormation::WaitCondition"))
        complain(stack, where, SIGNAL_HINT, "%s needs the CloudFormation service", type);
    else if (text_equal(type, "AWS::CloudFormation::Macro"))
        complain(stack, where, "keep macros in a CloudFormation stack",
                 "%s needs the CloudFormation service", type);
    else if (!manifest && strstr(type, "::"))
        complain(stack, where, "keep it in a CloudFormation stack, and import its outputs",
                 "%s is a module or an extension, which needs the CloudFormation service", type);
    else if (!manifest)
        complain(stack, where, NULL, "a resource needs a Type of the form AWS::SERVICE::KIND");
    else
        return true;
    return false;
}

static void convert_by_class(struct template_stack *stack, const char *id, const char *type,
                             struct written resource)
{
    enum resource_class class = class_of(type);
    bool has_own_reading =
        class == RESOURCE_NESTED || class == RESOURCE_HELPER || class == RESOURCE_CLUSTER;
    json_auto_t *properties =
        has_own_reading ? NULL : evaluate(stack, written_member(resource, "Properties"));
    struct template_stack *child = class == RESOURCE_NESTED ? nested_stack(stack, id) : NULL;
    if (child) {
        stack_convert(child);
    } else if (class == RESOURCE_HELPER) {
        convert_helper(stack, id, type);
    } else if (class == RESOURCE_CLUSTER) {
        convert_cluster(stack, id);
    } else if (class == RESOURCE_CUSTOM) {
        convert_custom(stack, id, type, properties);
    } else if (class == RESOURCE_SPLIT) {
        convert_split(stack, id, type, properties);
    } else if (class == RESOURCE_PLAIN && check_type(stack, type, resource)) {
        json_t *annotations = add_node(stack, id, NULL, type, properties);
        take_over_resource(stack, id, true, annotations);
        if ((text_equal(type, "AWS::S3::Bucket") && is_emptied_on_delete(stack, id)))
            json_object_set_new(annotations, ANNOTATION_PREFIX "empty-on-delete",
                                json_string("true"));
    }
}

void convert_resource(struct template_stack *stack, const char *id)
{
    struct written resource = written_entry(stack, "Resources", id);
    const char *type = json_text_at(resource.value, "Type") ?: "";
    if (class_of(type) == RESOURCE_IGNORED ||
        json_array_size(stack->conversion->nodes) > LIMIT_NODES)
        return;
    check_keys(stack, resource,
               "Type Properties Condition DependsOn DeletionPolicy UpdateReplacePolicy Metadata "
               "CreationPolicy UpdatePolicy Version");
    if (!is_included(stack, resource))
        return;
    json_auto_t *awaited = json_copy(stack->inherited);
    stack->awaited = awaited;
    check_needs_no_service(stack, id, resource);
    await_dependencies(stack, resource);
    convert_by_class(stack, id, type, resource);
    stack->awaited = NULL;
}
