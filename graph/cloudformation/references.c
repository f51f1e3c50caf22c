/* Ref and Fn::GetAtt. */
#include "graph/cloudformation/internal.h"
#include "graph/schema/schema.h"

#include <ctype.h>
#include <string.h>

#define RESERVED                                                                                   \
    "true false null in as break const continue else for function if import let loop package "     \
    "namespace return var void while "                                                             \
    "each runtime schema params aws base64 cel hash json lists optional random strings ip"

char *template_variable(const char *id)
{
    bool is_usable = isalpha((unsigned char)*id) && !text_is_one_of(id, RESERVED);
    AUTO_BUFFER name = {0};
    buffer_add_text(&name, is_usable ? "" : "_");
    /* A single one stands before the part of a resource that is several nodes. */
    for (; *id; id++)
        if (isalnum((unsigned char)*id) || *id == '_')
            buffer_add_char(&name, *id);
        else
            buffer_add_text(&name, "__");
    return buffer_take(&name);
}

static json_t *name_of(const struct template_stack *stack)
{
    AUTO_FREE char *name = text_format("%s/%s", stack->conversion->name, stack->prefix);
    name[strlen(name) - 1] = '\0';
    for (char *slash; (slash = strchr(name, '/'));)
        *slash = '-';
    return json_string(name);
}

/* Templates take it apart for a unique suffix, so it has the real form, and never changes. */
json_t *stack_id_of(struct template_stack *stack)
{
    const struct conversion *conversion = stack->conversion;
    json_auto_t *name = name_of(stack);
    AUTO_FREE char *whole = stack_name(conversion->project->scope, conversion->project->namespace,
                                       NULL, json_string_value(name));
    AUTO_FREE char *aws = json_canonical(conversion->aws);
    AUTO_FREE char *seed = text_format("%s %s", aws, whole);
    json_auto_t *parts =
        json_pack("[sOsOsOsOso]", "arn:", json_at(conversion->aws, "partition"),
                  ":cloudformation:", json_at(conversion->aws, "region"), ":",
                  json_at(conversion->aws, "accountID"), ":stack/", name, "/", derived_uid(seed));
    return value_concatenate(parts);
}

/* NULL if it is none of them. */
static json_t *pseudo_parameter(struct template_stack *stack, const char *name)
{
    static const char *const FROM_ACCOUNT[][2] = {{"AWS::AccountId", "accountID"},
                                                  {"AWS::Region", "region"},
                                                  {"AWS::Partition", "partition"}};
    const json_t *aws = stack->conversion->aws;
    for (size_t i = 0; i < COUNT_OF(FROM_ACCOUNT); i++)
        if (text_equal(name, FROM_ACCOUNT[i][0]))
            return json_share(json_object_get(aws, FROM_ACCOUNT[i][1]));
    if (text_equal(name, "AWS::URLSuffix"))
        return json_string(text_equal(json_text_at(aws, "partition"), "aws-cn") ? "amazonaws.com.cn"
                                                                                : "amazonaws.com");
    if (text_equal(name, "AWS::StackName"))
        return name_of(stack);
    if (text_equal(name, "AWS::StackId"))
        return stack_id_of(stack);
    if (text_equal(name, "AWS::NotificationARNs"))
        return json_array();
    return text_equal(name, "AWS::NoValue") ? json_null() : NULL;
}

/* Gives NULL if the resource can be read, and else what stands for its value. */
static json_t *check_resource(struct template_stack *stack, const char *id, struct written where)
{
    struct written resource = written_entry(stack, "Resources", id);
    if (!resource.value) {
        json_auto_t *names = json_object();
        json_object_update(names, (json_t *)written_section(stack, "Resources").value);
        json_object_update(names, (json_t *)written_section(stack, "Parameters").value);
        return refuse_name(stack, where, "resource or parameter", id, names);
    }
    json_object_set_new(stack->referenced, id, json_true());
    if (is_included(stack, resource))
        return NULL;
    return stack->conversion->account
               ? refuse(stack, where, NULL, "the resource %s is left out by its condition", id)
               : not_known(stack, id);
}

/* For a resource whose value comes from none of its nodes. */
static void await_resource(struct template_stack *stack, const char *id)
{
    AUTO_FREE char *full = text_format("%s%s", stack->prefix, id);
    if (stack->awaited)
        json_strings_add(stack->awaited, full);
}

static char *status_of(const struct template_stack *stack, const char *id)
{
    AUTO_FREE char *full = text_format("%s%s", stack->prefix, id);
    AUTO_FREE char *variable = template_variable(full);
    return text_format("%s.status", variable);
}

static const char *type_of(const struct template_stack *stack, const char *id)
{
    return json_text_at(written_entry(stack, "Resources", id).value, "Type") ?: "";
}

json_t *reference_to(struct template_stack *stack, const char *name, struct written where)
{
    if (written_entry(stack, "Parameters", name).value)
        return parameter_value(stack, name);
    json_t *other = pseudo_parameter(stack, name) ?: check_resource(stack, name, where);
    if (other)
        return other;
    enum resource_class class = class_of(type_of(stack, name));
    AUTO_FREE char *status = status_of(stack, name);
    if (class != RESOURCE_PLAIN && class != RESOURCE_CUSTOM)
        await_resource(stack, name);
    if (class == RESOURCE_PLAIN || class == RESOURCE_CUSTOM || class == RESOURCE_CLUSTER)
        return expression_new(SORT_TEXT, "%s.ref", status);
    struct template_stack *child = class == RESOURCE_NESTED ? nested_stack(stack, name) : NULL;
    return child ? stack_id_of(child) : json_string(name);
}

static json_t *nested_attribute(struct template_stack *stack, const char *id, const char *attribute,
                                struct written where)
{
    if (!text_starts_with(attribute, "Outputs."))
        return refuse(stack, where, NULL,
                      "a nested stack has only attributes of the form Outputs.NAME");
    struct template_stack *child = nested_stack(stack, id);
    await_resource(stack, id);
    return child ? stack_output(child, attribute + strlen("Outputs."), where)
                 : not_known(stack, id);
}

static json_t *typed_attribute(struct template_stack *stack, const char *id, const char *type,
                               const char *attribute, struct written where)
{
    json_auto_t *whole = schema_of_type(stack->conversion, type);
    if (!whole)
        return not_known(stack, id);
    const json_t *schema = json_at(whole, "properties.status");
    AUTO_FREE char *copy = text_copy(attribute);
    char *rest = copy;
    for (const char *name; (name = strsep(&rest, "."));) {
        const json_t *members = json_object_get(schema, "properties");
        schema = json_object_get(members, name);
        AUTO_FREE char *what = text_format("attribute of %s named", type);
        if (!schema)
            return refuse_name(stack, where, what, name, members);
    }
    AUTO_FREE char *status = status_of(stack, id);
    const char *kind = json_text_at(schema, "type");
    if (text_is_one_of(kind, "integer number boolean"))
        return expression_new(SORT_TEXT, "string(%s.%s)", status, attribute);
    enum sort sort = text_equal(kind, "string")                        ? SORT_TEXT
                     : schema_has_type(schema_items(schema), "string") ? SORT_LIST
                                                                       : SORT_ANY;
    return expression_new(sort, "%s.%s", status, attribute);
}

/* CDK reads every attribute of its cluster, and its handler gives empty text for those that are not
 * set. */
static json_t *cluster_attribute(struct template_stack *stack, const char *id,
                                 const char *attribute, struct written where)
{
    AUTO_FREE char *status = status_of(stack, id);
    await_resource(stack, id);
    if (text_equal(attribute, "OpenIdConnectIssuer"))
        return expression_new(SORT_TEXT, "%s.OpenIdConnectIssuerUrl.replace(\"https://\", \"\")",
                              status);
    if (text_equal(attribute, "EncryptionConfigKeyArn"))
        return expression_new(SORT_TEXT, "%s.?EncryptionConfigKeyArn.orValue(\"\")", status);
    return typed_attribute(stack, id, "AWS::EKS::Cluster", attribute, where);
}

json_t *attribute_of(struct template_stack *stack, const char *id, const char *attribute,
                     struct written where)
{
    json_t *instead = check_resource(stack, id, where);
    if (instead)
        return instead;
    AUTO_FREE char *status = status_of(stack, id);
    json_auto_t *name = json_string(attribute);
    AUTO_FREE char *quoted = value_to_cel(name);
    switch (class_of(type_of(stack, id))) {
    case RESOURCE_PLAIN:
        return typed_attribute(stack, id, type_of(stack, id), attribute, where);
    case RESOURCE_CUSTOM:
        return expression_new(SORT_ANY, "%s.Data[%s]", status, quoted);
    case RESOURCE_NESTED:
        return nested_attribute(stack, id, attribute, where);
    case RESOURCE_CLUSTER:
        return cluster_attribute(stack, id, attribute, where);
    default:
        return text_equal(attribute, "Id")
                   ? reference_to(stack, id, where)
                   : refuse(stack, where, NULL, "%s has no attribute %s", id, attribute);
    }
}
