/* Coalesces reads. Each kind and place has a lane with at most one request under way, and the reads
 * that arrive meanwhile share the next. That request starts after all of them did, so its answer
 * is as fresh as one of their own. Whatever it leaves in doubt, they ask by themselves. */
#include "aws/driver/operations.h"
#include "graph/base/lock.h"

enum { BATCH_LIMIT = 200 }; /* EC2's limit on a filter's values */

struct batch {
    json_t *ids;
    json_t *found; /* by id */
    bool is_done;
    size_t reader_count;
};

struct lane {
    struct lane *next;
    const struct aws_table *table;
    json_t *place;
    bool is_busy;
    struct batch *gathering;
};

void aws_lanes_free(struct lane *lanes)
{
    while (lanes) {
        struct lane *next = lanes->next;
        json_decref(lanes->place);
        free(lanes);
        lanes = next;
    }
}

static struct lane *lane_for(struct aws_driver *driver, const struct aws_task *task)
{
    for (struct lane *lane = driver->lanes; lane; lane = lane->next)
        if (lane->table == task->table && json_same(lane->place, task->call->place))
            return lane;
    struct lane *lane = NEW(struct lane);
    *lane = (struct lane){
        .next = driver->lanes, .table = task->table, .place = json_deep_copy(task->call->place)};
    driver->lanes = lane;
    return lane;
}

/* Waits until the batch is done, or until it is this reader's turn to send it. */
static struct batch *join(struct aws_driver *driver, const struct aws_task *task,
                          struct lane **led_lane)
{
    WITH_LOCK(&driver->mutex);
    struct lane *lane = lane_for(driver, task);
    if (!lane->gathering || json_array_size(lane->gathering->ids) >= BATCH_LIMIT) {
        lane->gathering = NEW(struct batch);
        *lane->gathering = (struct batch){.ids = json_array(), .found = json_object()};
    }
    struct batch *batch = lane->gathering;
    batch->reader_count++;
    json_strings_add(batch->ids, aws_variable(task, "id"));

    while (lane->is_busy && !batch->is_done)
        pthread_cond_wait(&driver->lane_freed, &driver->mutex);
    if (!batch->is_done) {
        lane->is_busy = true;
        if (lane->gathering == batch)
            lane->gathering = NULL;
        *led_lane = lane;
    }
    return batch;
}

/* Gives what the batch found for this reader, or NULL. */
static json_t *leave(struct aws_driver *driver, struct batch *batch, struct lane *led_lane,
                     const char *id)
{
    WITH_LOCK(&driver->mutex);
    if (led_lane) {
        batch->is_done = true;
        led_lane->is_busy = false;
        pthread_cond_broadcast(&driver->lane_freed);
    }
    json_t *raw = json_incref(json_object_get(batch->found, id));
    if (--batch->reader_count == 0) {
        json_decref(batch->ids);
        json_decref(batch->found);
        free(batch);
    }
    return raw;
}

static bool fetch(struct aws_task *task, struct batch *batch, struct error *err)
{
    const struct aws_table *table = task->table;
    aws_set_variable(task, "filters",
                     json_pack("[{ss, sO}]", "name", table->batch_filter, "values", batch->ids));
    json_auto_t *listed = NULL;
    if (!aws_step_run(task, &table->list, &listed, err))
        return false;

    struct bindings id = {.words.rest = table->identity};
    bindings_next(&id);
    size_t index;
    json_t *raw;
    json_array_foreach (listed, index, raw)
        if (json_text_at(raw, id.source))
            json_object_set(batch->found, json_text_at(raw, id.source), raw);
    return true;
}

bool aws_read_batched(struct aws_task *task, json_t **ret, struct error *err)
{
    const char *id = aws_variable(task, "id");
    if (!id)
        return aws_read_raw(task, ret, err);

    struct aws_driver *driver = (struct aws_driver *)task->call->driver;
    struct lane *led_lane = NULL;
    struct batch *batch = join(driver, task, &led_lane);
    bool is_alone = led_lane && json_array_size(batch->ids) == 1;
    bool is_read = !led_lane || (is_alone ? aws_read_raw(task, ret, err) : fetch(task, batch, err));
    json_t *raw = leave(driver, batch, led_lane, id);
    if (!is_read || is_alone || !raw) {
        json_decref(raw);
        return is_read && (is_alone || aws_read_raw(task, ret, err));
    }
    *ret = raw;
    return true;
}
