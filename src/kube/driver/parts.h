/* What the files of the Kubernetes driver share. The operations are those of `struct driver_ops`.
 */
#pragma once
#include "kube/client.h"
#include "kube/discovery.h"

#include <pthread.h>

struct kube_driver {
    struct driver driver;
    struct kube *kube;
    struct kube_driver_options options;

    pthread_mutex_t lock; /* for the two lists */
    struct kind **kinds;
    size_t kind_count;
    struct remote **remotes;
    size_t remote_count;
};

static inline struct kube_driver *kube_driver_of(const struct driver *driver)
{
    return (struct kube_driver *)driver;
}

/* Where a call's requests go, and as whom. It owns nothing. */
struct site {
    struct kube *kube;
    const struct kube_resource *resource;
    const char *user;
    struct kube_observer *observer; /* may be NULL */
};

/* kinds.c */

bool kube_has_kind(struct driver *driver, const char *api_version, const char *kind);
json_t *kube_kind_schema(struct driver *driver, const char *api_version, const char *kind);
extern const struct secret_kind kube_secret_kind;
bool kube_describe(struct driver *driver, const char *api_version, const char *kind,
                   const struct kind **ret, struct error *err);
void kube_kinds_release(struct kube_driver *driver);
bool kube_kind_is(const struct kind *kind, const char *group, const char *name);

/* place.c */

bool kube_home(struct driver *driver, json_t **ret, struct error *err);
bool kube_locate(struct driver *driver, const struct kind *kind, const json_t *manifest,
                 const struct lifecycle *lifecycle, const json_t *cluster, json_t **ret,
                 struct error *err);
void kube_remotes_release(struct kube_driver *driver);

bool site_open(const struct call *call, struct site *ret, struct error *err) MUST_CHECK;
/* For an object that was made earlier. The resource is NULL if no version of its kind is left. */
bool site_reopen(const struct call *call, struct site *ret, struct error *err) MUST_CHECK;
void site_lose_sight(const struct site *site);

/* manifest.c */

bool kube_prepare(const struct call *call, const json_t *manifest,
                  const struct lifecycle *lifecycle, struct resolver *resolver, struct desired *ret,
                  struct error *err);
/* New values: {namespace?, name}, and NAMESPACE/NAME. */
json_t *kube_key_of(const json_t *object);
char *kube_id_of(const json_t *object) NEVER_NULL;
/* What is applied for `fields`: without nulls, with `marks`, and with the bookkeeping labels and
 * annotations that `live` has, which may be NULL. A new value. */
json_t *kube_applied_body(const json_t *fields, const json_t *marks, const json_t *live);

/* ownership.c */

/* The field manager with which the driver applies. */
const char *kube_manager(const struct call *call);
/* Those that the object has, or that stand for its being part of another ApplySet. A new value. */
json_t *kube_marks_of(const struct call *call, const json_t *live);
/* Whether its labels say that it was made for this stack. */
bool kube_is_inherited(const struct call *call, const json_t *live);
/* Adds what tells kro's tools where the object belongs, and has to be kept up to date. */
void kube_add_membership(const struct call *call, json_t *fields);

/* reads.c */

bool kube_find(const struct call *call, const struct query *query, struct object_list *ret,
               struct error *err);
bool kube_read(const struct call *call, const json_t *identity, struct object **ret,
               struct error *err);
bool kube_look_up(const struct call *call, const json_t *reference, json_t **ret,
                  struct object_list *named, struct error *err);
/* Asks the server itself. Gives NULL if there is no such object. */
bool site_fetch(const struct site *site, const char *namespace, const char *name, json_t **ret,
                struct error *err) MUST_CHECK;
/* The object's memo is `live`. */
struct object *kube_object_from(const struct call *call, const struct site *site, json_t *live);

/* contents.c */
bool kube_contents(const struct call *call, const struct object *object, json_t *ret,
                   struct error *err);

/* writes.c */

bool kube_create(const struct call *call, const struct desired *desired, const json_t *marks,
                 struct receipt *receipt, struct error *err);
bool kube_update(const struct call *call, const struct update *update, struct receipt *receipt,
                 struct error *err);
bool kube_mark(const struct call *call, const struct object *object, const json_t *marks,
               struct receipt *receipt, struct error *err);
bool kube_destroy(const struct call *call, const struct object *object,
                  const struct deletion *deletion, struct receipt *receipt, struct error *err);

/* What applying would do. It owns its members. */
struct dry_run {
    json_t *before;
    json_t *after;
    json_t *refusal; /* the server's Status, if it said no */
};

bool kube_dry_run(const struct call *call, const struct object *object, const json_t *fields,
                  struct dry_run *ret, struct error *err) MUST_CHECK;

/* compare.c */

bool kube_compare(const struct call *call, const struct object *object, const json_t *fields,
                  const json_t *last_sent, json_t **ret, struct error *err);
bool kube_conflicts(const struct call *call, const json_t *held, const json_t *wanted);

/* ack.c: objects that are handed to ACK's controllers */

bool is_ack_kind(const char *api_version);
/* How the direct route describes the kind; NULL if it does not. */
const struct kind *ack_direct_kind(const struct kube_driver *driver, const char *api_version,
                                   const char *kind);
bool ack_translate_lifecycle(const struct lifecycle *lifecycle, json_t *fields, struct error *err)
    MUST_CHECK;
bool ack_check_changes(const struct call *call, const json_t *differences, struct error *err)
    MUST_CHECK;
bool ack_conflicts(const struct call *call, const json_t *held, const json_t *wanted);
