/* Tags, and the marks among them. */
#include "aws/driver/operations.h"

const struct aws_tagging aws_tagging_by_arn = {
    .get = CALL("ListTagsForResource", "resourceARN=$arn", .at = "tags"),
    .put = CALL("TagResource", "resourceARN=$arn tags=$tags"),
    .drop = CALL("UntagResource", "resourceARN=$arn tagKeys=$keys"),
};

/* For where a key may have no slash. It is as long as the usual prefix, and is a stored format. */
#define SLASHLESS_PREFIX "stackctl.dev:"

bool aws_tag_is_mark(const char *key)
{
    return text_starts_with(key, ANNOTATION_PREFIX) || text_starts_with(key, SLASHLESS_PREFIX);
}

static bool has_mark(const json_t *keys)
{
    for (size_t i = 0; i < json_array_size(keys); i++)
        if (aws_tag_is_mark(json_string_value(json_array_get(keys, i))))
            return true;
    return false;
}

static bool is_set_by_aws(const char *key)
{
    return text_starts_with(key, "aws:");
}

json_t *aws_marks_in(const json_t *tags)
{
    json_auto_t *marks = json_object();
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)tags, key, value)
        if (aws_tag_is_mark(key))
            json_object_set(marks, key + strlen(ANNOTATION_PREFIX), value);
    return json_is_blank(marks) ? NULL : TAKE(marks);
}

json_t *aws_tags_for(const json_t *marks, bool is_slashless)
{
    json_t *tags = json_object();
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)marks, key, value) {
        AUTO_FREE char *name =
            text_format("%s%s", is_slashless ? SLASHLESS_PREFIX : ANNOTATION_PREFIX, key);
        json_object_set(tags, name, value);
    }
    return tags;
}

bool aws_forbids_slash(const struct aws_task *task)
{
    return task->table->forbids_slash && task->table->forbids_slash(task);
}

json_t *aws_user_tags(const json_t *tags)
{
    json_t *own = json_object();
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)tags, key, value)
        if (!aws_tag_is_mark(key) && !is_set_by_aws(key))
            json_object_set(own, key, value);
    return own;
}

bool aws_read_tags(struct aws_task *task, struct error *err)
{
    const struct aws_tagging *tagging = task->table->tagging;
    json_auto_t *pairs = NULL;
    if (tagging && tagging->read)
        pairs = json_share(json_at(task->raw, tagging->read));
    else if (tagging && !aws_step_run(task, &tagging->get, &pairs, err))
        return aws_failed_with(err, task->table->read.absent);
    task->tags = aws_pairs_to_map(pairs);
    return true;
}

/* A new map of all the tags to end with. AWS's own cannot be removed. */
static json_t *tags_to_reach(const struct aws_task *task, const json_t *user_tags,
                             const json_t *marks)
{
    json_t *wanted = aws_tags_for(marks, aws_forbids_slash(task));
    json_object_update(wanted, (json_t *)user_tags);
    const char *key;
    json_t *value;
    json_object_foreach (task->tags, key, value)
        if (is_set_by_aws(key))
            json_object_set(wanted, key, value);
    return wanted;
}

static bool put_tags(struct aws_task *task, const json_t *tags, struct error *err)
{
    aws_set_variable(task, "tags", json_share(tags));
    return json_is_blank(tags) || aws_step_run(task, &task->table->tagging->put, NULL, err);
}

static bool drop_tags(struct aws_task *task, const json_t *keys, struct error *err)
{
    aws_set_variable(task, "keys", json_share(keys));
    return json_is_blank(keys) || aws_step_run(task, &task->table->tagging->drop, NULL, err);
}

bool aws_write_tags(struct aws_task *task, const json_t *user_tags, const json_t *marks,
                    struct error *err)
{
    json_auto_t *wanted = tags_to_reach(task, user_tags, marks);
    json_auto_t *changed = json_object();
    json_auto_t *dropped = json_array();
    const char *key;
    json_t *value;
    json_object_foreach (wanted, key, value)
        if (!json_same(value, json_object_get(task->tags, key)))
            json_object_set(changed, key, value);
    json_object_foreach (task->tags, key, value)
        if (!json_object_get(wanted, key))
            json_array_append_new(dropped, json_string(key));
    if (json_is_blank(changed) && json_is_blank(dropped))
        return true;

    if (task->table->tagging->put_replaces)
        return json_is_blank(wanted) ? drop_tags(task, dropped, err) : put_tags(task, wanted, err);
    /* A mark goes last, so that a crash never leaves a retained object as held by its old stack. */
    if (has_mark(dropped))
        return put_tags(task, changed, err) && drop_tags(task, dropped, err);
    /* Other tags go first: that makes room, and IAM takes keys that differ only in case for one. */
    return drop_tags(task, dropped, err) && put_tags(task, changed, err);
}

bool aws_respell_marks(struct aws_task *task, struct error *err)
{
    json_auto_t *user_tags = aws_user_tags(task->tags);
    json_auto_t *marks = aws_marks_in(task->tags);
    return aws_write_tags(task, user_tags, marks, err);
}

json_t *aws_tags_slashless(const json_t *tags)
{
    json_auto_t *marks = aws_marks_in(tags);
    json_t *respelt = aws_tags_for(marks, true);
    json_object_update_new(respelt, aws_user_tags(tags));
    return respelt;
}
