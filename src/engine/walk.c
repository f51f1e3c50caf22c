/* Takes a stack's items as they come, and keeps track of which nodes there are. */
#include "engine/walk.h"

#include "base/slot.h"
#include "engine/observe/references.h"

#include <string.h>

struct job *walk_job(const struct walk *walk, const char *key)
{
    return key ? table_get(&walk->by_key, key) : NULL;
}

struct job *walk_listed_job(const struct walk *walk, const json_t *keys, size_t index)
{
    return walk_job(walk, json_string_value(json_array_get(keys, index)));
}

struct job *walk_job_named(const struct walk *walk, const json_t *manifest)
{
    AUTO_FREE char *alias = manifest_alias(manifest);
    return alias ? table_get(&walk->by_alias, alias) : NULL;
}

static bool has_key_or_outer(const json_t *keys, const char *key)
{
    for (size_t length = 0; key[length];) {
        length += 1 + strcspn(key + length + 1, "/[");
        if (json_object_getn(keys, key, length))
            return true;
    }
    return false;
}

static const json_t *unreached_keys(struct walk *walk)
{
    if (!walk->unreached) {
        json_auto_t *keys = expansion_unreached(walk->expansion);
        walk->unreached = json_object();
        for (size_t i = 0; i < json_array_size(keys); i++)
            json_object_set_new(walk->unreached, json_string_value(json_array_get(keys, i)),
                                json_true());
    }
    return walk->unreached;
}

bool walk_lacks_node(struct walk *walk, const char *node)
{
    const struct job *job = walk_job(walk, node);
    if (job)
        return job->item->type == ITEM_SKIPPED || job->item->type == ITEM_EXTERNAL;
    return !has_key_or_outer(walk->undecided, node) &&
           !has_key_or_outer(unreached_keys(walk), node);
}

static void end_broken(struct walk *walk, struct job *job)
{
    const struct error *problem = job->item->problem;
    /* A field that is missing now may be there at the next run. */
    bool may_mend = problem->kind == ERROR_ABSENT && walk->run->options->never_waits;
    if (may_mend && walk->run->is_plan) {
        task_describe(&job->task, ACTION_SKIP, "unknown", problem->message);
        task_end(&job->task, TASK_DONE, NULL);
    } else {
        task_end(&job->task, may_mend ? TASK_OPEN : TASK_FAILED, problem);
    }
}

static void add_job(struct walk *walk, struct item *item)
{
    struct job *job = job_new(walk, item);
    table_put(&walk->by_key, item->key, job);
    *APPEND(walk->jobs, walk->job_count) = job;
    if (item->type == ITEM_DEFERRED || item->type == ITEM_BROKEN)
        json_object_set_new(walk->undecided, item->key, json_true());

    job->alias = manifest_alias(item->manifest);
    if (job->alias && (item->type == ITEM_OBJECT || !table_get(&walk->by_alias, job->alias)))
        table_put(&walk->by_alias, job->alias, job);
}

static void start_job(struct walk *walk, struct job *job)
{
    const struct item *item = job->item;
    if (item->type == ITEM_OBJECT || item->type == ITEM_EXTERNAL) {
        task_start(&job->task);
    } else if (item->type == ITEM_BROKEN) {
        end_broken(walk, job);
    } else {
        task_describe(&job->task, ACTION_SKIP, item->type == ITEM_SKIPPED ? "condition" : "unknown",
                      item->reason);
        task_end(&job->task, TASK_DONE, NULL);
    }
}

/* All that have come are known before any starts, so a collection is never seen half there. */
static void take_items(struct walk *walk)
{
    size_t first = walk->job_count;
    for (struct item *item; (item = expansion_next(walk->expansion));)
        add_job(walk, item);
    slot_take(&walk->unreached, NULL);
    for (size_t i = first; i < walk->job_count; i++)
        start_job(walk, walk->jobs[i]);
}

void walk_settle(struct walk *walk, struct job *job)
{
    if (job->is_settled)
        return;
    job->is_settled = true;
    expansion_settle(walk->expansion, job->item, job->view, job->is_provisional);
    take_items(walk);
}

static bool read_variables(struct run *run, json_t **ret, struct error *err)
{
    struct driver *driver = run->engine->registry->drivers[DRIVER_DIRECT];
    if (driver->ops->variables)
        return UNLOCKED(&run->scheduler, driver->ops->variables(driver, ret, err));
    return error_set(err, ERROR_INVALID, "the stack reads `aws`, and this run does not reach AWS");
}

void walk_init(struct walk *walk, struct run *run, const struct stack *stack)
{
    json_auto_t *variables = NULL;
    struct error err;
    if (stack->reads_aws && !run_is_cut_short(run) && !read_variables(run, &variables, &err))
        run_halt(run, &err);

    *walk = (struct walk){
        .run = run,
        .stack = stack,
        .expansion = expansion_new(stack, variables),
        .claims = json_object(),
        .undecided = json_object(),
        .heirs = json_object(),
        .reads = json_array(),
    };
}

void walk_release(struct walk *walk)
{
    expansion_free(walk->expansion);
    free(walk->jobs);
    record_list_release(&walk->victims);
    table_release(&walk->by_key);
    table_release(&walk->by_alias);
    json_t *owned[] = {walk->claims, walk->undecided, walk->unreached, walk->heirs, walk->reads};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        json_decref(owned[i]);
}

static void report_unreached(struct walk *walk)
{
    long rank = 0;
    json_auto_t *blockers = json_array();
    for (size_t i = 0; i < walk->job_count; i++) {
        const struct job *job = walk->jobs[i];
        rank = job->task.rank > rank ? job->task.rank : rank;
        if (job->task.state != TASK_DONE && json_array_size(blockers) < 3)
            json_strings_add(blockers, job->item->key);
    }

    AUTO_FREE char *names = json_strings_join(blockers, ", ");
    /* Then they are behind a node that a plan has passed over, as its field may yet come. */
    bool are_undecided = walk->run->is_plan && !*names && json_object_size(walk->undecided) &&
                         !run_is_cut_short(walk->run);
    struct error why;
    error_format(&why, ERROR_FAILED, "not reached%s%s", *names ? ", behind " : "", names);
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)unreached_keys(walk), key, member) {
        const struct record *record = state_of_node(&walk->run->state, key, RECORD_CURRENT);
        struct task *task = NEW(struct task);
        task_init(task, walk->run, NULL, key, record ? record->api_version : NULL,
                  record ? record->kind : NULL);
        task->rank = rank + 1;
        task_describe(task, ACTION_SKIP, are_undecided ? "unknown" : "blocked", NULL);
        task_end(task, are_undecided ? TASK_DONE : TASK_BLOCKED, are_undecided ? NULL : &why);
    }
}

void walk_stack(struct walk *walk)
{
    if (run_is_cut_short(walk->run))
        return;
    take_items(walk);
    scheduler_run(&walk->run->scheduler);
    report_unreached(walk);
}

/* The kinds of the nodes that have no object yet, any of which may be a removed node's successor.
 */
static json_t *unfinished_kinds(const struct walk *walk)
{
    json_t *kinds = json_array();
    for (size_t i = 0; i < walk->job_count; i++) {
        const struct job *job = walk->jobs[i];
        if (job->task.state != TASK_DONE)
            json_strings_add(kinds, json_text_at(job->task.change, "kind"));
    }
    return kinds;
}

static void note_external_reader(const struct walk *walk, struct record *record)
{
    json_auto_t *manifest = record_manifest(record);
    const struct job *job = walk_job_named(walk, manifest);
    if (job && job->item->type == ITEM_EXTERNAL && record_is_at(record, job->place))
        record->read_by = job->item->key;
}

struct record_list walk_leftovers(struct walk *walk)
{
    json_auto_t *unfinished = unfinished_kinds(walk);
    bool is_incomplete =
        json_object_size(unreached_keys(walk)) || json_strings_have(unfinished, "");

    struct record_list leftovers = {0};
    const struct state *state = &walk->run->state;
    for (size_t i = 0; i < state->records.count; i++) {
        struct record *record = state->records.items[i];
        if (record->removal || record->status == RECORD_GONE || record->status == RECORD_RETAINED)
            continue;
        const struct job *job = walk_job(walk, record->node);
        bool is_removed = walk_lacks_node(walk, record->node) && !is_incomplete &&
                          !json_strings_have(unfinished, record->kind);
        bool is_outlived =
            job && job->item->type == ITEM_OBJECT && !job->is_blind &&
            job->task.state == TASK_DONE && record->status != RECORD_CURRENT &&
            !(record->status == RECORD_RELEASED && json_strings_have(job->tokens, record->token));
        if (is_removed)
            note_external_reader(walk, record);
        if (is_removed || is_outlived)
            record_list_add(&leftovers, record);
    }
    return leftovers;
}
