/* Lists every object of a type, a page at a time. A list promises only identifiers. */
#include "aws/cloudcontrol/operations.h"

#include <string.h>

/* In the form of an override's `parent`. Without it, these list only a default parent's objects, or
 * the schema does not tell which type is meant. */
static const char *const PARENTS[][2] = {
    {"AWS::Cognito::UserPoolClient", "UserPoolId=cognito/UserPool"},
    {"AWS::ECS::Service", "Cluster=ecs/Cluster"},
    {"AWS::ElasticLoadBalancingV2::ListenerRule", "ListenerArn=elasticloadbalancingv2/Listener"},
    {"AWS::Events::Rule", "EventBusName=events/EventBus"},
};

static const json_t *list_schema_of(const struct cc_type *type)
{
    return json_at(type->source, "handlers.list.handlerSchema");
}

static bool needs_parent(const struct cc_type *type)
{
    return !json_is_blank(json_at(list_schema_of(type), "required")) ||
           json_at(list_schema_of(type), "oneOf");
}

/* Most are named for the parent's type, as RestApiId is. */
static const struct cc_type *type_named_by(const struct cc_type *type, const char *property)
{
    int service = (int)strcspn(type->kind.api_version, ".");
    for (struct words ending = {.rest = "Id Identifier Arn ARN Name"}; words_next(&ending);) {
        if (!text_ends_with(property, ending.word))
            continue;
        AUTO_FREE char *name = text_format("%.*s/%.*s", service, type->kind.api_version,
                                           (int)(strlen(property) - strlen(ending.word)), property);
        return cc_type_named(name);
    }
    return NULL;
}

/* Gives the property by which the list takes its parent, which the caller frees. */
static const struct cc_type *parent_of(const struct cc_type *type, char **property)
{
    const json_t *required = json_at(list_schema_of(type), "required");
    const char *only = json_array_size(required) == 1 ? json_text_at(required, "[0]") : NULL;
    const char *known = NULL;
    for (size_t i = 0; i < COUNT_OF(PARENTS); i++)
        if (text_equal(PARENTS[i][0], type->name))
            known = PARENTS[i][1];
    if (!known && only && text_starts_with(type->override->parent, only))
        known = type->override->parent;
    if (known) {
        *property = text_copy_part(known, strcspn(known, "="));
        return cc_type_named(strchr(known, '=') + 1);
    }
    if (!only)
        return NULL;
    *property = text_copy(only);
    const struct cc_type *parent = type_named_by(type, only);
    return parent == type ? NULL : parent;
}

const struct kind *cc_listed_under(const struct kind *kind)
{
    AUTO_FREE char *property = NULL;
    const struct cc_type *parent = parent_of((const struct cc_type *)kind, &property);
    return parent && ((const struct cc_type *)kind)->can_list ? &parent->kind : NULL;
}

static char *model_for(const char *property, const json_t *parent)
{
    bool takes_arn = text_ends_with(property, "Arn") || text_ends_with(property, "ARN");
    json_t *value = json_object_get(json_at(parent, "identity"), property)
                        ?: json_at(parent, takes_arn && json_at(parent, "arn") ? "arn" : "id");
    json_auto_t *model = json_pack("{sO}", property, value);
    return json_canonical(model);
}

bool cc_list_page(const struct call *call, const struct list_query *query, struct object_list *ret,
                  json_t **cursor, struct error *err)
{
    const struct cc_type *type = cc_type_of(call);
    AUTO_FREE char *property = NULL;
    bool has_parent = parent_of(type, &property) != NULL;
    if (!type->can_list || (needs_parent(type) && !has_parent))
        return error_set(err, ERROR_REFUSED, "Cloud Control has no list of all its objects");
    *cursor = NULL;
    if (needs_parent(type) && !query->parent)
        return true;

    AUTO_FREE char *model = query->parent ? model_for(property, query->parent) : NULL;
    json_auto_t *page = NULL;
    if (!cc_send(call, "ListResources",
                 json_pack("{ss, ss*, sO*}", "TypeName", type->name, "ResourceModel", model,
                           "NextToken", query->cursor),
                 NULL, &page, err))
        /* The type is not offered in this region, or the parent has gone. */
        return text_is_one_of(err->code, "TypeNotFoundException ResourceNotFoundException");

    size_t index;
    json_t *entry;
    json_array_foreach (json_at(page, "ResourceDescriptions"), index, entry) {
        const char *identifier = json_text_at(entry, "Identifier");
        if (!identifier)
            continue;
        struct object *object = *APPEND(ret->items, ret->count) = NEW(struct object);
        object->id = text_copy(identifier);
    }
    if (!json_is_blank(json_at(page, "NextToken")))
        *cursor = json_share(json_at(page, "NextToken"));
    return true;
}

bool cc_inspect(const struct call *call, const struct object *listed, struct object **ret,
                struct error *err)
{
    return cc_read_identified(call, listed->id, ret, err);
}
