/* What the compiler is told about AWS kinds: schemas, checks, and the edges between manifests. */
#include "aws/driver/operations.h"

struct linking {
    const json_t *manifest;
    const struct aws_reference *reference;
    json_t *links;
};

static json_t *schema(void *context, const char *api_version, const char *kind)
{
    const struct aws_table *table = aws_table_for(api_version, kind);
    return table ? json_incref(aws_describe(table)->schema) : NULL;
}

static bool is_slip_for(const char *given, const char *meant)
{
    enum { MOST_SLIPS = 2 };
    struct suggestion suggestion = {.word = given};
    suggestion_offer(&suggestion, meant);
    return suggestion.best && suggestion.distance <= MOST_SLIPS;
}

/* The service must be right, since real ones differ by a letter, as eks and ecs do. */
static void check_spelling(void *context, const char *api_version, const char *kind,
                           json_t *problems)
{
    if (aws_table_for(api_version, kind))
        return;
    AUTO_FREE char *service = text_copy_part(api_version, strcspn(api_version, "."));
    AUTO_FREE char *group = text_copy_part(api_version, strcspn(api_version, "/"));
    AUTO_FREE char *meant_group = text_format("%s" ACK_GROUP_SUFFIX, service);
    if (!is_slip_for(group, meant_group))
        return;

    const struct aws_table *table;
    for (size_t i = 0; (table = aws_table_at(i)); i++) {
        if (!text_equal(table->service, service) || !is_slip_for(kind, table->kind))
            continue;
        const char *path = text_equal(kind, table->kind) ? "apiVersion" : "kind";
        json_t *message = json_sprintf("there is no %s in %s", kind, api_version);
        json_t *hint = json_sprintf("did you mean %s in %s/" AWS_VERSION "? If not, give its CRD",
                                    table->kind, meant_group);
        json_array_append_new(
            problems, json_pack("{ss, so, so}", "path", path, "message", message, "hint", hint));
        return;
    }
}

static void check(void *context, const json_t *manifest, json_t *problems)
{
    const struct aws_table *table = aws_table_of_manifest(manifest);
    if (table)
        aws_check(aws_describe(table), manifest, problems);
}

/* The account is not known offline, so an ARN stands for the name that it ends in. */
static char *name_alias(const char *kind, const char *name)
{
    if (text_starts_with(name, "arn:"))
        for (const char *at = name; *at; at++)
            if (*at == '/' || *at == ':')
                name = at + 1;
    return text_format("aws:%s:%s", kind, name);
}

static char *own_alias(const json_t *manifest)
{
    const struct aws_table *table = aws_table_of_manifest(manifest);
    const char *name = table && table->name_path
                           ? json_text_at(json_at(manifest, "spec"), table->name_path)
                           : NULL;
    if (!name)
        return NULL;
    AUTO_FREE char *kind = text_format("%s/%s", table->service, table->kind);
    return name_alias(kind, name);
}

static void aliases(void *context, const json_t *manifest, json_t *ret)
{
    AUTO_FREE char *alias = own_alias(manifest);
    if (alias)
        json_strings_add(ret, alias);
}

static void add_link(const struct linking *linking, const char *alias, const char *where,
                     const char *name)
{
    json_t *link = json_pack("{ss, ss++}", "alias", alias, "path", "spec.", where, name);
    if (linking->reference && linking->reference->is_late)
        json_object_set_new(link, "late", json_true());
    json_array_append_new(linking->links, link);
}

/* `named` has the name, and perhaps the namespace, of a manifest. */
static void link_to_manifest(const struct linking *linking, const char *group, const char *kind,
                             const json_t *named, const char *where, const char *name)
{
    const char *target = json_text_at(named, "name");
    const char *namespace = json_text_at(named, "namespace");
    if (!target)
        return;
    if (!namespace)
    namespace = json_text_at(linking->manifest, "metadata.namespace");
    AUTO_FREE char *alias = catalog_alias(group, kind, namespace ? namespace : "", target);
    add_link(linking, alias, where, name);
}

static json_t *as_list(const json_t *value)
{
    return json_is_array(value) ? json_share(value) : json_pack("[O*]", value);
}

static bool link_reference(json_t *parent, const char *name, const char *where, void *context)
{
    const struct linking *linking = context;
    const char *kind = linking->reference->kind;
    size_t length = strcspn(kind, "/");
    AUTO_FREE char *group = text_format("%.*s" ACK_GROUP_SUFFIX, (int)length, kind);
    json_auto_t *references = as_list(json_object_get(parent, name));
    for (size_t i = 0; i < json_array_size(references); i++)
        link_to_manifest(linking, group, kind + length + 1,
                         json_at(json_array_get(references, i), "from"), where, name);
    return true;
}

static bool link_plain_field(json_t *parent, const char *name, const char *where, void *context)
{
    const struct linking *linking = context;
    AUTO_FREE char *own = own_alias(linking->manifest);
    json_auto_t *values = as_list(json_object_get(parent, name));
    for (size_t i = 0; i < json_array_size(values); i++) {
        const char *value = json_string_value(json_array_get(values, i));
        AUTO_FREE char *alias = value ? name_alias(linking->reference->kind, value) : NULL;
        if (alias && !text_equal(alias, own))
            add_link(linking, alias, where, name);
    }
    return true;
}

static bool link_secret(json_t *parent, const char *name, const char *where, void *context)
{
    link_to_manifest(context, "", "Secret", json_object_get(parent, name), where, name);
    return true;
}

static void links(void *context, const json_t *manifest, json_t *ret)
{
    const struct aws_table *table = aws_table_of_manifest(manifest);
    if (!table)
        return;
    json_t *spec = json_at(manifest, "spec");
    FOR_ROWS (row, table->references, fills) {
        struct linking linking = {manifest, row, ret};
        AUTO_FREE char *target = aws_reference_target(row);
        if (row->path)
            aws_visit(spec, row->path, link_reference, &linking);
        aws_visit(spec, target, link_plain_field, &linking);
    }
    FOR_ROWS (row, table->fields, path)
        if (row->is_selector)
            aws_visit(spec, row->path, link_secret, &(struct linking){manifest, NULL, ret});
}

const struct catalog aws_catalog = {
    .schema = schema,
    .check_spelling = check_spelling,
    .check = check,
    .aliases = aliases,
    .links = links,
};
