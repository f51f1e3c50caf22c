/* How commands tell what happened to a stack. */
#pragma once
#include "cli/invocation.h"
#include "cli/view/plan.h"
#include "graph/project.h"

/* Takes the report's errors and warnings into the invocation, with excerpts from `project`, which
 * may be NULL. Returns whether the report is ok. */
bool report_take_problems(struct invocation *invocation, const json_t *report,
                          const struct project *project);

/* Of these reports, as the flags ask. It borrows them, and the invocation's errors. */
struct plan_view report_view(const struct invocation *invocation, const json_t *reports);
/* The plan, in the format that was asked for. */
void report_write_plan(struct invocation *invocation, const json_t *reports);
void report_write_view(struct invocation *invocation, const struct plan_view *view);

/* Writes them under a heading, if there are any. The heading names `stack` unless that is NULL. */
void report_write_outputs(struct page *page, const char *stack, const json_t *outputs);

/* For the `state` commands: prints "STACK WHAT STORE." at once, and lists the stack in the result.
 */
void report_stack_done(struct invocation *invocation, const char *stack, const char *what,
                       const char *store);
