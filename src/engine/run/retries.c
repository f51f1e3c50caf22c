/* How long a task goes on after an error, whether in one run or over many passes. */
#include "base/digest.h"
#include "base/json.h"
#include "base/text.h"
#include "engine/run/task.h"
#include "engine/state/conceal.h"

#include <string.h>
#include <sys/param.h>

enum {
    UNCERTAIN_TRIES = 6,
    UNCERTAIN_WINDOWS = 3, /* it fails only once it has had both */
    EXISTS_TRIES = 2,
    LAG_WINDOWS = 6,
    /* What a deleted object used can stay busy for minutes (network interfaces, above all). */
    IN_USE_WINDOWS = 9,
    LONG_IN_USE_WINDOWS = 60,
    INPUT_HASH_BYTES = 8,
};

/* The pause after a failure is as long as the trouble has lasted, within these bounds. A request
 * that fails late has kept the object busy, and its failure should be seen before it is sent again.
 */
static const struct {
    int64_t shortest_ms;
    int64_t longest_ms;
} pauses[] = {
    [REFUSED_AT_ONCE] = {500, 150 * 1000},
    [REFUSED_LATE] = {5 * 60 * 1000, 60 * 60 * 1000},
};

const char *task_input(struct task *task)
{
    const struct run *run = task->run;
    if (task->input || !run->options->never_waits)
        return task->input;
    json_auto_t *input = json_pack("[s?, O?]", run->options->epoch, task->manifest);
    AUTO_FREE char *text = json_canonical(input);
    const char *key = json_text_at(run->state.header, "hashKey");
    uint8_t hash[SHA256_SIZE];
    digest_hmac_sha256(key, strlen(key), text, strlen(text), hash);
    return task->input = hex_encode(hash, INPUT_HASH_BYTES);
}

void task_resume(struct task *task, const char *key, const json_t *manifest)
{
    task->key = key;
    task->manifest = manifest;
    const json_t *refusal = json_object_get(task->run->session->refusals, key);
    if (refusal) {
        task->retries = (struct retries){.not_before = INT64_MAX, .refusal = NEW(struct error)};
        error_from_json(task->retries.refusal, refusal);
    }
    const json_t *stored =
        json_object_get(json_object_get(task->run->state.header, "retries"), key);
    if (!stored || !task_input(task) ||
        !text_equal(json_text_at(stored, "input"), task_input(task)))
        return;
    int64_t now = run_now(task->run);
    task->retries = (struct retries){
        .began = MIN(json_integer_value(json_object_get(stored, "began")), now),
        .since = MIN(json_integer_value(json_object_get(stored, "since")), now),
        .count = json_integer_value(json_object_get(stored, "count")),
        .not_before = MIN(json_integer_value(json_object_get(stored, "notBefore")),
                          now + pauses[REFUSED_LATE].longest_ms),
        .refusal = NEW(struct error),
    };
    error_from_json(task->retries.refusal, json_object_get(stored, "refusal"));
}

static bool is_within_patience(struct task *task, const struct error *err, bool has_progress)
{
    const struct run *run = task->run;
    struct retries *retries = &task->retries;
    if (!retries->since || (has_progress && run_now(run) < retries->began + ENGINE_TIMEOUT_MS))
        retries->since = run_now(run);
    if (err->kind == ERROR_IN_USE)
        return run_is_recent(run, retries->since,
                             task->is_let_go_late ? LONG_IN_USE_WINDOWS : IN_USE_WINDOWS);
    return run_is_recent(run, retries->since, err->is_lag ? LAG_WINDOWS : 1);
}

bool task_may_retry(struct task *task, const struct error *err)
{
    const struct run *run = task->run;
    if (run->is_dry)
        return false;
    /* What a node only reads may be made at any time, so passes wait for it as long as it takes. */
    if (run->options->never_waits && err->kind == ERROR_ABSENT && !task->refused)
        return true;

    task->retries.began = task->retries.began ?: run_now(run);
    switch (err->kind) {
    case ERROR_UNCERTAIN:
        return ++task->retries.count < UNCERTAIN_TRIES ||
               run_is_recent(run, task->retries.began, UNCERTAIN_WINDOWS);
    case ERROR_EXISTS:
        return ++task->retries.count < EXISTS_TRIES;
    case ERROR_CONFLICT:
    case ERROR_ABSENT:
    case ERROR_IN_USE:
        /* Early in a pass every task seems to progress, as none has been looked at yet. */
        task->retries.is_undecided = run->options->never_waits;
        return task->retries.is_undecided || is_within_patience(task, err, run->progressing);
    default:
        return false;
    }
}

void task_back_off(struct task *task, const struct error *err)
{
    struct retries *retries = &task->retries;
    if (!task->refused)
        return;
    int64_t now = run_now(task->run);
    retries->not_before = now + MIN(MAX(now - retries->began, pauses[task->refused].shortest_ms),
                                    pauses[task->refused].longest_ms);
    retries->refusal = retries->refusal ?: NEW(struct error);
    *retries->refusal = *err;
    conceal_in_error(retries->refusal, task->run->secrets);
    if (task->key && !task->run->options->never_waits && !task->run->is_dry)
        json_object_set_new(task->run->session->refusals, task->key,
                            error_to_json(retries->refusal));
}

void retries_conclude(struct run *run)
{
    for (size_t i = 0; i < run->task_count; i++) {
        struct task *task = run->tasks[i];
        if (task->state != TASK_OPEN || !task->retries.is_undecided ||
            is_within_patience(task, task->error, run->progressing || run->report->has_written))
            continue;
        task_finish(task, task->error);
    }
}

json_t *retries_to_json(struct run *run)
{
    json_t *all = json_object();
    for (size_t i = 0; run->options->never_waits && i < run->task_count; i++) {
        struct task *task = run->tasks[i];
        const struct retries *retries = &task->retries;
        if (!task->key || !retries->began || task->state == TASK_DONE)
            continue;
        json_object_set_new(
            all, task->key,
            json_pack("{ss, sI, sI, sI, sI, so*}", "input", task_input(task), "began",
                      (json_int_t)retries->began, "since", (json_int_t)retries->since, "count",
                      (json_int_t)retries->count, "notBefore", (json_int_t)retries->not_before,
                      "refusal", retries->not_before ? error_to_json(retries->refusal) : NULL));
    }
    return all;
}
