#include "engine/run/run.h"

#include "base/json.h"
#include "base/text.h"
#include "engine/run/task.h"
#include "engine/state/conceal.h"

#include <sys/param.h>

static bool has_recorded_release(const struct run *run)
{
    for (size_t i = 0; i < run->state.records.count; i++) {
        const struct record *record = run->state.records.items[i];
        if (record->status == RECORD_RELEASED &&
            !nodes_include(run->options->take_over, record->node))
            return true;
    }
    return false;
}

static bool open_state(struct run *run, struct error *err)
{
    if (!state_load(&run->state, run->session->entries, err))
        return false;
    /* A time ahead of ours was stored before the clock was set back, or by another machine. */
    int64_t now = run_now(run);
    for (size_t i = 0; i < run->state.records.count; i++) {
        struct record *record = run->state.records.items[i];
        int64_t *times[] = {&record->since, &record->operation.sent_at,
                            &record->operation.marked_at, &record->operation.incomplete_since};
        for (size_t j = 0; j < COUNT_OF(times); j++)
            *times[j] = MIN(*times[j], now);
    }
    const char *destination = json_text_at(run->state.header, "movedTo");
    if (destination) {
        error_format(err, ERROR_STATE, "the state of stack %s has moved to %s", run->session->name,
                     destination);
        return error_hint(err, "run again with --state %s", destination);
    }
    return run->is_dry || session_check_lock(run->session, err);
}

static bool has_predecessor(const struct state *state, const struct record *record,
                            bool must_be_fallback)
{
    AUTO_RECORDS records = state_all_of_node(state, record->node);
    for (size_t i = 0; i < records.count; i++) {
        const struct record *old = records.items[i];
        if (old->status == RECORD_SUPERSEDED &&
            (!must_be_fallback || (old->is_fallback && !old->is_deleting)))
            return true;
    }
    return false;
}

static bool is_to_be_replaced(struct run *run, const struct record *record)
{
    /* A rollback returns to the old object even if the new one could be made to fit. */
    if (run->options->is_rollback)
        return record->status == RECORD_CURRENT && !record->is_fallback &&
               has_predecessor(&run->state, record, true);
    if (!nodes_include(run->options->replace, record->node))
        return false;
    /* A run that was cut short may have got as far as superseding it. */
    if (record->status != RECORD_CURRENT || !has_predecessor(&run->state, record, false))
        return record->status == RECORD_CURRENT || record->status == RECORD_SUPERSEDED;
    run_warn(run, record->node,
             "its last replacement is unfinished, so this run only finishes that");
    return false;
}

static json_t *records_to_replace(struct run *run)
{
    json_t *tokens = json_object();
    for (size_t i = 0; i < run->state.records.count; i++)
        if (is_to_be_replaced(run, run->state.records.items[i]))
            json_object_set_new(tokens, run->state.records.items[i]->token, json_true());
    return tokens;
}

void run_init(struct run *run, struct session *session, const struct run_options *options,
              const struct approval *approval)
{
    *run = (struct run){
        .session = session,
        .engine = session->engine,
        .options = options,
        .approval = approval,
        .is_dry = !approval,
        .report = NEW(struct report),
        .errors = json_array(),
        .reads = json_array(),
        .read_own = json_array(),
        .read_objects = json_object(),
        .secrets = json_array(),
        .scheduler = {.clock = session->engine->clock,
                      .stop = session->engine->stop,
                      .parallelism = options->parallelism ?: ENGINE_PARALLELISM},
    };
    *run->report = (struct report){.name = text_copy(session->name),
                                   .errors = json_array(),
                                   .warnings = json_array(),
                                   .is_partial = options->targets};
    scheduler_init(&run->scheduler, options->timeout_ms ?: ENGINE_TIMEOUT_MS);

    struct error err;
    if (!open_state(run, &err))
        run_halt(run, &err);
    run->has_released = session->has_released || has_recorded_release(run);
    if (!session->to_replace && (options->replace || options->is_rollback))
        session->to_replace = records_to_replace(run);
}

void run_release(struct run *run)
{
    for (size_t i = 0; i < run->task_count; i++)
        task_free(run->tasks[i]);
    free(run->tasks);
    json_decref(run->errors);
    json_decref(run->reads);
    json_decref(run->read_objects);
    json_decref(run->last_place);
    json_decref(run->read_own);
    json_decref(run->readers);
    json_decref(run->all_readers);
    json_decref(run->may_lose_data);
    report_free(run->report);
    json_decref(run->secrets);
    state_release(&run->state);
    scheduler_release(&run->scheduler);
}

bool run_halt(struct run *run, const struct error *err)
{
    if (!run->failure.kind)
        run->failure = *err;
    run->scheduler.is_halted = true;
    return false;
}

bool run_is_cut_short(const struct run *run)
{
    return run->scheduler.is_halted || scheduler_is_stopped(&run->scheduler) ||
           scheduler_is_overdue(&run->scheduler);
}

void run_warn(struct run *run, const char *node, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *message = text_vformat(format, arguments);
    va_end(arguments);
    AUTO_FREE char *safe = conceal_in_text(message, run->secrets);
    json_auto_t *warning = json_pack("{s:s*, s:s}", "node", node, "message", safe);
    for (size_t i = 0; i < json_array_size(run->report->warnings); i++)
        if (json_equal(json_array_get(run->report->warnings, i), warning))
            return;
    json_array_append(run->report->warnings, warning);
}

int64_t run_now(const struct run *run)
{
    return scheduler_now(&run->scheduler);
}

int64_t run_visibility_ms(const struct run *run)
{
    return run->options->visibility_ms ? run->options->visibility_ms : ENGINE_VISIBILITY_MS;
}

bool run_is_recent(const struct run *run, int64_t time, unsigned windows)
{
    return run_now(run) < time + run_visibility_ms(run) * windows;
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

bool run_check_not_halted(const struct run *run, struct error *err)
{
    if (run->failure.kind)
        *err = run->failure;
    return !run->failure.kind;
}

bool run_has_rules(const struct run *run)
{
    return run->engine->reviewer && run->engine->reviewer->has_rules;
}

bool run_wants_details(const struct run *run)
{
    return run->is_dry && run->options->wants_details;
}
