/* `on-failure: rollback` in the controller. The document still says what failed, so the stack's
 * newest revision says that another runs in its place, until the document is edited. */
#pragma once

#include "controller/stack/source.h"
#include "deploy/deployment.h"

/* Start it as {0}. It owns its members. */
struct rollback {
    struct source source; /* of the last good revision, once the stack has turned back */
    char *failure;
};

void rollback_release(struct rollback *rollback);
/* Before planning: if `wanted` has failed before, turns the deployment's stack back. */
bool rollback_resume(struct rollback *rollback, const struct pass *pass,
                     const struct source *wanted, struct deployment *deployment, struct error *err)
    MUST_CHECK;
/* After a pass: if `wanted` has just failed and there is a way back, records that. It returns
 * whether it did, and says in the outcome if it could not. */
bool rollback_begin(struct pass *pass, const struct source *wanted, struct session *session)
    MUST_CHECK;
/* After a pass over the last good revision: makes the outcome that of the document. */
void rollback_conclude(const struct rollback *rollback, struct pass *pass);
