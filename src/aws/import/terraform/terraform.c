#include "aws/cloudcontrol/schemas.h"
#include "aws/import/terraform/parts.h"

#include <string.h>

/* The attributes by which a part may name its owner. */
#define OWNER_NAMES "id arn name principal_arn"

void terraform_import_release(struct terraform_import *terraform)
{
    json_decref(terraform->subjects);
    json_decref(terraform->objects);
    json_decref(terraform->secrets);
}

/* NULL if an attribute is missing. */
static json_t *fill(const char *form, const json_t *attributes)
{
    AUTO_BUFFER text = {0};
    for (const char *at = form; *at; at++) {
        if (*at != '{') {
            buffer_add_char(&text, *at);
            continue;
        }
        size_t length = strcspn(++at, "}");
        const json_t *value = json_object_getn(attributes, at, length);
        if (!json_string_length(value))
            return NULL;
        buffer_add_text(&text, json_string_value(value));
        at += length;
    }
    return json_string(buffer_text(&text));
}

/* The awscc provider's types are Cloud Control's: awscc_ecs_cluster is "ecs/Cluster". */
static json_t *cloud_control_subject(const char *type, const json_t *attributes, json_t *types)
{
    if (json_is_blank(types)) {
        json_auto_t *names = cc_schema_names();
        const char *name;
        json_t *full;
        json_object_foreach (names, name, full) {
            AUTO_FREE char *key = text_copy(name);
            text_make_lower(key);
            json_object_set(types, key, full);
        }
    }
    AUTO_BUFFER key = {0};
    for (const char *at = type + strlen("awscc_"); *at; at++)
        if (*at != '_' || !strchr(buffer_text(&key), '/'))
            buffer_add_char(&key, *at == '_' ? '/' : *at);
    const char *full = json_string_value(json_object_get(types, buffer_text(&key)));
    AUTO_FREE char *form = full ? text_format("%s/{id}", full) : NULL;
    return form ? fill(form, attributes) : NULL;
}

static json_t *make_subject(const json_t *instance, json_t *cloud_control_types)
{
    const char *name = json_text_at(instance, "type");
    const json_t *attributes = json_at(instance, "attributes");
    const struct terraform_type *type = terraform_type_named(name);
    json_t *text = text_starts_with(name, "awscc_")
                       ? cloud_control_subject(name, attributes, cloud_control_types)
                       : NULL;
    for (struct words form = {.rest = type ? type->subject : NULL}; !text && words_next(&form);)
        text = fill(form.word, attributes);

    const char *region = json_text_at(attributes, "region");
    json_t *subject = json_pack(
        "{sO, sO, sO, so*, ss*, ss*}", "origin", json_at(instance, "address"), "block",
        json_at(instance, "block"), "label", json_at(instance, "label"), "text", text, "arn",
        json_text_at(attributes, "arn"), "region", region && *region ? region : NULL);
    if (json_is_true(json_at(instance, "isDeposed")))
        import_leave_out(subject, "it is deposed; apply in Terraform first");
    else if (!text && !type)
        import_leave_out(subject, "stackctl has no kind for %s", name);
    else if (!text && !type->owners)
        import_leave_out(subject, "the state does not give its id");
    return subject;
}

static char *owner_key(const char *type, const json_t *attributes, const char *attribute)
{
    const char *value = json_text_at(attributes, attribute);
    return value && *value ? text_format("%s %s", type, value) : NULL;
}

static void note_owner(json_t *owners, const json_t *instance, json_t *subject)
{
    for (struct words name = {.rest = OWNER_NAMES}; words_next(&name);) {
        AUTO_FREE char *key =
            owner_key(json_text_at(instance, "type"), json_at(instance, "attributes"), name.word);
        if (key && !json_object_get(owners, key))
            json_object_set_new(owners, key, json_array());
        if (key)
            json_array_append(json_object_get(owners, key), subject);
    }
}

static void find_owners(const json_t *owners, const json_t *instance, json_t *subject)
{
    const struct terraform_type *type = terraform_type_named(json_text_at(instance, "type"));
    if (!type || !type->owners)
        return;
    for (struct words link = {.rest = type->owners}; words_next(&link);) {
        char *owner_type = strchr(link.word, '=');
        *owner_type++ = '\0';
        AUTO_FREE char *key = owner_key(owner_type, json_at(instance, "attributes"), link.word);
        if (key && json_object_get(owners, key))
            json_object_set(subject, "owners", json_object_get(owners, key));
    }
    if (!json_at(subject, "owners"))
        import_leave_out(subject, "it is part of an object that this state does not manage");
}

/* A parameter's value counts as sensitive even if it is only a bucket's name, which AWS shows to
 * anyone who may list. */
static json_t *without_names(const json_t *candidates, const json_t *instances)
{
    AUTO_BUFFER names = {0};
    size_t index;
    json_t *each;
    json_array_foreach ((json_t *)instances, index, each)
        if (text_starts_with(json_text_at(each, "type"), "aws"))
            buffer_printf(&names, "%s\n%s\n", json_text_at(each, "attributes.id") ?: "",
                          json_text_at(each, "attributes.arn") ?: "");
    json_auto_t *seen = json_object();
    json_t *secrets = json_array();
    json_array_foreach ((json_t *)candidates, index, each) {
        const char *text = json_string_value(each);
        if (!json_object_get(seen, text) && !strstr(buffer_text(&names), text))
            json_array_append(secrets, each);
        json_object_set_new(seen, text, json_true());
    }
    return secrets;
}

bool terraform_read(const char *name, const char *bytes, size_t length,
                    struct terraform_import *ret, struct error *err)
{
    json_auto_t *instances = NULL;
    json_auto_t *sensitive = json_array();
    if (!terraform_list_instances(name, bytes, length, &instances, sensitive, err))
        return false;
    *ret =
        (struct terraform_import){json_array(), json_array(), without_names(sensitive, instances)};

    json_auto_t *cloud_control_types = json_object();
    json_auto_t *owners = json_object();
    size_t index;
    json_t *instance;
    json_array_foreach (instances, index, instance) {
        json_t *subject = make_subject(instance, cloud_control_types);
        json_array_append_new(ret->subjects, subject);
        if (import_holds_secret(json_at(subject, "text"), ret->secrets))
            import_leave_out(subject, "its name is a secret");
        if (json_at(subject, "text") || json_at(subject, "error")) {
            json_array_append(ret->objects, subject);
            note_owner(owners, instance, subject);
        }
    }
    json_array_foreach (instances, index, instance)
        find_owners(owners, instance, json_array_get(ret->subjects, index));
    return true;
}

/* Gives {block: the address of an instance that has failed, or null}. */
static json_t *leave_out_whole_blocks(json_t *subjects)
{
    json_t *blocks = json_object();
    size_t index;
    json_t *subject;
    json_array_foreach (subjects, index, subject) {
        const char *block = json_text_at(subject, "block");
        if (!json_is_string(json_object_get(blocks, block)))
            json_object_set(blocks, block,
                            json_at(subject, "error") ? json_at(subject, "origin") : json_null());
    }
    json_array_foreach (subjects, index, subject) {
        const json_t *failed = json_object_get(blocks, json_text_at(subject, "block"));
        if (json_is_string(failed))
            import_leave_out(subject, "it is in one block with %s", json_string_value(failed));
    }
    return blocks;
}

char *terraform_settle(struct terraform_import *terraform)
{
    json_decref(leave_out_whole_blocks(terraform->objects));
    size_t index;
    json_t *each;
    json_array_foreach (terraform->subjects, index, each)
        for (size_t i = 0; i < json_array_size(json_at(each, "owners")); i++) {
            const json_t *owner = json_array_get(json_at(each, "owners"), i);
            if (json_at(owner, "error"))
                import_leave_out(each, "it is part of %s", json_text_at(owner, "origin"));
        }

    json_auto_t *blocks = leave_out_whole_blocks(terraform->subjects);
    AUTO_BUFFER text = {0};
    buffer_add_text(
        &text, "# Delete the resource blocks that these name, and apply. Terraform then forgets\n"
               "# their objects, and destroys none.\n");
    const char *block;
    json_object_foreach (blocks, block, each)
        if (json_is_null(each))
            buffer_printf(&text,
                          "\nremoved {\n  from = %s\n  lifecycle {\n    destroy = false\n  }\n}\n",
                          block);
    return buffer_take(&text);
}
