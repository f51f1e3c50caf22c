/* The status that shows a stack's outcome. */
#pragma once
#include "controller/stack/outcome.h"
#include "controller/watch/documents.h"

/* What a status needs besides the outcome. It owns its members. */
struct standing {
    bool is_as_kro;
    bool shows_secrets;

    /* The rest is for an instance. */
    int64_t revision;       /* that it is to run; 0 if there is none */
    int64_t rolled_back_to; /* the one that runs instead, or 0 */
    bool lacks_definition;
    bool is_going_back;
    bool has_own_conditions; /* its definition gives them */
    json_t *own_conditions;  /* [{type, status, reason, message}]; NULL if none could be told */
    bool are_conditions_whole;
};

/* The built-in conditions, and the whole status in kro's shape. The caller owns them. */
json_t *status_conditions(const struct document *document, const struct outcome *outcome,
                          const struct standing *standing);
json_t *status_for(const struct document *document, const struct outcome *outcome,
                   const struct standing *standing);
/* Whether the conditions in the object's status are its definition's own. */
bool status_has_own_conditions(const json_t *object);
