/* A kind, as a table: docs/development/adding-a-kind.md walks through one.
 *
 * Every name here is spelt as ACK would spell it ("vpcID", not "VpcId"), in requests and replies
 * too; only operations, error codes and the keys of maps are the API's own. "Words" are separated
 * by spaces. Lists of rows end with {0}.
 *
 * Bindings are words of the form `target=source`, or `name` for `name=name`.
 *   target  a.b        a path; `a[].b` is `a[0].b`, and makes the list; `.` merges into the root
 *   source  a.b        a path, in the spec for a request and in the reply otherwise; `a[].b` gives
 *                      each element's b; `.` is the whole
 *           $name.a    a variable: see below
 *           'a {b}'    text, with sources in braces
 *           true, 12   as in JSON; also {}
 *
 * A binding whose source has no value is passed over. The variables are $account, $region and
 * $partition; $id and each member of the identity; once the object is read, $arn, $raw, $observed
 * and $status; $reply, the whole of the last reply that was not a list; and $token while creating
 * or deleting. Some steps have more, as said below, and hooks can set their own.
 *
 * The rest is derived, so that no field can be accepted and then ignored. The spec has the fields
 * that requests take from it, with the types that the API gives them. One that no setting writes
 * is fixed, and one that nothing reads is write-only. The status has whatever else `read` gives. */
#pragma once
#include "aws/driver/task.h"

#define CALL(name, ...)                                                                            \
    {                                                                                              \
        .operation = (name), __VA_ARGS__                                                           \
    }
#define FIELD(name, ...)                                                                           \
    {                                                                                              \
        .path = (name), __VA_ARGS__                                                                \
    }
#define REFERENCE(name, ...)                                                                       \
    {                                                                                              \
        .path = (name), __VA_ARGS__                                                                \
    }
#define NEED(names, ...)                                                                           \
    {                                                                                              \
        .actions = (names), __VA_ARGS__                                                            \
    }
#define ERROR_CODE(name, ...)                                                                      \
    {                                                                                              \
        .code = (name), __VA_ARGS__                                                                \
    }

/* For update_lag_windows: two minutes by default. SQS alone documents one. */
enum { LONG_UPDATE_LAG = 6 };

/* The power-state annotation, as the spec field "powerState": "running" or "stopped". */
#define POWER_STATE_FIELD FIELD("powerState", .type = "string", .is_hidden = true)

/* One request. Lists are followed through all their pages. */
struct aws_step {
    const char *operation;
    const char *sends; /* bindings that make the request */
    const char *at;    /* the object, or the list of them, in the reply */
    const char *gives; /* bindings from there to the spec; for create, search, list, the identity */
    const char *status;   /* bindings from there to the status */
    const char *absent;   /* error codes that only mean "there is none", or "it is done already" */
    const char *matching; /* bindings: of a list, only elements with these values are kept */
    /* Optional: edits the request before it goes. */
    bool (*adjust)(struct aws_task *task, json_t *request, struct error *err);
    /* Optional: acts in place of sending `request`, which it may edit. The driver takes *reply;
     * leaving that NULL means that there is nothing, as an `absent` code does. */
    bool (*run)(struct aws_task *task, json_t *request, json_t **reply, struct error *err);
};

/* What cannot be derived about a spec field. Paths run through lists with no index. */
struct aws_field {
    const char *path;
    unsigned traits; /* enum field_trait */
    const char *default_json;
    bool (*is_met)(const json_t *want, const json_t *have);
    /* Brings the manifest's text, once it is known, into the form that reading gives. May read,
     * and may leave *ret NULL to keep the text. */
    bool (*normalise)(struct aws_task *task, const char *text, json_t **ret, struct error *err);
    /* Only where no request takes it: string, boolean, integer, a structure's name in the API,
     * [TYPE] for a list or {TYPE} for a map. */
    const char *type;
    const char *values;    /* the words that it may be */
    const char *rewriting; /* as in `struct field` */
    const char *refusal;   /* why it cannot be applied; setting it is then an error */
    bool is_required;      /* although the create call does not say so */
    bool is_optional;      /* although the create call requires it: a hook supplies it */
    bool is_selector;      /* {name, key, namespace} of a Secret, whose text takes its place */
    bool is_pairs;         /* a list of {key, value} in manifests, and a map to the driver */
    bool is_hidden;        /* not for manifests */
};

/* A field that names another object. */
struct aws_reference {
    const char *path;   /* ACK's xRef or xRefs; NULL if there is only the plain field */
    const char *fills;  /* the plain field: its name beside `path`, or its path if that is NULL */
    const char *kind;   /* "ec2/Subnet" */
    const char *value;  /* its path in that object's view; NULL for the ARN */
    bool is_not_passed; /* it names a role without handing it to the service, as iam:PassRole allows
                         */
    bool is_late;       /* may be part of a cycle; the field then needs FIELD_LATE */
};

enum aws_sending {
    SEND_WANTED,      /* each field of the setting that the manifest sets */
    SEND_CHANGED,     /* only the bindings whose fields differ */
    SEND_EACH_CHANGE, /* a request for each of those */
    SEND_MERGED,      /* the manifest laid over what was read: the call replaces everything */
};

/* Fields that are written together. Settings are written in the order of their rows. */
struct aws_setting {
    const char *fields;  /* those that its hooks write, beyond what `put` binds */
    struct aws_step get; /* if the main read lacks them; sent only while one of them is managed */
    struct aws_step put;
    struct aws_step remove; /* in place of `put` when all of them are blank */
    enum aws_sending sending;

    /* For a list, map or single value whose items are attached one by one: its path. `put` and
     * `remove` are then sent for each item, with $item, and with $key for a map. Removals go
     * first. No longer setting the field removes every item. */
    const char *each;
    const char *item_key;   /* members that identify an item; one that changes is only put again */
    struct aws_step change; /* in place of `put` for such an item; has $old too */
    bool puts_first;        /* removals go last instead: there may never be none */
    bool is_detached_first; /* every item is removed before the object is deleted, last row first */

    bool is_slow; /* the object takes no other write until it is ready again */
};

/* Tags are a map to the driver and its hooks. $tags is written in whichever form the request takes,
 * and so is $keys; `create` binds $tags too. */
struct aws_tagging {
    const char *path;     /* in the spec; NULL for "tags" */
    const char *read;     /* their path in the main read; or else */
    struct aws_step get;  /* has them `at` */
    struct aws_step put;  /* $tags: those to set */
    struct aws_step drop; /* $keys: those to remove */
    bool put_replaces;    /* $tags is all of them, and `drop` is sent only if none is left */
};

/* The commonest form, which goes by ARN. */
extern const struct aws_tagging aws_tagging_by_arn;

/* Words that the value at `path` in the main read may be. Any other means pending. */
struct aws_states {
    const char *path;
    const char *ready;
    const char *unready;
    const char *failed;
    const char *deleting;
    const char *gone;
    const char *stopped; /* for a kind that has POWER_STATE_FIELD */
    const char *reason;  /* a source that says more */
};

/* For a service that carries out a create or a slow write as a job, whose end the object's state
 * does not show. While the job runs the object is pending; if it fails, so does the node. */
struct aws_job {
    const char *id;           /* its path in the write's reply */
    struct aws_step get;      /* has it `at`, given $job */
    struct aws_states states; /* `ready` and `failed` are its ends */
    const char *waiting;      /* the object's reason meanwhile */
};

/* Objects of another kind that AWS deletes along with this one. */
struct aws_content {
    const char *kind;     /* "elbv2/Listener" */
    struct aws_step list; /* `gives` their identities */
};

/* Corrects the kind that the client guesses for an error. ERROR_ABSENT with no `stands_for` is for
 * what has not reached every part of AWS yet, and is tried again for longer. */
struct aws_error {
    const char *code;
    enum error_kind kind;
    const char *containing; /* only if the message has this text */
    const char *hint;
    const char *stands_for; /* the code that it is then taken for, by `absent` among others */
};

/* Actions that AWS asks of the caller, although no request of ours is for them. */
struct aws_need {
    const char *actions;
    const char *fields;  /* only if the manifest may set one of these; NULL for always */
    bool is_for_reading; /* a plan needs them too */
};

/* What a service needs of the caller in order to use a key of theirs. */
#define KEY_ACTIONS "kms:CreateGrant kms:Decrypt kms:DescribeKey kms:Encrypt kms:GenerateDataKey"

struct aws_table {
    const char *service; /* ACK's: the first word of the group */
    const char *kind;
    const char *api;             /* the client's name for the service, if it is another */
    unsigned traits;             /* enum kind_trait; a kind without `tagging` is unmarkable */
    unsigned update_lag_windows; /* as in `struct kind` */
    bool is_global;              /* one for all regions */

    const char *name_path; /* the spec field that is generated if left out */
    size_t name_limit;
    const char *key; /* the spec fields of the natural key; one left out counts as its default */

    /* Bindings from the object that was read to its identity. The targets are the names that ACK
     * takes as adoption-fields. */
    const char *identity;
    /* The path in it of what tells it from a later namesake, such as a unique id. */
    const char *incarnation;
    /* Sources for the id that people see, of which the first with a value counts; NULL for the
     * identity's first member. The engine takes two objects with one id for the same. */
    const char *id;
    const char *locate;    /* bindings from the key's fields to the identity, if it follows */
    const char *id_prefix; /* tells an id from a name, in an externalRef */
    const char *arn;       /* a source over the object that was read */

    struct aws_step create; /* the one write; the engine has settings write whatever it lacks */
    /* A spec field that `gives` does not name is read from the member of the same name. From a
     * list, the element with this identity is taken. Its `absent` codes mean gone. */
    struct aws_step read;
    struct aws_step search; /* candidates for a key, in place of `locate`; sources are the key */
    struct aws_step list;   /* all objects; $filters has EC2's filters for the tags sought */
    struct aws_step destroy;
    /* EC2's filter by id: reads that wait at the same time then go as one `list`. */
    const char *batch_filter;
    /* The member of a listed object that the last filter of `search` tests, if it sends nothing but
     * EC2's filters: searches that differ only in that value then go as one `list`. */
    const char *batch_search;

    const struct aws_tagging *tagging;
    struct aws_states states;
    const struct aws_job *job;
    const struct aws_field *fields;
    const struct aws_reference *references;
    const struct aws_setting *settings;
    const struct aws_error *errors;
    const struct aws_content *contents;
    const struct aws_need *needs;
    const char *underscored;  /* members of the API in which ACK spells `type` as `type_` */
    const char *status_types; /* `path=TYPE` for each status field that only a hook fills */

    /* Hooks, all optional. */

    /* What any hook sends that no step names: operations, as for aws_send(), and kinds that it
     * reads, such as "sns/Topic". `stackctl permissions` goes by the steps and by this. */
    const char *hook_calls;
    const char *emptying_calls; /* the same, for those that only empty-on-delete leads to */

    /* Offline: reports with aws_problem(). The spec may hold unknowns and unresolved references. */
    void (*check)(const json_t *spec, json_t *problems);
    /* Brings task->spec, which may hold unknowns, into the form that reading gives. May read. */
    bool (*prepare)(struct aws_task *task, const struct lifecycle *lifecycle, struct error *err);
    /* After all reads: completes task->observed, task->status and task->state from task->raw. */
    bool (*observe)(struct aws_task *task, struct error *err);
    const char *observes; /* the spec fields that it fills */
    /* In place of `key`: the natural key of a spec, as {field path: value}, or NULL. */
    json_t *(*make_key)(const json_t *spec);
    bool (*conflicts)(const json_t *old_spec, const json_t *new_spec);
    /* Refuses, in the plan, an edit that AWS would not carry out whole. task->spec may hold
     * unknowns. May read. */
    bool (*check_update)(struct aws_task *task, struct error *err);
    /* Whether the keys of its tags may have no slash, by task->spec or by what was read. */
    bool (*forbids_slash)(const struct aws_task *task);
    /* For an unmarkable kind: the marks of the object that it belongs to, or NULL. */
    bool (*borrow_marks)(struct aws_task *task, json_t **ret, struct error *err);
    /* For a service that answers ERROR_IN_USE while anything is attached. If this holds, `destroy`
     * is tried before anything is listed. */
    bool (*seems_bare)(const struct object *object);
    /* Before items are detached and `destroy` is sent. ERROR_BUSY has it called again later. */
    bool (*before_destroy)(struct aws_task *task, struct error *err);
};

/* The tables of src/aws/kinds/list.h in turn; NULL after the last. */
const struct aws_table *aws_table_at(size_t index);
/* By "ec2/Subnet"; NULL if there is none. */
const struct aws_table *aws_table_named(const char *name);
