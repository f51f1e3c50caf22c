/* One operation on one object, as the hooks of a kind see it, and what they can do. */
#pragma once
#include "aws/driver/binding.h"
#include "aws/driver/common.h"
#include "aws/driver/values.h"
#include "base/json.h"
#include "base/text.h"
#include "driver/driver.h"

/* The members of a deletion's options. These names are a stored format. */

struct aws_description;
struct aws_table;

/* It owns its JSON members, and hooks may edit them. Specs have their tags as a map. */
struct aws_task {
    const struct call *call;
    const struct aws_table *table;
    const struct aws_description *description;
    json_t *variables; /* what bindings reach with $ */

    /* What is wanted. While updating, a field that is no longer set has its default or is absent,
     * and a FIELD_MAP also has the keys that others added. While finding, it is the key. */
    json_t *spec;
    const json_t *paths;             /* while updating: see aws_changed() */
    bool has_sent_slow_write;        /* while updating */
    const struct deletion *deletion; /* while deleting */
    struct receipt *receipt;         /* borrowed; while creating or updating */

    /* What was read; empty before. */
    json_t *raw; /* the object in the main read's reply */
    json_t *observed;
    json_t *status;
    json_t *tags;       /* all of them, marks included */
    int64_t created_at; /* as in `struct object` */
    enum object_state state;
    char *reason;
};

/* What comes back through `ret` below is the caller's, and is set only on success. */

/* Sends `request` (borrowed; may be NULL) and gives the reply, both in ACK's spelling. The service
 * is the kind's own, unless the operation is written as "sts:GetCallerIdentity". `ret` may be
 * NULL. */
bool aws_send(struct aws_task *task, const char *operation, const json_t *request, json_t **ret,
              struct error *err) MUST_CHECK;
/* For a call that makes something: never sent again after it may have had its effect. */
bool aws_send_once(struct aws_task *task, const char *operation, const json_t *request,
                   json_t **ret, struct error *err) MUST_CHECK;
/* A copy of `request` with only the members that the operation takes. */
json_t *aws_request_for(const struct aws_task *task, const char *operation, const json_t *request);
/* As aws_send(), with a request made of bindings over task->spec. */
bool aws_do(struct aws_task *task, const char *operation, const char *sends, json_t **ret,
            struct error *err) MUST_CHECK;
/* As aws_do(), but gives what the reply has `at`; for a list, its elements on all pages. */
bool aws_list(struct aws_task *task, const char *operation, const char *sends, const char *at,
              json_t **ret, struct error *err) MUST_CHECK;
/* As aws_list(), for what hardly ever changes: the answer may be half a minute old. */
bool aws_list_shared(struct aws_task *task, const char *operation, const char *sends,
                     const char *at, json_t **ret, struct error *err) MUST_CHECK;
/* Whether the service refused with one of these codes. */
bool aws_failed_with(const struct error *err, const char *codes);

/* Borrowed; NULL unless that variable is text. */
const char *aws_variable(const struct aws_task *task, const char *name);
/* Takes the caller's reference to `value`. */
void aws_set_variable(struct aws_task *task, const char *name, json_t *value);
/* A new object made by bindings over `from`. */
json_t *aws_bind(const struct aws_task *task, const char *bindings, const json_t *from);

/* While updating: whether the spec field, or anything within it, is to be written. */
bool aws_changed(const struct aws_task *task, const char *path);
/* While reading: whether the caller cares for that spec field. */
bool aws_is_managed(const struct aws_task *task, const char *path);
/* While reading: whether an expression needs that status field. */
bool aws_is_demanded(const struct aws_task *task, const char *path);
/* While deleting: whether what the object holds is to go with it. */
bool aws_empties_first(const struct aws_task *task);
void aws_set_state(struct aws_task *task, enum object_state state, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* An object of another kind ("sns/Topic") in the same place, without its settings; or only its
 * marks. NULL if it is gone. */
bool aws_read_other(struct aws_task *task, const char *kind, const json_t *identity,
                    struct object **ret, struct error *err) MUST_CHECK;
bool aws_marks_of(struct aws_task *task, const char *kind, const json_t *identity, json_t **ret,
                  struct error *err) MUST_CHECK;

/* Writes the object's marks again, if the table's `forbids_slash` now calls for another spelling.
 */
bool aws_respell_marks(struct aws_task *task, struct error *err) MUST_CHECK;
/* A new map of the tags, with the marks among them spelt that way. */
json_t *aws_tags_slashless(const json_t *tags);

/* For a `check` hook. `path` is below the spec. */
void aws_problem(json_t *problems, const char *path, const char *format, ...) PRINTF_LIKE(3, 4);
