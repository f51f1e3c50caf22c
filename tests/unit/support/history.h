/* One random history: a design that is edited, and runs of the engine in a world that misbehaves.
 */
#pragma once
#include "deploy/deployment.h"
#include "tests/unit/support/design.h"

enum { VISIBILITY_MS = 2000 };

struct history {
    struct world world;
    struct design design;
    bool has_two_holders;
    bool is_threaded;

    const struct deployment *deployment; /* while one runs */
    json_t *plan;
    unsigned writes_before_plan;
    bool meddles; /* the world may change between a plan and its apply */
};

struct attempt {
    int actor;
    bool is_delete;
    bool adopts;
    bool allows_replacing;
    bool takes_over;
    bool retains_all;
    bool never_waits;
    const char *epoch;
    const json_t *targets;
    const json_t *replace;
    const struct design *last_good; /* a failure is rolled back to it */
};

/* `is_threaded` is set beforehand. The caller releases the world. */
void history_begin(struct history *history, unsigned seed, bool is_awkward);

/* The report, which the caller owns. It has the last plan under `plan`, unless it is that plan, and
 * `isWaiting`. That of a rollback has `isRollback`. */
json_t *history_run(struct history *history, const struct attempt *attempt) NEVER_NULL;
/* Edits the design, and perhaps the world behind the stack's back. */
void history_edit(struct history *history);
struct attempt history_pick_attempt(struct history *history);
/* Those two, and a run with faults or a crash. */
void history_take_step(struct history *history);

bool report_has_state(const json_t *report, const char *state);
/* The object that the report's outputs give for the slot, or NULL. */
struct thing *history_thing_of(const struct history *history, const json_t *report, int slot);

/* What the histories of several stacks use too. The traces print only while one is replayed. */
void history_trace(const struct world *world, const char *label, const json_t *value);
void history_trace_report(const struct world *world, const char *label, const json_t *report);
struct project *history_compile(const json_t *document) NEVER_NULL;
/* Somebody else makes an object under a name that a stack may want, if that is free. */
void history_squat(struct world *world, int kind, const char *name);
/* Complains of each orphan and duplicate. */
void history_check_all_recorded(struct world *world);
