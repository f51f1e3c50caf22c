#include "engine/run.h"

#include "engine/conceal.h"
#include "engine/effort.h"
#include "engine/slot.h"
#include "graph/base/clock.h"
#include "graph/expansion.h"

#include <sys/param.h>

/* How long a commit waits for company: a part of the time that the call after it will take. */
enum { SHORTEST_GATHERING_MS = 2, LONGEST_GATHERING_MS = 10, GATHERING_DIVISOR = 4 };

static bool has_recorded_release(const struct run *run)
{
    for (size_t i = 0; i < run->ledger.records.count; i++) {
        const struct record *record = run->ledger.records.items[i];
        if (record->status == RECORD_RELEASED &&
            !nodes_include(run->options->take_over, record->node))
            return true;
    }
    return false;
}

static bool open_ledger(struct run *run, struct error *err)
{
    if (!ledger_load(&run->ledger, run->session->entries, err))
        return false;
    const char *destination = json_text_at(run->ledger.heading, "movedTo");
    if (destination) {
        error_format(err, ERROR_STATE, "the state of stack %s has moved to %s", run->session->name,
                     destination);
        return error_hint(err, "run again with --state %s", destination);
    }
    return run->is_plan || session_check_lock(run->session, err);
}

void run_init(struct run *run, struct session *session, const struct run_options *options,
              bool is_plan)
{
    *run = (struct run){
        .session = session,
        .engine = session->engine,
        .options = options,
        .is_plan = is_plan,
        .homes = memory_allocate(session->engine->driver_count, sizeof(struct home)),
        .errors = json_array(),
        .warnings = json_array(),
        .secrets = json_array(),
    };
    walker_init(&run->walker, run->engine, options);

    struct error err;
    if (!open_ledger(run, &err))
        run_halt(run, &err);
    run->has_released = session->has_released || has_recorded_release(run);
}

void run_release(struct run *run)
{
    for (size_t i = 0; i < run->effort_count; i++)
        effort_free(run->efforts[i]);
    free(run->efforts);
    free(run->homes);
    json_decref(run->errors);
    json_decref(run->warnings);
    json_decref(run->secrets);
    ledger_release(&run->ledger);
    walker_release(&run->walker);
}

bool run_halt(struct run *run, const struct error *err)
{
    if (!run->failure.kind)
        run->failure = *err;
    run->walker.is_halted = true;
    return false;
}

bool run_is_cut_short(const struct run *run)
{
    return run->walker.is_halted || walker_is_stopped(&run->walker) ||
           walker_is_overdue(&run->walker);
}

void run_warn(struct run *run, const char *node, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *message = text_vformat(format, arguments);
    va_end(arguments);
    AUTO_FREE char *safe = conceal_in_text(message, run->secrets);
    json_array_append_new(run->warnings, json_pack("{s:s*, s:s}", "node", node, "message", safe));
}

int64_t run_now(const struct run *run)
{
    return walker_now(&run->walker);
}

int64_t run_visibility_ms(const struct run *run)
{
    return run->options->visibility_ms ? run->options->visibility_ms : ENGINE_VISIBILITY_MS;
}

bool nodes_include(const json_t *nodes, const char *node)
{
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const char *listed = json_string_value(json_array_get(nodes, i));
        if (text_equal(listed, "*") || item_key_is_within(node, listed))
            return true;
    }
    return false;
}

static bool check_not_halted(const struct run *run, struct error *err)
{
    if (run->failure.kind)
        *err = run->failure;
    return !run->failure.kind;
}

static bool send_to_store(const struct run *run, const json_t *changes, struct error *err)
{
    const struct store_ops *store = run->engine->store->ops;
    return run->is_ending && store->commit_last
               ? store->commit_last(run->session->lock, changes, err)
               : store->commit(run->session->lock, changes, err);
}

static bool commit_once(struct run *run, struct error *err)
{
    struct session *session = run->session;
    json_auto_t *changes = ledger_take_changes(&run->ledger, session->entries);
    run->commits_begun++;
    bool is_stored = true;
    if (json_object_size(changes)) {
        session_stamp(session, changes, run_now(run));
        const json_t *heading = json_object_get(changes, HEADING_ENTRY);
        static const char *const stamps[] = {"serial", "updated", "location"};
        for (size_t i = 0; i < COUNT_OF(stamps); i++)
            json_put(run->ledger.heading, stamps[i], json_share(json_at(heading, stamps[i])));

        run->is_committing = true;
        is_stored = UNLOCKED(&run->walker, send_to_store(run, changes, err));
        run->is_committing = false;
        walker_announce(&run->walker);
        if (is_stored)
            session_absorb(session, changes);
    }
    run->commits_ended++;
    run->has_lost_store |= !is_stored;
    return is_stored || run_halt(run, err);
}

/* Tasks that start together reach their first write together, and a commit is dearer than a moment
 * spent waiting for them. False if it is the caller's turn to commit. */
static bool await_others(struct run *run, int64_t deadline_ms)
{
    if (run->is_committing) {
        walker_await(&run->walker);
        return true;
    }
    uint64_t begun = run->commits_begun;
    return run->ledger.dirty.count &&
           (walker_await_company(&run->walker, run->committers, deadline_ms) ||
            run->commits_begun != begun);
}

bool run_commit(struct run *run, struct error *err)
{
    /* Only a commit that begins after this point is sure to have the caller's changes. */
    uint64_t needed = run->commits_begun + 1;
    int64_t patience_ms =
        MIN(run->walker.typical_call_ms / GATHERING_DIVISOR, LONGEST_GATHERING_MS);
    int64_t patience_ends = clock_steady_ms() + MAX(patience_ms, SHORTEST_GATHERING_MS);
    while (!run->is_plan && !run->has_lost_store && run->commits_ended < needed) {
        run->committers++;
        bool has_waited = await_others(run, patience_ends);
        run->committers--;
        if (!has_waited && !commit_once(run, err))
            return false;
    }
    return !run->has_lost_store || check_not_halted(run, err);
}

static bool check_may_go_on(const struct run *run, struct error *err)
{
    if (walker_is_stopped(&run->walker))
        return error_set(err, ERROR_CANCELLED, "interrupted");
    return check_not_halted(run, err);
}

bool run_before_write(struct run *run, struct error *err)
{
    if (!check_may_go_on(run, err))
        return false;
    json_put(run->ledger.heading, "state", json_string(run->state_while_writing));
    if (!run_commit(run, err))
        return false;
    const struct store_ops *store = run->engine->store->ops;
    if (store->check && !UNLOCKED(&run->walker, store->check(run->session->lock, err))) {
        run->has_lost_store = true;
        return run_halt(run, err);
    }
    return check_may_go_on(run, err);
}

static bool holds_objects_of(const struct run *run, const struct driver *driver)
{
    for (size_t i = 0; i < run->ledger.stored_count; i++) {
        const struct record *record = run->ledger.records.items[i];
        if (record_is_held(record) && text_equal(record->driver, driver->ops->name))
            return true;
    }
    return false;
}

static bool check_home(struct run *run, struct driver *driver, struct error *err)
{
    json_auto_t *home = NULL;
    if (!UNLOCKED(&run->walker, driver->ops->home(driver, &home, err)))
        return false;

    json_t *homes = json_object_get(run->ledger.heading, "homes");
    const char *aspect;
    json_t *recorded;
    json_object_foreach (json_object_get(homes, driver->ops->name), aspect, recorded) {
        const char *now = json_text_at(home, aspect);
        if (text_equal(now, json_string_value(recorded)) || !holds_objects_of(run, driver))
            continue;
        error_format(err, ERROR_REFUSED, "stack %s lives in %s %s, but this run is set for %s %s",
                     run->session->name, aspect, json_string_value(recorded), aspect,
                     now ? now : "(none)");
        return error_hint(err,
                          "switch back; for another environment use its own --state or --scope");
    }

    json_t *updated = homes ? json_copy(homes) : json_object();
    json_object_set(updated, driver->ops->name, home);
    json_put(run->ledger.heading, "homes", updated);
    return true;
}

bool run_guard(struct run *run, struct driver *driver, const json_t *place, struct error *err)
{
    if (json_object_get(place, "via"))
        return true;

    size_t position = 0;
    while (run->engine->drivers[position] != driver)
        position++;
    struct home *home = &run->homes[position];
    while (home->state == HOME_CHECKING)
        walker_await(&run->walker);
    if (home->state == HOME_UNCHECKED) {
        home->state = HOME_CHECKING;
        if (!check_home(run, driver, err))
            run_halt(run, err);
        home->state = HOME_CHECKED;
        walker_announce(&run->walker);
    }
    return check_not_halted(run, err);
}

struct driver *run_driver_for(struct run *run, const char *api_version, const char *kind,
                              const struct driver *except)
{
    for (size_t i = 0; i < run->engine->driver_count; i++) {
        struct driver *driver = run->engine->drivers[i];
        if (driver != except &&
            UNLOCKED(&run->walker, driver->ops->serves(driver, api_version, kind)))
            return driver;
    }
    return NULL;
}

struct driver *run_driver_named(const struct run *run, const char *name)
{
    for (size_t i = 0; i < run->engine->driver_count; i++)
        if (text_equal(run->engine->drivers[i]->ops->name, name))
            return run->engine->drivers[i];
    return NULL;
}
