/* The engine and a deployment, set up for one pass over one stack. */
#pragma once
#include "controller/definition/compiled.h"
#include "controller/stack/source.h"
#include "controller/stack/tenant.h"
#include "deploy/deployment.h"

#define ROLE_KEY "extra/role"

/* It owns its members, but for `pass` and `source`, and must not move once it is open. */
struct workbench {
    struct tenant tenant;
    struct pass *pass;
    const struct source *source; /* NULL when deleting */
    struct compiled *policies;
    struct engine engine;
    struct deployment deployment;
    struct session *session; /* the deployment's */
    json_t *approval_subject;
    char *epoch;
    char *parent;
    struct error setback; /* what called the apply off, if its kind is set */
};

#define AUTO_WORKBENCH CLEANUP(workbench_release) struct workbench

/* It is released even if this fails. With a NULL `front_end` it can only plan. */
bool workbench_open(struct workbench *bench, struct pass *pass, const struct source *source,
                    const struct front_end *front_end, struct error *err) MUST_CHECK;
void workbench_release(struct workbench *bench);
