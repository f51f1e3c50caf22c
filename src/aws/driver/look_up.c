/* Gives an externalRef the view of what it names or selects. */
#include "aws/driver/operations.h"

/* By id or ARN where the name looks like one, else by natural key, else by the tag Name. */
static bool find_by_name(struct aws_task *task, const char *name, struct object_list *ret,
                         struct error *err)
{
    const struct aws_table *table = task->table;
    const json_t *names = task->description->identity_names;
    const char *member = json_string_value(json_array_get(names, 0));
    bool is_id = text_starts_with(name, "arn:")
                     ? strcasestr(member, "arn") != NULL
                     : table->id_prefix && text_starts_with(name, table->id_prefix);
    if (is_id && json_array_size(names) == 1) {
        json_auto_t *identity = json_pack("{ss}", member, name);
        /* A name may begin as ids do, and is then refused as malformed. */
        if (!aws_find_by_identity(task->call, identity, ret, err) && err->kind != ERROR_INVALID)
            return false;
        if (ret->count)
            return true;
    }

    json_auto_t *spec = json_object();
    if (table->name_path)
        json_put(spec, table->name_path, json_string(name));
    json_auto_t *key = aws_key_of(table, spec);
    if (key)
        return aws_find_by_key(task, key, ret, err);
    json_auto_t *tags = json_pack("{ss}", "Name", name);
    return aws_find_by_tags(task, tags, NULL, ret, err);
}

static json_t *whole_view(const struct call *call, const struct object *object,
                          const json_t *reference)
{
    const char *name = json_text_at(reference, "metadata.name");
    json_t *view = json_pack("{ss, ss, s{ss, ss*}}", "apiVersion", call->kind->api_version, "kind",
                             call->kind->name, "metadata", "name", name ? name : object->id,
                             "namespace", json_text_at(reference, "metadata.namespace"));
    json_object_update(view, object->view);
    return view;
}

static int compare_ids(const void *left, const void *right)
{
    return strcmp((*(struct object *const *)left)->id, (*(struct object *const *)right)->id);
}

bool aws_present_found(const struct call *call, const json_t *reference, struct object_list *found,
                       json_t **ret, struct object_list *named, struct error *err)
{
    const char *name = json_text_at(reference, "metadata.name");
    named->unreadable = found->unreadable;
    if (!name) {
        if (found->count)
            qsort((void *)found->items, found->count, sizeof(struct object *), compare_ids);
        *ret = json_array();
        for (size_t i = 0; i < found->count; i++)
            json_array_append_new(*ret, whole_view(call, found->items[i], reference));
        return true;
    }

    const char *region = json_text_at(call->place, "at.region");
    if (!found->count)
        return error_set(err, ERROR_ABSENT, "there is no %s \"%s\" in account %s%s%s%s",
                         call->kind->name, name, json_text_at(call->place, "at.account"),
                         region ? ", " : "", region ?: "",
                         found->unreadable ? ", among those that may be read" : "");
    if (found->count > 1) {
        error_format(err, ERROR_INVALID,
                     "\"%s\" names %zu objects of kind %s, among them %s and %s", name,
                     found->count, call->kind->name, found->items[0]->id, found->items[1]->id);
        return error_hint(err, "give the id as the name");
    }
    *ret = whole_view(call, found->items[0], reference);
    *APPEND(named->items, named->count) = TAKE(found->items[0]);
    return true;
}

static bool find_selected(struct aws_task *task, const json_t *selector, struct object_list *ret,
                          struct error *err)
{
    if (!task->table->tagging || !aws_step_exists(&task->table->list))
        return error_set(err, ERROR_INVALID, "a %s cannot be selected by its tags",
                         task->table->kind);
    return aws_find_by_tags(task, json_at(selector, "matchLabels"),
                            json_at(selector, "matchExpressions"), ret, err);
}

bool aws_look_up(const struct call *call, const json_t *reference, json_t **ret,
                 struct object_list *named, struct error *err)
{
    AUTO_TASK task = {0};
    AUTO_OBJECTS found = {0};
    const char *name = json_text_at(reference, "metadata.name");
    return aws_task_open(call, &task, err) &&
           (name ? find_by_name(&task, name, &found, err)
                 : find_selected(&task, json_at(reference, "metadata.selector"), &found, err)) &&
           aws_present_found(call, reference, &found, ret, named, err);
}
