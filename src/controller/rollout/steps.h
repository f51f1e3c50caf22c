/* The decisions of a rollout. They reach no cluster, and all that they remember is one value, which
 * is stored as the definition's status.rollout:
 *
 *   {revision, from?, phase, message, step?, steps?, through?, startedAt?, readyAt?, haltedBy?,
 *    resumed?}
 *
 * `from` is the last revision whose rollout was completed. Instances stand in a fixed order, and
 * `through`, {order?, rank, name}, is the last that may move. A step is thus one write, and no
 * restart can take it twice. */
#pragma once
#include "controller/rollout/instance.h"
#include "graph/rollout.h"

#define PHASE_PROGRESSING "Progressing"
#define PHASE_SOAKING "Soaking"
#define PHASE_PAUSED "Paused"
#define PHASE_HALTED "Halted"
#define PHASE_ROLLING_BACK "RollingBack"
#define PHASE_ROLLED_BACK "RolledBack"
#define PHASE_COMPLETE "Complete"
#define PHASES_STOPPED PHASE_HALTED " " PHASE_ROLLING_BACK " " PHASE_ROLLED_BACK

/* Whether its phase is one of these, with spaces between them. */
bool rollout_is(const json_t *rollout, const char *phases);

/* The rollout of `revision`, which supersedes `former`. If that is NULL, there is nothing to move
 * from. The caller owns it. */
json_t *rollout_begin(const json_t *former, int64_t revision) NEVER_NULL;
/* Changes it as far as the instances allow. Gives the time at which it may change without them, or
 * 0. */
int64_t rollout_advance(json_t *rollout, const struct rollout_settings *settings,
                        const struct instance_list *instances, int64_t now_ms);

/* The revision that the instance is to run. */
int64_t rollout_revision_for(const json_t *rollout, const struct instance *instance);

/* {total, ready, failed, pinned, summary, revisions: [{revision, STATE: count}]}, which the caller
 * owns. */
json_t *instances_count(const struct instance_list *instances) NEVER_NULL;
