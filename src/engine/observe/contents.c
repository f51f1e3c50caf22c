#include "engine/observe/contents.h"

#include "base/json.h"
#include "base/text.h"
#include "engine/observe/other_stacks.h"
#include "engine/plan/peers.h"
#include "resource/marks.h"

#include <stdlib.h>

void contents_release(struct contents *contents)
{
    record_list_release(&contents->own);
    free(contents->kept);
    free(contents->nested);
}

static struct record *held_by_label(const struct state *state, const char *label)
{
    for (size_t i = 0; i < state->records.count; i++) {
        struct record *record = state->records.items[i];
        AUTO_FREE char *own = record_is_held(record) && record->id ? record_label(record) : NULL;
        if (text_equal(own, label))
            return record;
    }
    return NULL;
}

static bool sort_entry(struct run *run, const struct call *call, const json_t *entry,
                       struct contents *contents, struct error *err)
{
    const char *kind = json_text_at(entry, "kind");
    const char *id = json_text_at(entry, "id");
    const struct object marked = {.marks = json_object_get(entry, "marks")};
    const char *stack = object_mark(&marked, MARK_STACK);
    bool is_retained = object_mark(&marked, MARK_RETAINED);
    if (!is_retained && text_equal(object_mark(&marked, MARK_HOLDER), state_holder(&run->state))) {
        struct record *own = state_by_token(&run->state, object_mark(&marked, MARK_TOKEN) ?: "");
        if (own)
            record_list_add(&contents->own, own);
        return true;
    }

    AUTO_FREE char *label = object_label(call->place, kind, id);
    struct record *own =
        json_is_true(json_at(entry, "isInherited")) ? held_by_label(&run->state, label) : NULL;
    if (own) {
        record_list_add(&contents->own, own);
        return true;
    }
    bool is_nested = false;
    if (contents->kept || peers_delete(run->options->peers, label))
        return true;
    /* Another holder under this stack's own name is not nested in it. */
    if (!is_retained && !mark_is_of(stack, run->session->name) &&
        !other_stacks_is_nested(run, stack, run->session->name, &is_nested, err))
        return false;
    char **slot = is_nested ? &contents->nested : &contents->kept;
    if (!*slot)
        *slot = text_format("%s \"%s\"%s%s", kind, id,
                            is_retained ? ", which is retained"
                            : stack     ? " of stack "
                                        : ", which no stack owns",
                            stack && !is_retained ? stack : "");
    return true;
}

bool contents_read(struct run *run, const struct call *call, const struct record *record,
                   const struct object *object, struct contents *ret, struct error *err)
{
    if (!(call->kind->traits & KIND_IS_CONTAINER) || object->state == OBJECT_DELETING)
        return true;
    json_auto_t *entries = json_array();
    if (!UNLOCKED(&run->scheduler, call->driver->ops->contents(call, object, entries, err)))
        return error_wrap(err, "looking for what %s \"%s\" holds", record->kind, record->id);

    json_auto_t *unlisted = json_array();
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        if (!json_text_at(entry, "id"))
            json_strings_add(unlisted, json_text_at(entry, "kind"));
        else if (!sort_entry(run, call, entry, ret, err))
            return false;
    }
    AUTO_FREE char *kinds = json_strings_join(unlisted, ", ");
    if (*kinds && run->is_dry && !ret->kept)
        run_warn(run, record->node,
                 "%s \"%s\" is deleted with all that it holds, and these kinds may not be listed: "
                 "%.300s",
                 record->kind, record->id, kinds);
    return true;
}
