/* What the command line does for CloudFormation templates and CDK apps. */
#pragma once
#include "cli/services.h"
#include "graph/cloudformation/account.h"
#include "graph/project.h"

/* It answers from AWS and the store, and borrows `services`. */
struct template_account template_account_of(struct services *services);
/* Appends NAME=VALUE for each parameter in the files of --parameters. */
bool parameter_files_read(struct invocation *invocation, json_t *settings) MUST_CHECK;
/* Adds constructPath and hasUnseenEffects to a report's changes. `stack` may be NULL. */
void report_add_template_facts(json_t *report, const struct stack *stack);

/* These do nothing without --from-cloudformation. */
void take_over_announce(struct invocation *invocation);
bool take_over_finish(struct services *services, const struct project *project,
                      const json_t *reports) MUST_CHECK;
