/* The driver's inside: its own struct, and the operations that its files share. */
#pragma once
#include "aws/client.h"
#include "aws/cloudcontrol/cc_driver.h"
#include "aws/cloudcontrol/model.h"
#include "base/json.h"
#include "base/single_flight.h"
#include "base/text.h"
#include "base/words.h"

struct cc_driver {
    struct driver driver;
    struct driver *direct; /* knows as whom, and where, to act */
    const char *refusal;   /* why it may not be used; or NULL */

    struct single_flight flights;
    pthread_mutex_t mutex; /* guards the rest */
    json_t *memory;        /* {label: {value, at}} of recent answers */
    json_t *running;       /* a set: the requests that were last seen in progress */
};

static inline struct cc_driver *cc_driver_of(const struct call *call)
{
    return (struct cc_driver *)call->driver;
}

static inline const struct cc_type *cc_type_of(const struct call *call)
{
    return (const struct cc_type *)call->kind;
}

/* request.c */

/* Calls Cloud Control at the call's place. Takes `input`. With `items`, it follows every page and
 * gives what they have there. */
bool cc_send(const struct call *call, const char *operation, json_t *input, const char *items,
             json_t **ret, struct error *err) MUST_CHECK;
/* An answer that is at most `age_ms` old, which the caller owns; else NULL. A label holds for one
 * place. */
json_t *cc_recall(const struct call *call, const char *label, int64_t age_ms);
void cc_remember(const struct call *call, const char *label, const json_t *value, int64_t asked_at);
/* As cc_send() with `items`. Threads that ask the same share one request, and its answer for
 * `age_ms`. */
bool cc_list_shared(const struct call *call, const char *operation, json_t *input,
                    const char *items, int64_t age_ms, json_t **ret, struct error *err) MUST_CHECK;

/* read.c */

/* Gives NULL if it is gone. */
bool cc_get_model(const struct call *call, const char *identifier, json_t **ret, struct error *err)
    MUST_CHECK;
/* As cc_read(), by an Identifier of the API. */
bool cc_read_identified(const struct call *call, const char *identifier, struct object **ret,
                        struct error *err) MUST_CHECK;
bool cc_read(const struct call *call, const json_t *identity, struct object **ret,
             struct error *err);

/* find.c */

bool cc_find(const struct call *call, const struct query *query, struct object_list *ret,
             struct error *err);
bool cc_look_up(const struct call *call, const json_t *reference, json_t **ret,
                struct object_list *named, struct error *err);

/* inventory.c */

bool cc_list_page(const struct call *call, const struct list_query *query, struct object_list *ret,
                  json_t **cursor, struct error *err);
bool cc_inspect(const struct call *call, const struct object *listed, struct object **ret,
                struct error *err);
const struct kind *cc_listed_under(const struct kind *kind);

/* write.c */

bool cc_prepare(const struct call *call, const json_t *manifest, const struct lifecycle *lifecycle,
                struct resolver *resolver, struct desired *ret, struct error *err);
bool cc_create(const struct call *call, const struct desired *desired, const json_t *marks,
               struct receipt *receipt, struct error *err);
bool cc_update(const struct call *call, const struct update *update, struct receipt *receipt,
               struct error *err);
bool cc_mark(const struct call *call, const struct object *object, const json_t *marks,
             struct receipt *receipt, struct error *err);
/* Sends a write, and leaves its handle in the receipt. Takes `input`. */
bool cc_begin(const struct call *call, const char *operation, json_t *input,
              struct receipt *receipt, struct error *err) MUST_CHECK;

/* destroy.c */

bool cc_destroy(const struct call *call, const struct object *object,
                const struct deletion *deletion, struct receipt *receipt, struct error *err);
/* What cc_destroy() may do besides Cloud Control's own delete, as {own, implied}. */
json_t *cc_destroy_permissions(const struct cc_type *type, const json_t *template);

/* progress.c */

bool cc_poll(const struct call *call, const json_t *identity, struct receipt *receipt,
             struct error *outcome, struct error *err);
bool cc_recent_creates(const struct call *call, int64_t age_ms, json_t *ret, struct error *err);

/* catalog.c */

extern const struct catalog cc_catalog;
/* Appends {path, message} for each thing in the manifest that cannot be applied. */
void cc_check(const struct cc_type *type, const json_t *manifest, json_t *problems);

/* listing.c */

json_t *cc_list_kinds(void);
json_t *cc_list_fields(const char *api_version, const char *kind);
json_t *cc_list_permissions(const json_t *template, bool only_reads);
