/* Lists what AWS would delete along with an object. Unmarked objects are left out, as AWS makes
 * such add-ons and access entries by itself. */
#include "aws/driver/operations.h"

static bool add_if_marked(struct aws_task *task, const struct aws_content *row, const json_t *item,
                          json_t *found, struct error *err)
{
    json_auto_t *identity = aws_bind(task, row->list.gives, item);
    CLEANUP(object_free_at) struct object *object = NULL;
    if (!aws_read_other(task, row->kind, identity, &object, err))
        return false;
    if (object && object->state != OBJECT_DELETING && !json_is_blank(object->marks))
        json_array_append_new(found,
                              json_pack("{ss, ss, sO}", "kind", aws_table_named(row->kind)->kind,
                                        "id", object->id, "marks", object->marks));
    return true;
}

bool aws_contents(const struct call *call, const struct object *object, json_t *ret,
                  struct error *err)
{
    AUTO_TASK task = {0};
    if (!aws_task_resume(call, object, &task, err))
        return false;
    FOR_ROWS (row, task.table->contents, kind) {
        json_auto_t *items = NULL;
        bool is_listed = aws_step_run(&task, &row->list, &items, err);
        for (size_t i = 0; is_listed && i < json_array_size(items); i++)
            is_listed = add_if_marked(&task, row, json_array_get(items, i), ret, err);
        /* Only a refusal that will stand is passed over. */
        if (!is_listed && err->kind != ERROR_DENIED && err->kind != ERROR_FAILED)
            return false;
        if (!is_listed)
            json_array_append_new(ret, json_pack("{ss}", "kind", aws_table_named(row->kind)->kind));
    }
    return true;
}
