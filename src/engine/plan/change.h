/* What a run does, or would do, to one node or object. It holds no secret. */
#pragma once
#include "base/memory.h"

#include <jansson.h>

/* A node's change is reported under the highest of the actions that it goes through. */
enum action {
    ACTION_NONE,
    ACTION_SKIP,
    ACTION_READ,
    ACTION_UPDATE,
    ACTION_MOVE,
    ACTION_ADOPT,
    ACTION_CREATE,
    ACTION_REPLACE,
    ACTION_RELEASE,
    ACTION_RETAIN,
    ACTION_DELETE,
    ACTION_COUNT,
};

enum reason {
    REASON_NONE,
    REASON_ASKED,
    REASON_BLOCKED,
    REASON_CONDITION,
    REASON_DRIFT,
    REASON_EDIT,
    REASON_EXISTS,
    REASON_EXTERNAL,
    REASON_FAILED,
    REASON_MOVED,
    REASON_NEEDED,
    REASON_NEW,
    REASON_POLICY,
    REASON_READ_ONLY,
    REASON_RELEASED,
    REASON_REMOVED,
    REASON_RETAINED,
    REASON_REVERTED,
    REASON_SUPERSEDED,
    REASON_UNFINISHED,
    REASON_UNKNOWN,
    REASON_VANISHED
};

enum change_state {
    CHANGE_BLOCKED,
    CHANGE_PLANNED,
    CHANGE_WORKING,
    CHANGE_WAITING,
    CHANGE_DONE,
    CHANGE_FAILED,
    /* Only from an inspection. */
    CHANGE_READY,
    CHANGE_MISSING,
    CHANGE_RELEASED,
    CHANGE_SUPERSEDED,
    CHANGE_UNKNOWN
};

enum replace_order { ORDER_NONE, ORDER_NEW_FIRST, ORDER_OLD_FIRST };

/* Owns its members. Any pointer but the first two may be NULL. */
struct change {
    char *node;
    char *kind;
    char *api_version;
    enum action action;
    enum reason reason;
    enum change_state state;
    enum replace_order order;
    char *id;
    char *old_id;      /* of the object that it replaces */
    char *moved_from;  /* the former node */
    char *detail;      /* the cause and consequence, for people */
    char *waiting_for; /* or which node blocks it */
    bool has_downtime;
    bool loses_data;
    json_t *depends_on;
    json_t *place;      /* its `at` */
    json_t *fields;     /* [{path, from, to, replaces, drift?, unknown?, diff?, comesFrom?}] */
    json_t *new_fields; /* the same of an object that is to be made, with no `from` */
    json_t *access;     /* as in review/access.h */
    json_t *notes;  /* [{path, note}] for a field that is unverified, ahead, fixed or kept, and left
                       alone */
    json_t *policy; /* [{policy, message, result: deny | warn | pending}] */

    /* The rest is not in its JSON. */
    char *alias;         /* by which other manifests name the node */
    char *token;         /* of the record that is replaced or removed */
    char *object;        /* record_label() of the same */
    char *found;         /* the same of an object that the node has come upon, and wants */
    char *taken_by;      /* the stack that the marks name, of one that is removed and released */
    bool is_namesakes;   /* that one is held under this stack's name, with other state */
    bool goes_first;     /* that object is deleted before a new one is made */
    bool is_partial;     /* which fields it writes cannot all be told yet */
    bool is_terminating; /* it waits for an object of its name to go */
    bool is_hidden;      /* another change tells of it, or there is nothing to tell */
    bool has_written;    /* the service has carried out a write for it in this run */
    long rank;           /* its place in the report */
};

void change_free(struct change *change);
/* The caller owns the result. */
json_t *change_to_json(const struct change *change) NEVER_NULL;

const char *action_name(enum action action);
const char *reason_name(enum reason reason); /* NULL for none */
const char *change_state_name(enum change_state state);
/* Whether it changes an object, or whose it is. */
bool action_writes(enum action action);
