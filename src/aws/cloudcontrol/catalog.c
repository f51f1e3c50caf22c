/* What the compiler is told about Cloud Control's types. */
#include "aws/cloudcontrol/operations.h"
#include "base/placeholder.h"
#include "graph/schema/schema.h"

#include <string.h>

static json_t *schema(void *context, const char *api_version, const char *kind)
{
    const struct cc_type *type = cc_type_of_kind(api_version, kind);
    return type ? json_incref(type->schema) : NULL;
}

/* Takes `message` and `hint`. */
static void add_problem(json_t *problems, const char *path, json_t *message, json_t *hint)
{
    json_array_append_new(
        problems, json_pack("{ss, so, so*}", "path", path, "message", message, "hint", hint));
}

static void explain_unprovisionable(const char *name, const char *kind, json_t *problems)
{
    static const char *const WAYS_ON[][2] = {
        {"iam/Policy", "RolePolicy, UserPolicy, GroupPolicy or ManagedPolicy"},
        {"route53/RecordSetGroup", "a RecordSet for each record"},
        {"sns/TopicPolicy", "TopicInlinePolicy"},
        {"sqs/QueuePolicy", "QueueInlinePolicy"},
    };
    json_t *hint = NULL;
    for (size_t i = 0; i < COUNT_OF(WAYS_ON); i++)
        if (text_equal(WAYS_ON[i][0], name))
            hint = json_sprintf("use %s", WAYS_ON[i][1]);
    add_problem(
        problems, "kind",
        json_sprintf("Cloud Control cannot provision a %s; only CloudFormation can", kind),
        hint
            ?: json_string(
                   "if AWS has added it since, \"stackctl kinds --fetch TYPE\" gets its schema"));
}

/* Nothing else serves these groups, so a kind that is not known is a mistake. */
static void check_spelling(void *context, const char *api_version, const char *kind,
                           json_t *problems)
{
    if (!strstr(api_version, CC_GROUP_SUFFIX))
        return;
    AUTO_FREE char *name = cc_name_of_kind(api_version, kind);
    json_auto_t *known = name ? cc_schema_load(name) : NULL;
    if (json_is_null(known)) {
        explain_unprovisionable(name, kind, problems);
        return;
    }

    AUTO_FREE char *given =
        text_format("%.*s/%s", (int)strcspn(api_version, "."), api_version, kind);
    struct suggestion suggestion = {.word = given};
    json_auto_t *names = cc_schema_names();
    const char *other;
    json_t *type;
    json_object_foreach (names, other, type)
        suggestion_offer(&suggestion, other);
    const char *best = suggestion.best;
    const char *meant_kind = best ? strchr(best, '/') + 1 : NULL;
    add_problem(problems, text_equal(meant_kind, kind) ? "apiVersion" : "kind",
                json_sprintf("there is no %s in %s", kind, api_version),
                best ? json_sprintf("did you mean %s in %.*s" CC_GROUP_SUFFIX "/" CC_VERSION "?",
                                    meant_kind, (int)strcspn(best, "/"), best)
                     : json_string("\"stackctl kinds --all\" lists the types, and \"stackctl kinds "
                                   "--fetch TYPE\" gets a newer one"));
}

static void check_required(const json_t *schema, const json_t *value, struct buffer *path,
                           json_t *problems)
{
    value = secret_content(value) ?: value;
    if (!schema || unknown_source(value))
        return;
    const json_t *required = json_is_object(value) ? json_object_get(schema, "required") : NULL;
    for (size_t i = 0; i < json_array_size(required); i++) {
        const char *name = json_string_value(json_array_get(required, i));
        const json_t *member = json_object_get(value, name);
        if (schema_member(schema, name) && (!member || json_is_null(member)))
            add_problem(problems, path->data,
                        json_sprintf("the required property \"%s\" is missing", name), NULL);
    }

    size_t length = path->length;
    for (size_t i = 0; i < json_array_size(value); i++) {
        path_add_index(path, i);
        check_required(schema_items(schema), json_array_get(value, i), path, problems);
        buffer_truncate(path, length);
    }
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)value, key, member) {
        path_add_key(path, key);
        check_required(schema_member(schema, key), member, path, problems);
        buffer_truncate(path, length);
    }
}

static void check_tags(const struct cc_type *type, const json_t *spec, json_t *problems)
{
    const json_t *given = type->tags ? json_object_get(spec, type->tags) : NULL;
    json_auto_t *tags = cc_tags_to_map(given);
    if (json_is_array(given) && !unknown_within(given) && !secret_within(given) &&
        json_object_size(tags) < json_array_size(given))
        add_problem(problems, type->kind.tags_path, json_string("two tags have the same key"),
                    NULL);
    size_t count = json_object_size(tags);
    json_decref(cc_take_marks(tags));
    if (json_object_size(tags) < count)
        add_problem(problems, type->kind.tags_path,
                    json_string("tags that begin with " ANNOTATION_PREFIX " or aws: cannot be set"),
                    NULL);
}

void cc_check(const struct cc_type *type, const json_t *manifest, json_t *problems)
{
    json_auto_t *spec = json_is_blank(json_at(manifest, "spec"))
                            ? json_object()
                            : json_share(json_at(manifest, "spec"));
    AUTO_BUFFER path = {0};
    buffer_add_text(&path, "spec");
    check_required(json_at(type->schema, "properties.spec"), spec, &path, problems);
    check_tags(type, spec, problems);
}

static void check(void *context, const json_t *manifest, json_t *problems)
{
    const struct cc_type *type = cc_type_of_manifest(manifest);
    if (type)
        cc_check(type, manifest, problems);
}

const struct catalog cc_catalog = {
    .schema = schema, .check_spelling = check_spelling, .check = check};
