#include "engine/execute/needs.h"

#include "base/json.h"
#include "base/slot.h"
#include "engine/observe/readers.h"
#include "engine/state/edit.h"

/* What lies in a container depends on it, whether or not the manifest said so. */
static void add_dependency(struct state *state, struct record *user, const struct record *used)
{
    json_auto_t *tokens = json_array();
    json_array_extend(tokens, user->dependencies);
    json_strings_add(tokens, used->token);
    slot_take(&user->dependencies, json_strings_sorted(tokens));
    state_touch(state, user);
}

static void keep_for_contents(struct walk *walk, struct removal_task *removal)
{
    const struct contents *contents = &removal->contents;
    if (contents->kept) {
        removal_keep_for(&removal->decided, "it holds ", contents->kept);
        walk->run->report->yields_to_others = true;
    }
    for (size_t i = 0; i < contents->own.count; i++) {
        struct record *inside = contents->own.items[i];
        const struct node_task *node = walk_node(walk, inside->node);
        if (!inside->removal && inside->status == RECORD_CURRENT && node &&
            node->task.state == TASK_DONE)
            removal_keep_for(&removal->decided, "it holds ", inside->node);
        else if (inside != removal->decided.record)
            add_dependency(&walk->run->state, inside, removal->decided.record);
    }
}

/* A reader follows a replacement by its name, and loses nothing by that unless it is data. */
static bool is_owed_to_readers(const struct removal *removal)
{
    const struct record *record = removal->record;
    return removal->action == REMOVAL_DELETE && removal->can_be_kept &&
           (record->status == RECORD_CURRENT ||
            (record->status == RECORD_SUPERSEDED && (removal->kind_traits & KIND_HOLDS_DATA)));
}

static bool keep_for_readers(struct run *run, struct removal *removal, bool is_whole_stack,
                             struct error *err)
{
    if (!is_owed_to_readers(removal))
        return true;
    const char *reader = NULL;
    if (!readers_of(run, removal->record, &reader, err))
        return false;
    if (!reader)
        return true;
    run->report->yields_to_others = true;
    removal_keep_for(removal, "read by stack ", reader);
    return !is_whole_stack || readers_refuse(run, reader, removal->record, err);
}

bool keep_what_others_need(struct walk *walk, const struct record_list *leaving,
                           bool is_whole_stack)
{
    struct error err;
    for (size_t i = 0; i < leaving->count; i++) {
        keep_for_contents(walk, removal_task_of(leaving->items[i]));
        if (keep_for_readers(walk->run, leaving->items[i]->removal, is_whole_stack, &err))
            continue;
        for (size_t j = 0; j < leaving->count; j++)
            task_end(&removal_task_of(leaving->items[j])->task, TASK_BLOCKED, NULL);
        return run_halt(walk->run, &err);
    }
    return true;
}

bool check_is_emptied(struct removal_task *removal, const struct object *object, struct error *err)
{
    AUTO_CONTENTS contents = {0};
    if (!contents_read(removal->task.run, &removal->target.call, removal->decided.record, object,
                       &contents, err))
        return false;
    if (contents.kept) {
        error_format(err, ERROR_REFUSED, "it now holds %s", contents.kept);
        return task_give_up(&removal->task, TASK_REPLAN);
    }
    const char *inside = contents.own.count ? contents.own.items[0]->node : contents.nested;
    return !inside || error_set(err, ERROR_IN_USE, "it still holds %s", inside);
}
