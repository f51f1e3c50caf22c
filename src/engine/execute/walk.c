/* Takes a stack's items as they come, and keeps track of which nodes there are. */
#include "engine/execute/walk.h"

#include "base/digest.h"
#include "base/slot.h"
#include "engine/execute/converge.h"
#include "engine/execute/executor.h"
#include "graph/targets.h"

#include <string.h>
#include <sys/param.h>

static void end_broken(struct walk *walk, struct node_task *node)
{
    const struct error *problem = node->item->problem;
    /* A field that is missing now may be there at the next run. */
    bool may_mend = problem->kind == ERROR_ABSENT && walk->run->options->never_waits;
    if (may_mend && walk->run->is_dry) {
        task_describe(&node->task, ACTION_SKIP, REASON_UNKNOWN, problem->message);
        task_end(&node->task, TASK_DONE, NULL);
    } else {
        task_end(&node->task, may_mend ? TASK_OPEN : TASK_FAILED, problem);
    }
}

static void note_lookalike(struct walk *walk, struct node_task *node)
{
    const char *bracket = strrchr(node->item->key, '[');
    if (!bracket || node->item->type != ITEM_OBJECT)
        return;
    json_auto_t *nameless = json_pack("{s:{s:s%}}", "metadata", "name", node->item->key,
                                      (size_t)(bracket - node->item->key));
    json_auto_t *manifest = json_overlay(node->item->manifest, nameless);
    AUTO_FREE char *text = json_canonical(manifest);
    node->likeness = digest_sha256_hex(text, strlen(text));
    node->lookalike = table_get(&walk->lookalikes, node->likeness);
    if (!node->lookalike)
        table_put(&walk->lookalikes, node->likeness, node);
}

static bool is_targeted(const struct walk *walk, const char *key)
{
    return !walk->targeted || targeted_keys_touch(walk->targeted, key);
}

static void add_node(struct walk *walk, struct item *item)
{
    if (!is_targeted(walk, item->key)) {
        json_object_set_new(walk->undecided, item->key, json_true());
        return;
    }
    struct node_task *node = node_task_new(walk, item);
    table_put(&walk->by_key, item->key, node);
    *APPEND(walk->nodes, walk->node_count) = node;
    note_lookalike(walk, node);
    if (item->type == ITEM_DEFERRED || item->type == ITEM_BROKEN)
        json_object_set_new(walk->undecided, item->key, json_true());

    const char *alias = node->task.change->alias;
    if (alias && (item->type == ITEM_OBJECT || !table_get(&walk->by_alias, alias)))
        table_put(&walk->by_alias, alias, node);
}

static void start_node(struct walk *walk, struct node_task *node)
{
    const struct item *item = node->item;
    if (item->type == ITEM_OBJECT || item->type == ITEM_EXTERNAL) {
        task_start(&node->task);
    } else if (item->type == ITEM_BROKEN) {
        end_broken(walk, node);
    } else {
        task_describe(&node->task, ACTION_SKIP,
                      item->type == ITEM_SKIPPED ? REASON_CONDITION : REASON_UNKNOWN, item->reason);
        task_end(&node->task, TASK_DONE, NULL);
    }
}

/* All that have come are known before any starts, so a collection is never seen half there. */
static void take_items(struct walk *walk)
{
    size_t first = walk->node_count;
    for (struct item *item; (item = expansion_next(walk->expansion));)
        add_node(walk, item);
    slot_take(&walk->unreached, NULL);
    for (size_t i = first; i < walk->node_count; i++)
        start_node(walk, walk->nodes[i]);
}

void walk_settle(struct walk *walk, struct node_task *node)
{
    if (node->result.is_settled)
        return;
    node->result.is_settled = true;
    expansion_settle(walk->expansion, node->item, node->result.view, node->result.is_provisional);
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
    if (stack && stack->reads_aws && !run_is_cut_short(run) &&
        !read_variables(run, &variables, &err))
        run_halt(run, &err);

    *walk = (struct walk){
        .run = run,
        .stack = stack,
        .executor = run->is_dry ? &dry_run_executor : &live_executor,
        .expansion = stack ? expansion_new(stack, variables) : NULL,
        .targeted = stack && run->options->targets
                        ? stack_targeted_keys(stack, variables, run->options->targets)
                        : NULL,
        .claims = json_object(),
        .undecided = json_object(),
        .heirs = json_object(),
    };
}

void walk_release(struct walk *walk)
{
    expansion_free_at(&walk->expansion);
    free(walk->nodes);
    table_release(&walk->claimants);
    table_release(&walk->lookalikes);
    table_release(&walk->by_key);
    table_release(&walk->by_alias);
    json_t *owned[] = {walk->claims, walk->undecided, walk->unreached, walk->heirs, walk->targeted};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        json_decref(owned[i]);
}

static void report_unreached(struct walk *walk)
{
    long rank = 0;
    json_auto_t *blockers = json_array();
    for (size_t i = 0; i < walk->node_count; i++) {
        const struct node_task *node = walk->nodes[i];
        rank = MAX(rank, node->task.change->rank);
        if (node->task.state != TASK_DONE && json_array_size(blockers) < 3)
            json_strings_add(blockers, node->item->key);
    }

    AUTO_FREE char *names = json_strings_join(blockers, ", ");
    /* Then they are behind a node that a plan has passed over, as its field may yet come. */
    bool are_undecided = walk->run->is_dry && !*names && json_object_size(walk->undecided) &&
                         !run_is_cut_short(walk->run);
    struct error why;
    error_format(&why, ERROR_FAILED, "not reached%s%s", *names ? ", behind " : "", names);
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)walk_unreached(walk), key, member) {
        if (!is_targeted(walk, key))
            continue;
        const struct record *record = state_of_node(&walk->run->state, key, RECORD_CURRENT);
        struct task *task = NEW(struct task);
        task_init(task, walk->run, NULL, key, record ? record->api_version : NULL,
                  record ? record->kind : NULL);
        task->change->rank = rank + 1;
        task_describe(task, ACTION_SKIP, are_undecided ? REASON_UNKNOWN : REASON_BLOCKED, NULL);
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

void walk_demand_consents(struct walk *walk)
{
    for (size_t i = 0; i < walk->node_count; i++)
        if (walk->nodes[i]->lacking_consent && walk->nodes[i]->task.state != TASK_FAILED)
            task_end(&walk->nodes[i]->task, TASK_FAILED, walk->nodes[i]->lacking_consent);
}

/* The kinds of the nodes that have no object yet, any of which may be a removed node's successor.
 */
static json_t *unfinished_kinds(const struct walk *walk)
{
    json_t *kinds = json_array();
    for (size_t i = 0; i < walk->node_count; i++) {
        const struct node_task *node = walk->nodes[i];
        bool has_its_own = walk->run->options->prunes_early &&
                           node->task.change->state == CHANGE_WAITING &&
                           state_of_node(&walk->run->state, node->item->key, RECORD_CURRENT);
        if (node->task.state != TASK_DONE && !has_its_own)
            json_strings_add(kinds, node->task.change->kind);
    }
    return kinds;
}

static void note_external_reader(const struct walk *walk, struct record *record)
{
    json_auto_t *manifest = record_manifest(record);
    const struct node_task *node = walk_node_named(walk, manifest);
    if (node && node->item->type == ITEM_EXTERNAL && record_is_at(record, node->prepared.place))
        record->read_by = node->item->key;
}

/* A node that is no target goes on using the old object, and what that depends on. */
static void spare_what_is_still_used(struct walk *walk, struct record_list *leftovers)
{
    const struct state *state = &walk->run->state;
    for (size_t i = 0; i < leftovers->count;) {
        struct record *old = leftovers->items[i];
        const struct record *user = NULL;
        for (size_t j = 0; !user && j < state->records.count; j++) {
            const struct record *other = state->records.items[j];
            bool uses = false;
            for (size_t k = 0; k < record_dependency_count(other); k++)
                uses |= text_equal(record_dependency(other, k), old->token);
            if (uses && record_is_held(other) && !record_list_has(leftovers, other))
                user = other;
        }
        /* One that has to go first is for the plan to refuse. */
        if (!user || old->blocks) {
            i++;
            continue;
        }
        run_warn(walk->run, old->node, "the old %s \"%s\" stays until a whole apply, as %s uses it",
                 old->kind, old->id ?: "", user->node);
        leftovers->items[i] = leftovers->items[--leftovers->count];
        i = 0;
    }
}

bool walk_has_converged(struct walk *walk)
{
    const struct run *run = walk->run;
    for (size_t i = 0; i < run->task_count; i++)
        if (run->tasks[i]->state != TASK_DONE)
            return false;
    return !run_is_cut_short(run) && !walk->targeted && !json_object_size(walk->undecided) &&
           !json_object_size(walk_unreached(walk));
}

struct record_list walk_leftovers(struct walk *walk)
{
    json_auto_t *unfinished = unfinished_kinds(walk);
    bool is_incomplete = walk->targeted || json_object_size(walk_unreached(walk)) ||
                         json_strings_have(unfinished, "");

    struct record_list leftovers = {0};
    const struct state *state = &walk->run->state;
    for (size_t i = 0; i < state->records.count; i++) {
        struct record *record = state->records.items[i];
        if (record->removal || record->status == RECORD_GONE || record->status == RECORD_RETAINED)
            continue;
        const struct node_task *node = walk_node(walk, record->node);
        bool is_removed = walk_lacks_node(walk, record->node) && !is_incomplete &&
                          !json_strings_have(unfinished, record->kind);
        bool is_outlived = node && node->item->type == ITEM_OBJECT && !node->prepared.is_blind &&
                           node->task.state == TASK_DONE && record->status != RECORD_CURRENT &&
                           !(record->status == RECORD_RELEASED &&
                             json_strings_have(node->result.tokens, record->token));
        if (is_removed)
            note_external_reader(walk, record);
        /* What an earlier run has deleted must not hold up the objects that it used. */
        record->may_be_wanted = !is_removed && !is_outlived && record->is_deleting &&
                                record->status == RECORD_SUPERSEDED;
        if (is_removed || is_outlived || record->may_be_wanted)
            record_list_add(&leftovers, record);
    }
    if (walk->targeted)
        spare_what_is_still_used(walk, &leftovers);
    return leftovers;
}
