/* Help and the manual page, from the tables of commands and flags. */
#pragma once
#include "cli/command.h"
#include "cli/view/page.h"

#define TAGLINE "apply graphs of AWS and Kubernetes objects, safely and in order"
#define EXIT_STATUSES                                                                              \
    "0 when done; 1 when failed or refused; 2 only from drift and with --detailed-exitcode, when " \
    "there are changes or something is not ready."

/* The flags that help lists once for all commands. */
#define GENERAL_FLAGS (COMMON_FLAGS & ~(INPUT_FLAGS | TAKES(POLICY)))

void help_write_overview(struct page *page);
void help_write_command(struct page *page, const struct command *command);
void help_write_manual(struct page *page);

/* The caller frees these. `command` may be NULL. */
char *help_usage(const struct command *command) NEVER_NULL;
char *help_flag_label(enum flag flag) NEVER_NULL;
char *help_flag_summary(enum flag flag, const struct command *command) NEVER_NULL;
