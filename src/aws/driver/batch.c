/* Coalesces reads and searches that differ in one value of an EC2 filter. Those that are alike have
 * a lane with at most one request under way, and the ones that arrive meanwhile share the next.
 * That request starts after all of them did, so its answer is as fresh as one of their own.
 * Whatever it leaves in doubt, they ask by themselves. */
#include "aws/driver/operations.h"
#include "base/clock.h"
#include "base/lock.h"
#include "base/thread.h"

enum {
    BATCH_LIMIT = 200, /* EC2's limit on a filter's values */
    LULL_MS = 2,
};

struct question {
    const json_t *filters; /* for the kind's `list`; the last one has no values yet */
    const char *value;     /* for that filter */
    const char *member;    /* where a listed object has that value */
    bool (*ask_alone)(struct aws_task *task, json_t **ret, struct error *err);
    bool is_for_one; /* the answer is an object, and only asking alone can show that it is gone */
};

struct batch {
    struct lane *lane;
    json_t *values;
    json_t *found; /* {value: [object]}; NULL unless the request succeeded */
    bool is_done;
    bool has_repeats; /* two askers have the same value */
    size_t asker_count;
};

struct lane {
    char *label;
    pthread_cond_t freed;
    bool is_busy;
    struct batch *gathering;
    size_t asker_count;
};

static struct lane *enter_lane(struct aws_driver *driver, const char *label)
{
    struct lane *lane = table_get(&driver->lanes, label);
    if (!lane) {
        lane = NEW(struct lane);
        *lane = (struct lane){.label = text_copy(label), .freed = PTHREAD_COND_INITIALIZER};
        table_put(&driver->lanes, lane->label, lane);
    }
    lane->asker_count++;
    return lane;
}

static void leave_lane(struct aws_driver *driver, struct lane *lane)
{
    if (--lane->asker_count)
        return;
    table_remove(&driver->lanes, lane->label);
    pthread_cond_destroy(&lane->freed);
    free(lane->label);
    free(lane);
}

/* Askers come in bursts, and EC2 counts requests: the first lets the rest of its burst catch up. */
static void await_lull(struct aws_driver *driver, const struct batch *batch)
{
    for (size_t count = 0; count < batch->asker_count;) {
        count = batch->asker_count;
        condition_wait_until(&batch->lane->freed, &driver->lanes_mutex,
                             clock_steady_ms() + LULL_MS);
    }
}

/* Waits until the batch is done, or until it is this asker's turn to send it. */
static struct batch *join(struct aws_driver *driver, const char *label, const char *value,
                          bool *leads)
{
    WITH_LOCK(&driver->lanes_mutex);
    struct lane *lane = enter_lane(driver, label);
    if (!lane->gathering || json_array_size(lane->gathering->values) >= BATCH_LIMIT) {
        lane->gathering = NEW(struct batch);
        *lane->gathering = (struct batch){.lane = lane, .values = json_array()};
    }
    struct batch *batch = lane->gathering;
    batch->asker_count++;
    batch->has_repeats |= json_strings_have(batch->values, value);
    json_strings_add(batch->values, value);

    while (lane->is_busy && !batch->is_done)
        pthread_cond_wait(&lane->freed, &driver->lanes_mutex);
    *leads = !batch->is_done;
    if (*leads) {
        lane->is_busy = true;
        await_lull(driver, batch);
        if (lane->gathering == batch)
            lane->gathering = NULL;
    }
    return batch;
}

/* Gives the objects that the batch found with this value, for this asker alone; NULL if it has no
 * answer. */
static json_t *leave(struct aws_driver *driver, struct batch *batch, bool has_led,
                     const char *value)
{
    WITH_LOCK(&driver->lanes_mutex);
    struct lane *lane = batch->lane;
    if (has_led) {
        batch->is_done = true;
        lane->is_busy = false;
        pthread_cond_broadcast(&lane->freed);
    }
    json_t *matches = json_object_get(batch->found, value);
    matches = batch->has_repeats ? json_deep_copy(matches) : json_incref(matches);
    if (--batch->asker_count == 0) {
        json_decref(batch->values);
        json_decref(batch->found);
        free(batch);
    }
    leave_lane(driver, lane);
    return matches;
}

static json_t *last_of(const json_t *array)
{
    return json_array_get(array, json_array_size(array) - 1);
}

static bool fetch(struct aws_task *task, const struct question *question, struct batch *batch,
                  struct error *err)
{
    json_t *filters = json_deep_copy(question->filters);
    json_object_set(last_of(filters), "values", batch->values);
    aws_set_variable(task, "filters", filters);
    json_auto_t *listed = NULL;
    if (!aws_step_run(task, &task->table->list, &listed, err))
        return false;

    batch->found = json_object();
    size_t index;
    json_t *item;
    json_array_foreach (batch->values, index, item)
        json_object_set_new(batch->found, json_string_value(item), json_array());
    json_array_foreach (listed, index, item)
        json_array_append(json_object_get(batch->found, json_text_at(item, question->member)),
                          item);
    return true;
}

static bool ask(struct aws_task *task, const struct question *question, json_t **ret,
                struct error *err)
{
    if (!question->value)
        return question->ask_alone(task, ret, err);

    struct aws_driver *driver = aws_driver_of(task->call);
    json_auto_t *likeness =
        json_pack("[s, O, O]", task->table->list.operation, task->call->place, question->filters);
    AUTO_FREE char *label = json_canonical(likeness);
    bool leads;
    struct batch *batch = join(driver, label, question->value, &leads);
    bool is_alone = leads && json_array_size(batch->values) == 1;
    bool is_well = !leads || (is_alone ? question->ask_alone(task, ret, err)
                                       : fetch(task, question, batch, err));
    json_auto_t *matches = leave(driver, batch, leads, question->value);
    if (!is_well || is_alone)
        return is_well;

    json_t *answer = question->is_for_one ? json_array_get(matches, 0) : matches;
    if (!answer && !(matches && task->call->follows_delete))
        return question->ask_alone(task, ret, err);
    *ret = json_incref(answer);
    return true;
}

bool aws_read_batched(struct aws_task *task, json_t **ret, struct error *err)
{
    const struct aws_table *table = task->table;
    struct bindings id = {.words.rest = table->identity};
    bindings_next(&id);
    json_auto_t *filters = json_pack("[{ss}]", "name", table->batch_filter);
    const struct question question = {
        .filters = filters,
        .value = aws_variable(task, "id"),
        .member = id.source,
        .ask_alone = aws_read_raw,
        .is_for_one = true,
    };
    return ask(task, &question, ret, err);
}

static bool search_alone(struct aws_task *task, json_t **ret, struct error *err)
{
    return aws_step_run(task, &task->table->search, ret, err);
}

bool aws_search_batched(struct aws_task *task, json_t **ret, struct error *err)
{
    const struct aws_table *table = task->table;
    json_auto_t *request = aws_bind(task, table->search.sends, task->spec);
    json_t *filters = json_at(request, "filters");
    json_auto_t *value = json_share(json_at(last_of(filters), "values[0]"));
    json_object_del(last_of(filters), "values");
    const struct question question = {
        .filters = filters,
        .value = json_string_value(value),
        .member = table->batch_search,
        .ask_alone = search_alone,
    };
    return ask(task, &question, ret, err);
}
