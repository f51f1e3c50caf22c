/* An object that names no security group or key gets AWS's default one, whose id holds only in this
 * account. So the file names none either. One that may not be read is kept. */
#include "aws/import/parts.h"

struct checker {
    struct driver *direct;
    const json_t *place;
};

static bool has_text(const struct checker *checker, const char *kind, const char *member,
                     const json_t *id, const char *path, const char *text)
{
    json_auto_t *nothing = json_object();
    json_auto_t *identity = json_pack("{sO}", member, id);
    const struct call call = {checker->direct, &aws_describe(aws_table_named(kind))->kind,
                              checker->place, .managed = nothing};
    CLEANUP(object_free_at) struct object *object = NULL;
    struct error kept_then;
    return aws_read(&call, identity, &object, &kept_then) && object &&
           text_equal(json_text_at(object->memo, path), text);
}

static bool is_default_key(const struct checker *checker, const char *field, const json_t *value)
{
    const char *arn = json_string_value(value);
    return strcasestr(field, "kms") && text_starts_with(arn, "arn:") && strstr(arn, ":key/") &&
           has_text(checker, "kms/Key", "keyID", value, "raw.keyManager", "AWS");
}

static void drop_keys(const struct checker *checker, json_t *parent)
{
    for (size_t i = 0; i < json_array_size(parent); i++)
        drop_keys(checker, json_array_get(parent, i));
    const char *field;
    json_t *value;
    void *next;
    json_object_foreach_safe (parent, next, field, value) {
        if (is_default_key(checker, field, value))
            json_object_del(parent, field);
        else
            drop_keys(checker, value);
    }
}

/* Only at the top of the spec: where a group is named deeper down, it is required. */
static void drop_groups(const struct checker *checker, const struct aws_table *table, json_t *spec)
{
    FOR_ROWS (row, table->references, fills) {
        AUTO_FREE char *field = aws_reference_target(row);
        const json_t *groups = json_object_get(spec, field);
        if (text_equal(row->kind, "ec2/SecurityGroup") && json_array_size(groups) == 1 &&
            has_text(checker, row->kind, "id", json_array_get(groups, 0), "raw.groupName",
                     "default"))
            json_object_del(spec, field);
    }
}

void import_drop_defaults(struct driver *direct, struct imported *imported)
{
    const struct checker checker = {direct, imported->place};
    json_t *spec = json_deep_copy(json_at(imported->object->view, "spec"));
    drop_keys(&checker, spec);
    if (imported->description)
        drop_groups(&checker, imported->description->table, spec);
    json_put(imported->object->view, "spec", spec);
}
