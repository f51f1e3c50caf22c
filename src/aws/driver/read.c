/* Reads an object: the main read, its tags, then the settings that are managed. */
#include "aws/driver/openapi.h"
#include "aws/driver/operations.h"

static bool has_identity(const struct aws_task *task, const json_t *raw)
{
    json_auto_t *found = aws_identity_from(task, task->table->identity, raw);
    return found && aws_meets(found, json_at(task->variables, "identity"));
}

bool aws_read_raw(struct aws_task *task, json_t **ret, struct error *err)
{
    const struct aws_step *read = &task->table->read;
    json_auto_t *reply = NULL;
    if (!aws_step_run(task, read, &reply, err))
        return false;
    if (json_is_null(reply))
        return error_set(err, ERROR_FAILED, "the reply to %s has no %s", read->operation,
                         task->table->kind);

    *ret = json_is_array(reply) ? NULL : TAKE(reply);
    for (size_t i = 0; !*ret && i < json_array_size(reply); i++)
        if (has_identity(task, json_array_get(reply, i)))
            *ret = json_incref(json_array_get(reply, i));
    return true;
}

static enum object_state state_named(const struct aws_states *states, const char *word)
{
    if (text_is_one_of(word, states->ready))
        return OBJECT_READY;
    if (text_is_one_of(word, states->unready))
        return OBJECT_UNREADY;
    if (text_is_one_of(word, states->failed))
        return OBJECT_FAILED;
    return text_is_one_of(word, states->deleting) ? OBJECT_DELETING : OBJECT_PENDING;
}

/* An object that is meant to be stopped is ready once it is. */
static void judge_power(struct aws_task *task, const char *word)
{
    bool is_stopped = text_is_one_of(word, task->table->states.stopped);
    bool should_stop = aws_is_stopped(json_at(task->call->managed, "spec"));
    json_put(task->observed, "powerState", json_string(is_stopped ? "stopped" : "running"));
    if (is_stopped)
        task->state = should_stop ? OBJECT_READY : OBJECT_UNREADY;
}

static void judge_state(struct aws_task *task)
{
    const struct aws_states *states = &task->table->states;
    if (!states->path)
        return;
    const char *word = json_text_at(task->raw, states->path);
    json_auto_t *more =
        states->reason ? source_value(states->reason, task->raw, task->variables) : NULL;
    bool has_more = json_string_length(more) > 0;
    aws_set_state(task, state_named(states, word), "it is %s%s%s", word ? word : "in no state yet",
                  has_more ? ": " : "", has_more ? json_string_value(more) : "");
    if (states->stopped)
        judge_power(task, word);
}

static void copy_members(json_t *into, const json_t *from, const json_t *names)
{
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        const json_t *value = json_object_get(from, name);
        if (value)
            json_object_set_new(into, name, json_deep_copy(value));
    }
}

static void take_reply(struct aws_task *task, const struct aws_step *step, const json_t *reply)
{
    bindings_apply(step->gives, reply, task->variables, task->observed);
    bindings_apply(step->status, reply, task->variables, task->status);
}

static bool is_gone(const struct aws_task *task, const json_t *raw)
{
    const struct aws_table *table = task->table;
    if (!raw || (table->states.path &&
                 text_is_one_of(json_text_at(raw, table->states.path), table->states.gone)))
        return true;
    const json_t *known = json_at(task->variables, "identity.incarnation");
    const json_t *seen = table->incarnation ? json_at(raw, table->incarnation) : NULL;
    return known && seen && !json_same(known, seen);
}

static void complete_identity(struct aws_task *task)
{
    const struct aws_table *table = task->table;
    json_auto_t *identity = json_deep_copy(json_at(task->variables, "identity"));
    bindings_apply(table->identity, task->raw, task->variables, identity);
    if (table->incarnation && json_at(task->raw, table->incarnation))
        json_object_set(identity, "incarnation", json_at(task->raw, table->incarnation));
    aws_task_identify(task, identity);
}

/* Hooks may change `raw`, so no other task may have it. */
static bool absorb_own(struct aws_task *task, json_t *raw, bool *exists, struct error *err)
{
    const struct aws_table *table = task->table;
    *exists = !is_gone(task, raw);
    if (!*exists)
        return true;

    task->raw = json_incref(raw);
    aws_set_variable(task, "raw", json_incref(task->raw));
    complete_identity(task);
    json_t *arn = table->arn ? source_value(table->arn, raw, task->variables) : NULL;
    if (arn)
        aws_set_variable(task, "arn", arn);

    copy_members(task->observed, raw, task->description->plain_fields);
    copy_members(task->status, raw, task->description->plain_status);
    take_reply(task, &table->read, raw);
    judge_state(task);
    if (!task->tags && !aws_read_tags(task, err))
        return false;
    *exists = task->tags != NULL;
    return true;
}

bool aws_absorb(struct aws_task *task, const json_t *raw, bool *exists, struct error *err)
{
    json_auto_t *copy = json_deep_copy(raw);
    return absorb_own(task, copy, exists, err);
}

bool aws_read_setting(struct aws_task *task, const struct aws_setting *setting, struct error *err)
{
    json_auto_t *reply = NULL;
    if (aws_step_exists(&setting->get) && !aws_step_run(task, &setting->get, &reply, err))
        return false;
    if (reply)
        take_reply(task, &setting->get, reply);
    return true;
}

static bool is_wanted(const struct aws_task *task, const struct aws_setting *setting)
{
    const json_t *fields = aws_setting_fields(task->description, setting);
    for (size_t i = 0; i < json_array_size(fields); i++)
        if (aws_is_managed(task, json_string_value(json_array_get(fields, i))))
            return true;
    for (struct bindings each = {.words.rest = setting->get.gives}; bindings_next(&each);)
        if (aws_is_managed(task, each.target))
            return true;
    for (struct bindings each = {.words.rest = setting->get.status}; bindings_next(&each);)
        if (aws_is_demanded(task, each.target))
            return true;
    return false;
}

static json_t *tags_as_in_manifests(const json_t *schema, const json_t *tags)
{
    if (!json_object_get(schema, "items"))
        return json_share(tags);
    return spelling_as_pairs(tags, openapi_at(schema, "tagKey") != NULL);
}

static json_t *conditions_for(bool is_ready, const char *reason)
{
    static const char *const TYPES[] = {"ACK.ResourceSynced", "Ready"};
    json_t *conditions = json_array();
    for (size_t i = 0; i < COUNT_OF(TYPES); i++)
        json_array_append_new(conditions,
                              json_pack("{ss, ss, ss*}", "type", TYPES[i], "status",
                                        is_ready ? "True" : "False", "message", reason));
    return conditions;
}

/* Nearly every object has these, so all share them. */
static json_t *ready_conditions;

static void make_ready_conditions(void)
{
    ready_conditions = conditions_for(true, NULL);
}

static json_t *make_conditions(const struct aws_task *task)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_ready_conditions);
    return task->state == OBJECT_READY ? json_share(ready_conditions)
                                       : conditions_for(false, task->reason);
}

static json_t *make_view(const struct aws_task *task, const json_t *user_tags)
{
    const struct aws_description *description = task->description;
    const json_t *schema = openapi_at(description->schema, "spec");
    json_t *spec = openapi_prune(schema, task->observed);
    if (description->tags_path && !json_is_blank(user_tags))
        json_put(spec, description->tags_path,
                 tags_as_in_manifests(openapi_at(schema, description->tags_path), user_tags));

    json_t *status = json_copy(task->status);
    json_put(status, "ackResourceMetadata",
             aws_bind(task, "arn=$arn ownerAccountID=$account partition=$partition region=$region",
                      NULL));
    json_put(status, "conditions", make_conditions(task));
    return json_pack("{so, so}", "spec", spec, "status", status);
}

struct object *aws_object_so_far(const struct aws_task *task)
{
    const struct aws_description *description = task->description;
    json_auto_t *user_tags = aws_user_tags(task->tags);
    json_t *spec = openapi_prune(description->fields_schema, task->observed);
    FOR_ROWS (row, task->table->fields, path)
        if (row->is_pairs && json_at(spec, row->path))
            json_put(spec, row->path, aws_pairs_to_map(json_at(spec, row->path)));
    if (description->tags_path)
        json_put(spec, description->tags_path, json_incref(user_tags));

    struct object *object = NEW(struct object);
    char *id = aws_task_id(task, spec);
    object->identity = json_share(json_at(task->variables, "identity"));
    object->id = id ? id : json_canonical(object->identity);
    object->key = aws_key_of(task->table, spec);
    object->fields = json_pack("{so}", "spec", spec);
    object->view = make_view(task, user_tags);
    object->marks = aws_marks_in(task->tags);
    object->memo = json_pack("{sO, sO}", "raw", task->raw, "tags", task->tags);
    object->created_at = task->created_at;
    object->state = task->state;
    if (task->state != OBJECT_READY && task->reason)
        object->reason = text_copy(task->reason);
    return object;
}

bool aws_complete(struct aws_task *task, struct object **ret, struct error *err)
{
    FOR_SETTINGS (setting, task->table)
        if (task->state != OBJECT_DELETING && is_wanted(task, setting) &&
            !aws_read_setting(task, setting, err))
            return false;
    if (task->table->observe && !task->table->observe(task, err))
        return false;
    *ret = aws_object_so_far(task);
    return true;
}

bool aws_read(const struct call *call, const json_t *identity, struct object **ret,
              struct error *err)
{
    AUTO_TASK task = {0};
    if (!aws_task_open(call, &task, err))
        return false;
    aws_task_identify(&task, identity);

    json_auto_t *raw = NULL;
    bool exists = false;
    bool is_read = task.table->batch_filter ? aws_read_batched(&task, &raw, err)
                                            : aws_read_raw(&task, &raw, err);
    if (!is_read || !(task.table->batch_filter ? absorb_own(&task, raw, &exists, err)
                                               : aws_absorb(&task, raw, &exists, err)))
        return false;
    if (exists)
        return aws_complete(&task, ret, err);
    *ret = NULL;
    return true;
}

bool aws_read_other(struct aws_task *task, const char *kind, const json_t *identity,
                    struct object **ret, struct error *err)
{
    json_auto_t *nothing = json_object();
    struct call call = *task->call;
    call.kind = &aws_describe(aws_table_named(kind))->kind;
    call.managed = nothing;
    call.demanded = NULL;
    return aws_read(&call, identity, ret, err);
}

bool aws_marks_of(struct aws_task *task, const char *kind, const json_t *identity, json_t **ret,
                  struct error *err)
{
    CLEANUP(object_free_at) struct object *object = NULL;
    if (!aws_read_other(task, kind, identity, &object, err))
        return false;
    *ret = object ? json_incref(object->marks) : NULL;
    return true;
}
