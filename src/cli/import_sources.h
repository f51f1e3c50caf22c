/* Where `import` gets its objects from. Each source reads them into the import, and records its
 * errors in the invocation. */
#pragma once
#include "aws/import/import.h"
#include "cli/services.h"
#include "cli/view/tally.h"

/* Start it with `services`. It owns the rest. */
struct import_run {
    struct services *services;
    struct tally tally;
    struct import *import;
    json_t *subjects; /* all that were considered */
    json_t *secrets;
    char *release; /* the steps that make the former tool let go; or NULL */
};

void import_run_release(struct import_run *run);

/* The operands and the filters. */
bool import_from_account(struct import_run *run) MUST_CHECK;
bool import_from_terraform(struct import_run *run) MUST_CHECK;
bool import_from_ack(struct import_run *run) MUST_CHECK;
