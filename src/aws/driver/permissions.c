/* The IAM actions that a kind's table can lead to. */
#include "aws/action.h"
#include "aws/driver/operations.h"

struct gathering {
    const struct aws_table *table;
    bool only_reads;
    json_t *actions; /* borrowed */
};

static void add_actions(json_t *list, const char *actions)
{
    for (struct words each = {.rest = actions}; words_next(&each);)
        json_strings_add(list, each.word);
}

static void add_operation(const struct gathering *gathering, const char *operation)
{
    if (!operation)
        return;
    const char *colon = strchr(operation, ':');
    const char *name = colon ? colon + 1 : operation;
    AUTO_FREE char *other = colon ? text_copy_part(operation, (size_t)(colon - operation)) : NULL;
    const struct aws_service *service =
        aws_service_find(other ?: gathering->table->api ?: gathering->table->service);
    AUTO_FREE char *actions = aws_actions_of(service, name);
    if (!gathering->only_reads || aws_operation_only_reads(name))
        add_actions(gathering->actions, actions);
}

static void add_steps(const struct gathering *gathering)
{
    const struct aws_table *table = gathering->table;
    const struct aws_step *steps[] = {&table->create, &table->read, &table->search, &table->list,
                                      &table->destroy};
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        add_operation(gathering, steps[i]->operation);
    FOR_SETTINGS (setting, table) {
        add_operation(gathering, setting->get.operation);
        add_operation(gathering, setting->put.operation);
        add_operation(gathering, setting->change.operation);
        add_operation(gathering, setting->remove.operation);
    }
    if (table->tagging) {
        add_operation(gathering, table->tagging->get.operation);
        add_operation(gathering, table->tagging->put.operation);
        add_operation(gathering, table->tagging->drop.operation);
    }
    if (table->job)
        add_operation(gathering, table->job->get.operation);
    FOR_ROWS (row, table->contents, kind)
        add_operation(gathering, row->list.operation);
    for (struct words call = {.rest = table->hook_calls}; words_next(&call);)
        if (!strchr(call.word, '/'))
            add_operation(gathering, call.word);
}

static void add_reads_of(const char *kind, json_t *actions)
{
    const struct aws_table *table = aws_table_named(kind);
    if (table)
        add_steps(&(struct gathering){table, true, actions});
}

/* A text where an object should be is an expression, which may give anything. */
static bool may_set(const json_t *value, const char *path)
{
    if (!value || json_is_null(value))
        return false;
    if (!*path || json_is_string(value))
        return true;
    for (size_t i = 0; i < json_array_size(value); i++)
        if (may_set(json_array_get(value, i), path))
            return true;
    size_t length = strcspn(path, ".");
    return may_set(json_object_getn(value, path, length), path + length + (path[length] == '.'));
}

/* By itself, or through a reference that fills it. */
static bool may_set_any(const struct aws_table *table, const json_t *spec, const char *fields)
{
    for (struct words field = {.rest = fields}; words_next(&field);) {
        if (may_set(spec, field.word))
            return true;
        FOR_ROWS (row, table->references, fills) {
            AUTO_FREE char *target = aws_reference_target(row);
            if (row->path && text_equal(target, field.word) && may_set(spec, row->path))
                return true;
        }
    }
    return false;
}

json_t *aws_list_permissions(const json_t *template, bool only_reads)
{
    const struct aws_table *table = aws_table_of_manifest(template);
    if (!table)
        return NULL;
    const json_t *spec = json_at(template, "spec");
    json_t *own = json_array();
    json_t *implied = json_array();
    add_steps(&(struct gathering){table, only_reads, own});
    const json_t *empties = lifecycle_value(json_at(template, "metadata.annotations"),
                                            ANNOTATION_PREFIX "empty-on-delete");
    if (!only_reads && empties && !text_equal(json_string_value(empties), "false"))
        for (struct words call = {.rest = table->emptying_calls}; words_next(&call);)
            add_operation(&(struct gathering){table, false, own}, call.word);
    FOR_ROWS (row, table->contents, kind)
        add_reads_of(row->kind, own);
    for (struct words call = {.rest = table->hook_calls}; words_next(&call);)
        if (strchr(call.word, '/'))
            add_reads_of(call.word, own);

    FOR_ROWS (row, table->references, fills) {
        /* What a reference names may be outside the stack, and is then looked up. */
        if (row->path && may_set(spec, row->path))
            add_reads_of(row->kind, own);
        AUTO_FREE char *target = aws_reference_target(row);
        if (!only_reads && !row->is_not_passed &&
            text_is_one_of(row->kind, "iam/Role iam/InstanceProfile") &&
            may_set_any(table, spec, target))
            json_strings_add(implied, "iam:PassRole");
    }
    FOR_ROWS (row, table->needs, actions)
        if ((!only_reads || row->is_for_reading) &&
            (!row->fields || may_set_any(table, spec, row->fields)))
            add_actions(implied, row->actions);
    return json_pack("{so, so}", "own", own, "implied", implied);
}
