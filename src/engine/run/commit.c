/* The gate that every write passes: what the run knows is stored first. */
#include "base/clock.h"
#include "base/json.h"
#include "engine/run/run.h"

#include <sys/param.h>

/* How long a commit waits for company: a part of the time that the call after it will take. */
enum { SHORTEST_GATHERING_MS = 2, LONGEST_GATHERING_MS = 10, GATHERING_DIVISOR = 4 };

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
    json_auto_t *changes = state_take_changes(&run->state, session->entries);
    run->commits_begun++;
    bool is_stored = true;
    if (json_object_size(changes)) {
        session_stamp(session, changes, run_now(run));
        const json_t *header = json_object_get(changes, HEADER_ENTRY);
        static const char *const stamps[] = {"serial", "updated", "location"};
        for (size_t i = 0; i < COUNT_OF(stamps); i++)
            json_put(run->state.header, stamps[i], json_share(json_at(header, stamps[i])));

        run->is_committing = true;
        is_stored = UNLOCKED(&run->scheduler, send_to_store(run, changes, err));
        run->is_committing = false;
        scheduler_announce(&run->scheduler);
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
    while (!run->is_plan && !run->has_lost_store && run->commits_ended < needed) {
        run->committers++;
        bool has_waited = await_others(run, patience_ends);
        run->committers--;
        if (!has_waited && !commit_once(run, err))
            return false;
    }
    return !run->has_lost_store || run_check_not_halted(run, err);
}

static bool check_may_go_on(const struct run *run, struct error *err)
{
    if (scheduler_is_stopped(&run->scheduler))
        return error_set(err, ERROR_CANCELLED, "interrupted");
    return run_check_not_halted(run, err);
}

bool run_before_write(struct run *run, struct error *err)
{
    if (!check_may_go_on(run, err))
        return false;
    json_put(run->state.header, "state", json_string(run->state_while_writing));
    if (!run_commit(run, err))
        return false;
    const struct store_ops *store = run->engine->store->ops;
    if (store->check && !UNLOCKED(&run->scheduler, store->check(run->session->lock, err))) {
        run->has_lost_store = true;
        return run_halt(run, err);
    }
    return check_may_go_on(run, err);
}
