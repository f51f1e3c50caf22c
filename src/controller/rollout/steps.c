#include "controller/rollout/steps.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/text.h"
#include "base/words.h"
#include "kube/timestamp.h"

#include <string.h>
#include <sys/param.h>

#define PHASES_BACK PHASE_ROLLING_BACK " " PHASE_ROLLED_BACK
#define PHASES_MOVING PHASE_PROGRESSING " " PHASE_SOAKING

/* Stored times lose their fraction of a second, which must not shorten a wait. */
enum { NAMED_LIMIT = 10, ROUNDING_MS = 1000 };

struct place {
    size_t rank;
    const char *name;
    const struct instance *instance;
};

/* One look at a rollout. It borrows its members. */
struct look {
    json_t *rollout;
    const struct rollout_settings *settings;
    const struct instance_list *instances;
    int64_t now_ms;
    int64_t due_ms;
};

bool rollout_is(const json_t *rollout, const char *phases)
{
    return text_is_one_of(json_text_at(rollout, "phase"), phases);
}

/* Takes `message`. */
static void enter(json_t *rollout, const char *phase, json_t *message)
{
    json_object_set_new(rollout, "phase", json_string(phase));
    json_object_set_new(rollout, "message", message);
}

static void forget_steps(json_t *rollout)
{
    for (struct words names = {.rest = "step steps through startedAt readyAt"}; words_next(&names);)
        json_object_del(rollout, names.word);
}

static void complete(json_t *rollout)
{
    forget_steps(rollout);
    enter(rollout, PHASE_COMPLETE, json_string("every instance that is not pinned is given it"));
}

json_t *rollout_begin(const json_t *former, int64_t revision)
{
    const json_t *from = json_at(former, rollout_is(former, PHASE_COMPLETE) ? "revision" : "from");
    json_t *rollout = json_pack("{s:I, s:O*, s:O*}", "revision", (json_int_t)revision, "from", from,
                                "resumed", json_at(former, "resumed"));
    if (from)
        enter(rollout, PHASE_PROGRESSING, json_string("it is about to begin"));
    else
        complete(rollout);
    return rollout;
}

static int compare_places(const void *left, const void *right)
{
    const struct place *first = left, *second = right;
    if (first->rank != second->rank)
        return first->rank < second->rank ? -1 : 1;
    return strverscmp(first->name, second->name);
}

static struct place place_of(const struct instance *instance, const char *order)
{
    return (struct place){order ? rollout_rank(order, instance->labels) : 0, instance->name,
                          instance};
}

static bool is_reached(const json_t *rollout, const struct instance *instance)
{
    const json_t *through = json_object_get(rollout, "through");
    struct place last = {(size_t)json_integer_at(through, "rank"),
                         .name = json_text_at(through, "name")};
    struct place own = place_of(instance, json_text_at(through, "order"));
    return last.name && compare_places(&own, &last) <= 0;
}

int64_t rollout_revision_for(const json_t *rollout, const struct instance *instance)
{
    int64_t from = json_integer_at(rollout, "from");
    if (instance->pin > 0)
        return instance->pin;
    if (instance->pin < 0 && instance->revision)
        return instance->revision;
    if (rollout_is(rollout, PHASES_BACK))
        return from;
    if (rollout_is(rollout, PHASE_COMPLETE) ||
        (rollout_is(rollout, PHASES_MOVING) && is_reached(rollout, instance)))
        return json_integer_at(rollout, "revision");
    return instance->revision ?: from;
}

static bool takes_part(const struct instance *instance)
{
    return !instance->pin && instance->state < INSTANCE_SUSPENDED;
}

static bool has_moved(const struct look *look, const struct instance *instance)
{
    return instance->revision == json_integer_at(look->rollout, "revision");
}

static bool is_in_step(const struct look *look, const struct instance *instance)
{
    return takes_part(instance) &&
           (has_moved(look, instance) || is_reached(look->rollout, instance));
}

static int64_t stored_time(const struct look *look, const char *name)
{
    return kube_timestamp_parse(json_text_at(look->rollout, name));
}

static bool has_passed(struct look *look, int64_t start_ms, int64_t duration_ms)
{
    int64_t end_ms = start_ms + duration_ms + ROUNDING_MS;
    if (look->now_ms < end_ms && (!look->due_ms || end_ms < look->due_ms))
        look->due_ms = end_ms;
    return look->now_ms >= end_ms;
}

/* NULL unless the instance halts the rollout. */
static const char *fault_of(struct look *look, const struct instance *instance)
{
    if (!takes_part(instance) || !has_moved(look, instance))
        return NULL;
    int64_t since_ms = MAX(instance->since_ms, stored_time(look, "startedAt"));
    if (instance->state == INSTANCE_PROGRESSING &&
        has_passed(look, since_ms, look->settings->deadline_ms))
        return "it was not ready by the deadline";
    return instance->failure;
}

static bool halt_if_faulty(struct look *look)
{
    json_auto_t *faults = json_object();
    for (size_t i = 0; i < look->instances->count; i++) {
        const struct instance *instance = &look->instances->items[i];
        json_object_set_new(faults, instance->name, json_string(fault_of(look, instance)));
    }
    if (json_is_blank(faults))
        return false;

    json_auto_t *names = json_keys_sorted(faults);
    json_t *named = json_array();
    for (size_t i = 0; i < MIN(json_array_size(names), (size_t)NAMED_LIMIT); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        json_array_append_new(
            named, json_pack("{s:s, s:O}", "name", name, "reason", json_object_get(faults, name)));
    }
    json_object_set_new(look->rollout, "haltedBy", named);
    enter(look->rollout, look->settings->rolls_back ? PHASE_ROLLING_BACK : PHASE_HALTED,
          json_sprintf("halted by %s%s: %s", json_text_at(named, "[0].name"),
                       json_array_size(names) > 1 ? " and others" : "",
                       json_text_at(named, "[0].reason")));
    return true;
}

/* Those that have moved count wherever they stand, as the order may have changed. Returns whether
 * the step takes any more. */
static bool begin_step(struct look *look, size_t step)
{
    const struct rollout_settings *settings = look->settings;
    AUTO_FREE struct place *waiting = NULL;
    size_t count = 0, moved = 0;
    for (size_t i = 0; i < look->instances->count; i++) {
        const struct instance *instance = &look->instances->items[i];
        if (takes_part(instance) && has_moved(look, instance))
            moved++;
        else if (takes_part(instance))
            *APPEND(waiting, count) = place_of(instance, settings->order);
    }
    size_t size = rollout_step_size(settings->steps[step], moved + count);
    if (!count || size <= moved)
        return false;

    qsort(waiting, count, sizeof(*waiting), compare_places);
    const struct place *last = &waiting[size - moved - 1];
    json_object_update_new(look->rollout,
                           json_pack("{s:I, s:I, s:{s:s*, s:I, s:s}, s:o}", "step",
                                     (json_int_t)step + 1, "steps",
                                     (json_int_t)settings->step_count, "through", "order",
                                     settings->order, "rank", (json_int_t)last->rank, "name",
                                     last->name, "startedAt", clock_to_json(look->now_ms)));
    json_object_del(look->rollout, "readyAt");
    return true;
}

/* Says so in the rollout if it is not. */
static bool is_step_ready(struct look *look)
{
    size_t total = 0, ready = 0, unapproved = 0;
    for (size_t i = 0; i < look->instances->count; i++) {
        const struct instance *instance = &look->instances->items[i];
        if (!is_in_step(look, instance))
            continue;
        total++;
        ready += has_moved(look, instance) && instance->state == INSTANCE_READY;
        unapproved += instance->state == INSTANCE_UNAPPROVED;
    }
    if (ready == total)
        return true;
    json_object_del(look->rollout, "readyAt");
    enter(look->rollout, PHASE_PROGRESSING,
          json_sprintf("%zu of the %zu instances so far are ready%s", ready, total,
                       unapproved ? ", and some await approval" : ""));
    return false;
}

static bool has_soaked(struct look *look)
{
    if (!look->settings->soak_ms || !json_at(look->rollout, "step"))
        return true;
    if (!json_at(look->rollout, "readyAt"))
        json_object_set_new(look->rollout, "readyAt", clock_to_json(look->now_ms));
    enter(look->rollout, PHASE_SOAKING, json_string("the instances so far are ready"));
    return has_passed(look, stored_time(look, "readyAt"), look->settings->soak_ms);
}

static void go_forward(struct look *look)
{
    const struct rollout_settings *settings = look->settings;
    if (settings->step_count && halt_if_faulty(look))
        return;
    if (settings->is_paused) {
        enter(look->rollout, PHASE_PAUSED,
              json_string("paused by the annotation " ANNOTATION_ROLLOUT_PAUSED));
        return;
    }
    if (settings->step_count && (!is_step_ready(look) || !has_soaked(look)))
        return;
    /* The last step is taken again for instances that have come since it began. */
    size_t taken = (size_t)json_integer_at(look->rollout, "step");
    for (size_t step = MIN(taken, MAX(settings->step_count, (size_t)1) - 1);
         step < settings->step_count; step++)
        if (begin_step(look, step) && !is_step_ready(look))
            return;
    complete(look->rollout);
}

static void go_back(struct look *look)
{
    bool is_back = true;
    for (size_t i = 0; i < look->instances->count; i++) {
        const struct instance *instance = &look->instances->items[i];
        is_back &= !takes_part(instance) ||
                   (instance->revision == json_integer_at(look->rollout, "from") &&
                    !instance->is_going_back);
    }
    if (is_back)
        json_object_set_new(look->rollout, "phase", json_string(PHASE_ROLLED_BACK));
}

static void follow_requests(struct look *look)
{
    json_t *rollout = look->rollout;
    const struct rollout_settings *settings = look->settings;
    bool is_resumed =
        settings->resume && !text_equal(settings->resume, json_text_at(rollout, "resumed"));
    json_put(rollout, "resumed", json_string(settings->resume));

    if (settings->undo == json_integer_at(rollout, "revision") && json_at(rollout, "from")) {
        if (!rollout_is(rollout, PHASES_BACK))
            enter(rollout, PHASE_ROLLING_BACK,
                  json_string("undone by the annotation " ANNOTATION_ROLLOUT_UNDO));
    } else if (is_resumed && rollout_is(rollout, PHASE_HALTED " " PHASES_BACK)) {
        if (rollout_is(rollout, PHASES_BACK))
            forget_steps(rollout);
        json_object_del(rollout, "haltedBy");
        json_object_set_new(rollout, "startedAt", clock_to_json(look->now_ms));
        enter(rollout, PHASE_PROGRESSING, json_string("it is resumed"));
    }
}

int64_t rollout_advance(json_t *rollout, const struct rollout_settings *settings,
                        const struct instance_list *instances, int64_t now_ms)
{
    struct look look = {rollout, settings, instances, .now_ms = now_ms};
    follow_requests(&look);
    if (rollout_is(rollout, PHASES_MOVING " " PHASE_PAUSED))
        go_forward(&look);
    if (rollout_is(rollout, PHASE_ROLLING_BACK))
        go_back(&look);
    return look.due_ms;
}

static void count_one(json_t *counts, const char *name)
{
    json_object_set_new(counts, name, json_integer(json_integer_at(counts, name) + 1));
}

json_t *instances_count(const struct instance_list *instances)
{
    json_t *counts = json_pack("{s:I, s:i, s:i, s:i, s:[]}", "total", (json_int_t)instances->count,
                               "ready", 0, "failed", 0, "pinned", 0, "revisions");
    json_t *rows = json_object_get(counts, "revisions");
    for (size_t i = 0; i < instances->count; i++) {
        const struct instance *instance = &instances->items[i];
        size_t at = 0;
        while (json_integer_at(json_array_get(rows, at), "revision") > instance->revision)
            at++;
        if (at == json_array_size(rows) ||
            json_integer_at(json_array_get(rows, at), "revision") != instance->revision)
            json_array_insert_new(rows, at,
                                  json_pack("{s:I}", "revision", (json_int_t)instance->revision));
        count_one(json_array_get(rows, at), instance_state_name(instance->state));
        if (instance->state == INSTANCE_READY || instance->state == INSTANCE_FAILED)
            count_one(counts, instance_state_name(instance->state));
        if (instance->pin) {
            count_one(json_array_get(rows, at), "pinned");
            count_one(counts, "pinned");
        }
    }
    json_object_set_new(counts, "summary",
                        json_sprintf("%" JSON_INTEGER_FORMAT "/%zu",
                                     json_integer_at(counts, "ready"), instances->count));
    return counts;
}
