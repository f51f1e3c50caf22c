/* What the engine asks of a driver. Drivers act and report; they never decide.
 *
 * Every operation may block, and is called from several threads at once. None waits for the
 * service to finish something: it gives a handle to poll, or returns ERROR_BUSY, saying what it
 * waits for, and the engine reads the object again and repeats the call with what is then left to
 * do. Arguments are borrowed and read-only. What comes back through `ret` is the caller's, and is
 * set only on success. */
#pragma once
#include "base/error.h"
#include "graph/catalog.h"
#include "graph/lifecycle.h"
#include "resource/kind.h"
#include "resource/marks.h"

/* A manifest as the driver will apply it. It owns its members. While planning they may hold
 * unknowns, which is never so for `create` or `update`. They never hold wrapped secrets. */
struct desired {
    /* Shaped like the manifest, so that paths read "spec.versioning.status", but with references
     * resolved and in the normal form that `read` gives. Only what is to be managed. */
    json_t *fields;
    json_t *key;          /* an object: the natural key. NULL if it has none */
    char *id;             /* the id that it will have, if that can be told; or NULL */
    json_t *secret_paths; /* paths in `fields` that the driver filled with secrets; or NULL */
    /* For `destroy`, which has no manifest; or NULL. They are stored beside the record's own
     * members, so their names must differ from those. */
    json_t *delete_options;
};

void desired_release(struct desired *desired);

/* Follows references by name, for `prepare`. A result may be an unknown. */
struct resolver {
    /* The value at `path` in the view of the object with this metadata. A NULL namespace is that
     * of the manifest being prepared. */
    bool (*field)(struct resolver *resolver, const char *api_version, const char *kind,
                  const char *namespace, const char *name, const char *path, json_t **ret,
                  struct error *err);
    /* The decoded text under `key` in a Secret. */
    bool (*secret)(struct resolver *resolver, const char *namespace, const char *name,
                   const char *key, json_t **ret, struct error *err);
};

/* Where in its stack a manifest comes from. */
struct node_position {
    const char *id;
    size_t index;
    size_t count; /* of its collection; 0 if it is in none */
};

/* What every operation on an object is given. */
struct call {
    struct driver *driver;
    const struct kind *kind;
    const json_t *place;       /* from `locate`, perhaps by way of a record */
    const json_t *document;    /* the stack's ResourceGraph or instance; may be NULL */
    struct node_position node; /* for `prepare` */
    /* Shaped like desired.fields: settings outside it need not be read. NULL asks for all. */
    const json_t *managed;
    const json_t
        *wanted; /* desired.fields, with secrets in the clear; NULL if they are not at hand */
    const json_t *demanded; /* paths in the view that must be read even so; may be NULL */
    bool wants_fresh;       /* no cache may answer: a write follows, or has just been made */
    bool
        follows_delete; /* the service has accepted the object's deletion, so absence is no doubt */
};

/* Exactly one member is set. */
struct query {
    const json_t *key;             /* a desired.key */
    const json_t *adoption_fields; /* as the user gave them */
    const json_t *marks;           /* a match has all of these */
};

struct update {
    const struct object *object; /* freshly read */
    /* The whole state to reach: desired.fields, with a default or a null in each field that is no
     * longer set, and the observed value in each whose drift is ignored. */
    const json_t *fields;
    const json_t *paths; /* of the fields that differ; a list is never entered */
    const json_t *marks; /* that it has and keeps */
};

/* What a write leaves behind, even one that fails. Start it as {0}. It owns its members. */
struct receipt {
    /* An object that names a request which the service is still at work on. It is stored, so it
     * holds no secret. */
    json_t *handle;
    /* What a create made: its identity and id. If `fields` is set too, it stands for the first
     * read. */
    struct object *object;
};

#define AUTO_RECEIPT CLEANUP(receipt_release) struct receipt

void receipt_release(struct receipt *receipt);

/* The code of an ERROR_ABSENT from `destroy` for an object that cannot be deleted and goes by
 * itself. Its record is dropped, and the message becomes a warning. */
#define DELETION_LAPSES "Lapses"

/* The code of an error with which the service says that an update cannot be made in place. */
#define UPDATE_NEEDS_REPLACEMENT "NeedsReplacement"

struct deletion {
    const json_t *options; /* desired.delete_options, as last applied */
    const char *token;
};

struct list_query {
    const json_t
        *parent; /* {id, identity, arn?} of an object of the kind `listed_under`; or NULL */
    const json_t *cursor; /* from the page before; NULL for the first */
};

/* The kind of object that references to secrets name. */
struct secret_kind {
    const char *api_version;
    const char *name;
    const char *const *paths; /* where one is secret, and then NULL */
    /* The decoded text under `key`, which the caller owns; NULL if there is none. */
    json_t *(*text)(const json_t *secret, const char *key);
};

struct driver_ops {
    const char *name; /* stored in records */

    /* For the registry. The last four are the AWS drivers', and need no network. */
    bool (*has_kind)(struct driver *driver, const char *api_version, const char *kind);
    /* As in `struct catalog`. */
    json_t *(*schema)(struct driver *driver, const char *api_version, const char *kind);
    const struct secret_kind *secret_kind; /* may be NULL */
    const struct catalog *catalog;         /* its callbacks take no context */
    /* [{apiVersion, kind, service, holdsData, markable, key: [path], adoptionFields: [name]}], by
     * service and then kind. */
    json_t *(*list_kinds)(void);
    /* Every field of a kind, parents before their members, or NULL for an unknown kind:
     * [{path, type, required?, replaces?, disruptive?, writeOnly?, createOnly?, secret?, default?,
     *   values?: [text], refersTo?: kind, unsupported?: reason}]. */
    json_t *(*list_fields)(const char *api_version, const char *kind);
    /* What the caller must be allowed for a manifest that may still hold expressions, or NULL for
     * an unknown kind: {own: [action], implied: [action]}. The service asks for the implied ones
     * because of what the manifest names. */
    json_t *(*list_permissions)(const json_t *template, bool only_reads);

    /* ERROR_ABSENT if the service does not know the kind, or not yet. */
    bool (*describe)(struct driver *driver, const char *api_version, const char *kind,
                     const struct kind **ret, struct error *err);
    /* Where objects go by default, as an object of strings ({account, region} or {cluster}). A
     * stack refuses to run once this has changed. */
    bool (*home)(struct driver *driver, json_t **ret, struct error *err);
    /* Optional: what expressions see as `aws`. */
    bool (*variables)(struct driver *driver, json_t **ret, struct error *err);
    /* Where this manifest's object lives: {at, via?}. Objects with another `at` are other objects;
     * `via` is how to get there (a role, an endpoint), and may change freely. It is stored, so it
     * holds no secret. `cluster` is the view of the node that the annotation names, or NULL. A
     * place with no `via` is taken to be reached through `home`. */
    bool (*locate)(struct driver *driver, const struct kind *kind, const json_t *manifest,
                   const struct lifecycle *lifecycle, const json_t *cluster, json_t **ret,
                   struct error *err);

    /* Sends no write. Anything in the manifest that it cannot apply is an error. */
    bool (*prepare)(const struct call *call, const json_t *manifest,
                    const struct lifecycle *lifecycle, struct resolver *resolver,
                    struct desired *ret, struct error *err);

    /* Appends every live match. A match by marks needs only identity, id, marks and state. */
    bool (*find)(const struct call *call, const struct query *query, struct object_list *ret,
                 struct error *err);
    /* Gives NULL only when the service says that the object is gone; any doubt is an error. */
    bool (*read)(const struct call *call, const json_t *identity, struct object **ret,
                 struct error *err);
    /* The view for an externalRef: one object, or an array for a selector. Else ERROR_ABSENT.
     * One that is found by its name is also appended to `named`, with its id and marks at least. */
    bool (*look_up)(const struct call *call, const json_t *reference, json_t **ret,
                    struct object_list *named, struct error *err);

    /* These three are optional, and are for finding everything that there is. `list` appends one
     * page of objects, and gives the next page's cursor or NULL. An object with no `view` has only
     * an id and what `inspect` needs. ERROR_REFUSED if the kind cannot be listed. */
    bool (*list)(const struct call *call, const struct list_query *query, struct object_list *ret,
                 json_t **cursor, struct error *err);
    /* As `read`, but with no more than it takes to tell the object's marks and state. */
    bool (*inspect)(const struct call *call, const struct object *listed, struct object **ret,
                    struct error *err);
    /* The kind for each of whose objects this one has a list of its own; or NULL. */
    const struct kind *(*listed_under)(const struct kind *kind);

    /* Optional, for a service that decides differences itself: [{path, from, to, replaces}] in
     * place of the engine's comparison. One with `edit` follows from another that the manifest has
     * made. `last_sent` may be NULL, and has hashes for secrets. */
    bool (*compare)(const struct call *call, const struct object *object, const json_t *fields,
                    const json_t *last_sent, json_t **ret, struct error *err);
    /* For KIND_HAS_UNIQUE_VALUES: whether objects with these fields cannot exist at once, although
     * their natural keys differ. */
    bool (*conflicts)(const struct call *call, const json_t *held, const json_t *wanted);
    /* Optional, and writes nothing: refuses an update that the service would not carry out whole.
     */
    bool (*check_update)(const struct call *call, const struct update *update, struct error *err);

    /* For KIND_IS_CONTAINER: appends {kind, id, marks, isInherited?} for each object that would be
     * deleted with this one, unless it is a mere part of another, or is unmarked and of no value.
     * Appends {kind} for a kind that may not be listed. */
    bool (*contents)(const struct call *call, const struct object *object, json_t *ret,
                     struct error *err);

    /* Makes the one call that creates it, with the marks if the API allows, and no other write:
     * the engine stores the identity, reads, and then marks and updates what is left. It gives the
     * object, a handle or both. After ERROR_UNCERTAIN the engine looks before it tries again; any
     * other error with no object means that nothing was made. */
    bool (*create)(const struct call *call, const struct desired *desired, const json_t *marks,
                   struct receipt *receipt, struct error *err);
    bool (*update)(const struct call *call, const struct update *update, struct receipt *receipt,
                   struct error *err);
    /* Leaves the object with exactly these marks. With MARK_RETAINED it also cuts any tie by which
     * the service would delete the object along with another. */
    bool (*mark)(const struct call *call, const struct object *object, const json_t *marks,
                 struct receipt *receipt, struct error *err);
    /* Detaches what the service would not delete it with, then deletes. The engine reads until it
     * is gone. ERROR_IN_USE is tried again; ERROR_REFUSED (it is not empty) is final. */
    bool (*destroy)(const struct call *call, const struct object *object,
                    const struct deletion *deletion, struct receipt *receipt, struct error *err);
    /* Asks after the request that the receipt's handle names, perhaps in a later process. Fails
     * only if it cannot ask. Leaves *outcome alone if the request has succeeded; else that is
     * ERROR_BUSY or why it failed. When a create has ended, either way, it gives the object if
     * there is one. `identity` is NULL until then. Optional for a driver that gives no handles. */
    bool (*poll)(const struct call *call, const json_t *identity, struct receipt *receipt,
                 struct error *outcome, struct error *err);
    /* Appends {isRunning, handle, id?} for each create of the kind, by anyone, that is in progress,
     * or has left an object within `age_ms`. Appends {} if it cannot see so far back. */
    bool (*recent_creates)(const struct call *call, int64_t age_ms, json_t *ret, struct error *err);
};

/* Embedded first in each driver's own struct. */
struct driver {
    const struct driver_ops *ops;
};
