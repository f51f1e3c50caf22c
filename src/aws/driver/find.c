/* Finds objects that have no record: by key, by adoption fields or by tags. */
#include "aws/driver/operations.h"

/* What a listed object must have. Services ignore some filters, so we always check. */
struct criteria {
    const json_t *key;
    const json_t *tags;
    const json_t *expressions; /* a label selector's matchExpressions, over tags */
};

static bool meets_expression(const json_t *expression, const json_t *tags)
{
    const char *key = json_text_at(expression, "key");
    const char *operation = json_text_at(expression, "operator");
    const char *value = key ? json_string_value(json_object_get(tags, key)) : NULL;
    bool is_listed = json_strings_have(json_at(expression, "values"), value);
    if (text_equal(operation, "Exists"))
        return value != NULL;
    if (text_equal(operation, "DoesNotExist"))
        return value == NULL;
    return text_equal(operation, "In") ? is_listed : text_equal(operation, "NotIn") && !is_listed;
}

bool aws_tags_match(const json_t *tags, const json_t *labels, const json_t *expressions)
{
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)labels, key, value)
        if (!json_same(value, json_object_get(tags, key)))
            return false;
    for (size_t i = 0; i < json_array_size(expressions); i++)
        if (!meets_expression(json_array_get(expressions, i), tags))
            return false;
    return true;
}

static bool has_tags(const struct criteria *criteria, const json_t *tags)
{
    return aws_tags_match(tags, criteria->tags, criteria->expressions);
}

bool aws_find_by_identity(const struct call *call, const json_t *identity, struct object_list *ret,
                          struct error *err)
{
    struct object *object = NULL;
    if (!aws_read(call, identity, &object, err))
        return false;
    if (object)
        *APPEND(ret->items, ret->count) = object;
    return true;
}

bool aws_lists_whole_objects(const struct aws_table *table, const struct aws_step *step)
{
    return step->operation && text_equal(step->operation, table->read.operation) &&
           text_equal(step->at, table->read.at);
}

/* Where tags take a call of their own, making it first saves reading the objects of others. */
static bool rule_out_by_tags(struct aws_task *task, const json_t *item,
                             const struct criteria *criteria, bool *ret, struct error *err)
{
    const struct aws_table *table = task->table;
    if (criteria->key || !table->tagging || table->tagging->read || !table->arn)
        return true;
    json_t *arn = source_value(table->arn, item, task->variables);
    if (!arn)
        return true;
    aws_set_variable(task, "arn", arn);
    if (!aws_read_tags(task, err))
        return false;
    *ret = !task->tags || !has_tags(criteria, task->tags);
    return true;
}

/* A role that is limited to its own objects still lists everyone's. */
static bool pass_over_if_denied(const struct criteria *criteria, struct object_list *ret,
                                const struct error *err)
{
    bool passes = !criteria->key && err->kind == ERROR_DENIED;
    ret->unreadable += passes;
    return passes;
}

static bool consider(const struct call *call, const struct aws_step *step, const json_t *item,
                     const struct criteria *criteria, struct object_list *ret, struct error *err)
{
    AUTO_TASK task = {0};
    if (!aws_task_open(call, &task, err))
        return false;
    const struct aws_table *table = task.table;
    json_auto_t *identity =
        aws_identity_from(&task, step->gives ? step->gives : table->identity, item);
    if (!identity)
        return error_set(err, ERROR_FAILED, "AWS listed a %s without its identity", table->kind);
    aws_task_identify(&task, identity);

    bool is_ruled_out = false;
    if (!rule_out_by_tags(&task, item, criteria, &is_ruled_out, err))
        return pass_over_if_denied(criteria, ret, err);
    if (is_ruled_out)
        return true;

    json_auto_t *raw = aws_lists_whole_objects(table, step) ? json_share(item) : NULL;
    bool exists = false;
    if ((!raw && !aws_read_raw(&task, &raw, err)) || !aws_absorb(&task, raw, &exists, err))
        return !task.tags && pass_over_if_denied(criteria, ret, err);
    if (!exists || !has_tags(criteria, task.tags))
        return true;

    CLEANUP(object_free_at) struct object *object = NULL;
    if (!aws_complete(&task, &object, err))
        return false;
    /* Only its own search knows what matches a key that a hook makes. */
    if (!criteria->key || table->make_key || json_same(criteria->key, object->key))
        *APPEND(ret->items, ret->count) = TAKE(object);
    return true;
}

static bool gather(struct aws_task *task, const struct aws_step *step,
                   const struct criteria *criteria, struct object_list *ret, struct error *err)
{
    json_auto_t *reply = NULL;
    bool is_batched = step == &task->table->search && task->table->batch_search;
    if (is_batched ? !aws_search_batched(task, &reply, err)
                   : !aws_step_run(task, step, &reply, err))
        return false;
    if (json_is_object(reply))
        return consider(task->call, step, reply, criteria, ret, err);
    for (size_t i = 0; i < json_array_size(reply); i++)
        if (!consider(task->call, step, json_array_get(reply, i), criteria, ret, err))
            return false;
    return true;
}

bool aws_find_by_key(struct aws_task *task, const json_t *key, struct object_list *ret,
                     struct error *err)
{
    if (!aws_step_exists(&task->table->search)) {
        json_auto_t *identity = aws_locate(task, key);
        return !identity || aws_find_by_identity(task->call, identity, ret, err);
    }
    aws_put_key(task->spec, key);
    return gather(task, &task->table->search, &(struct criteria){.key = key}, ret, err);
}

bool aws_find_by_tags(struct aws_task *task, const json_t *tags, const json_t *expressions,
                      struct object_list *ret, struct error *err)
{
    json_t *filters = json_array();
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)tags, key, value)
        json_array_append_new(filters,
                              json_pack("{ss+, s[O]}", "name", "tag:", key, "values", value));
    aws_set_variable(task, "filters", filters);
    const struct criteria criteria = {.tags = tags, .expressions = expressions};
    return !task->table->tagging || !aws_step_exists(&task->table->list) ||
           gather(task, &task->table->list, &criteria, ret, err);
}

static bool find_by_adoption_fields(struct aws_task *task, const json_t *given,
                                    struct object_list *ret, struct error *err)
{
    const json_t *names = task->description->identity_names;
    json_auto_t *identity = aws_identity_members(task->description, given);
    json_auto_t *key = aws_key_of(task->table, given);
    if (json_object_size(identity) == json_array_size(names) && !(key && task->table->locate))
        return aws_find_by_identity(task->call, identity, ret, err);
    if (key)
        return aws_find_by_key(task, key, ret, err);
    AUTO_FREE char *needed = json_strings_join(names, " and ");
    return error_set(err, ERROR_INVALID, "the adoption-fields of a %s must give %s",
                     task->table->kind, needed);
}

static bool borrow_marks(const struct call *call, struct object *object, struct error *err)
{
    AUTO_TASK task = {0};
    return aws_task_resume(call, object, &task, err) &&
           task.table->borrow_marks(&task, &object->marks, err);
}

/* An object that was cut short between two spellings of its marks has both. */
static bool find_more_by_tags(struct aws_task *task, const json_t *tags, struct object_list *ret,
                              struct error *err)
{
    AUTO_OBJECTS more = {0};
    if (!aws_find_by_tags(task, tags, NULL, &more, err))
        return false;
    for (size_t i = 0; i < more.count; i++) {
        bool is_known = false;
        for (size_t j = 0; j < ret->count; j++)
            is_known |= text_equal(ret->items[j]->id, more.items[i]->id);
        if (!is_known)
            *APPEND(ret->items, ret->count) = TAKE(more.items[i]);
    }
    return true;
}

bool aws_find(const struct call *call, const struct query *query, struct object_list *ret,
              struct error *err)
{
    AUTO_TASK task = {0};
    if (!aws_task_open(call, &task, err))
        return false;
    if (query->marks) {
        json_auto_t *tags = aws_tags_for(query->marks, false);
        json_auto_t *slashless = aws_tags_for(query->marks, true);
        return aws_find_by_tags(&task, tags, NULL, ret, err) &&
               (!task.table->forbids_slash || find_more_by_tags(&task, slashless, ret, err));
    }

    size_t first = ret->count;
    if (query->key ? !aws_find_by_key(&task, query->key, ret, err)
                   : !find_by_adoption_fields(&task, query->adoption_fields, ret, err))
        return false;
    for (size_t i = first; task.table->borrow_marks && i < ret->count; i++)
        if (!borrow_marks(call, ret->items[i], err))
            return false;
    return true;
}
