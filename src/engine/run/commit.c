/* Storing what the run knows, which comes before every write to a service. */
#include "base/clock.h"
#include "base/json.h"
#include "engine/run/run.h"

#include <sys/param.h>

/* A commit is delayed so that other tasks can join it, by a part of the time that a call takes. */
enum { SHORTEST_GATHERING_MS = 2, LONGEST_GATHERING_MS = 10, GATHERING_DIVISOR = 4 };

/* A run that is out of time must still record what it has done. */
static bool commit_in_any_case(struct run *run, const json_t *changes, bool is_last,
                               struct error *err)
{
    const struct store_ops *store = run->engine->store->ops;
    clock_set_deadline(0);
    return (is_last && store->commit_last ? store->commit_last : store->commit)(run->session->lock,
                                                                                changes, err);
}

static bool send_to_store(struct run *run, const json_t *changes, bool is_last, struct error *err)
{
    run->is_committing = true;
    bool is_stored = UNLOCKED(&run->scheduler, commit_in_any_case(run, changes, is_last, err));
    run->is_committing = false;
    scheduler_announce(&run->scheduler);
    if (is_stored)
        session_absorb(run->session, changes);
    run->has_lost_store |= !is_stored;
    return is_stored || run_halt(run, err);
}

static bool commit_once(struct run *run, bool is_last, struct error *err)
{
    /* Ahead of the first write that depends on such a read, so that a kill cannot lose it. */
    run_record_reads(run, false);
    json_auto_t *changes = state_take_changes(&run->state, run->session->entries);
    run->commits_begun++;
    bool is_stored = true;
    if (json_object_size(changes) || json_object_size(run->session->staged)) {
        session_stamp(run->session, changes);
        const json_t *header = json_object_get(changes, HEADER_ENTRY);
        static const char *const stamps[] = {"serial", "updated", "location"};
        for (size_t i = 0; i < COUNT_OF(stamps); i++)
            json_put(run->state.header, stamps[i], json_share(json_at(header, stamps[i])));
        is_stored = send_to_store(run, changes, is_last, err);
    }
    run->commits_ended++;
    return is_stored;
}

bool run_commit_last(struct run *run, bool forgets_stack, struct error *err)
{
    if (run->has_lost_store)
        return run_check_not_halted(run, err);
    if (!forgets_stack)
        return commit_once(run, true, err);

    json_auto_t *changes = json_object();
    const char *name;
    json_t *entry;
    json_object_foreach (run->session->entries, name, entry)
        json_object_set_new(changes, name, json_null());
    if (!send_to_store(run, changes, true, err))
        return false;
    json_object_set_new(run->session->entries, HEADER_ENTRY, header_new());
    return true;
}

/* Tasks that start together reach their first write together, and a commit is dearer than a moment
 * spent waiting for them. False if it is the caller's turn to commit. */
static bool await_others(struct run *run, int64_t deadline_ms)
{
    if (run->is_committing) {
        scheduler_await(&run->scheduler);
        return true;
    }
    uint64_t begun = run->commits_begun;
    return run->state.dirty.count &&
           (scheduler_await_others(&run->scheduler, run->committers, deadline_ms) ||
            run->commits_begun != begun);
}

bool run_commit(struct run *run, struct error *err)
{
    /* Only a commit that begins after this point is sure to have the caller's changes. */
    uint64_t needed = run->commits_begun + 1;
    int64_t patience_ms =
        MIN(run->scheduler.typical_call_ms / GATHERING_DIVISOR, LONGEST_GATHERING_MS);
    int64_t patience_ends = clock_steady_ms() + MAX(patience_ms, SHORTEST_GATHERING_MS);
    while (!run->is_dry && !run->has_lost_store && run->commits_ended < needed) {
        run->committers++;
        bool has_waited = await_others(run, patience_ends);
        run->committers--;
        if (!has_waited && !commit_once(run, false, err))
            return false;
    }
    return !run->has_lost_store || run_check_not_halted(run, err);
}

static bool check_may_go_on(const struct run *run, struct error *err)
{
    if (scheduler_is_stopped(&run->scheduler))
        return error_set(err, ERROR_CANCELLED, "interrupted");
    if (scheduler_is_overdue(&run->scheduler))
        return error_set(err, ERROR_BUSY, "its turn to write had not come");
    return run_check_not_halted(run, err);
}

bool run_before_write(struct run *run, struct error *err)
{
    if (!check_may_go_on(run, err))
        return false;
    json_put(run->state.header, "state", json_string(run->state_while_writing));
    if (!run_commit(run, err) || !check_may_go_on(run, err))
        return false;
    const struct store_ops *store = run->engine->store->ops;
    if (store->check && !UNLOCKED(&run->scheduler, store->check(run->session->lock, err))) {
        run->has_lost_store = true;
        return run_halt(run, err);
    }
    return check_may_go_on(run, err);
}
