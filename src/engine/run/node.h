/* The task that converges one item of a stack, and the walk that all such tasks belong to.
 *
 * What one look has shown is a `struct observed`, which lasts for one round. The writes that are
 * under way are in the record's `struct operation`. */
#pragma once
#include "base/table.h"
#include "engine/run/task.h"

struct walk {
    struct run *run;
    const struct stack *stack;
    const struct executor *executor;
    struct expansion *expansion;
    struct node_task **nodes; /* owned by the run */
    size_t node_count;
    struct table by_key;
    struct table by_alias;
    struct table claimants;  /* by token: the latest node to choose that record as its candidate */
    struct table lookalikes; /* the first item with each likeness */
    json_t *claims;          /* {kind, place and natural key: key of the item that has them} */
    json_t *undecided;       /* {key: true} of deferred, broken and untargeted items */
    json_t *unreached;       /* the same of nodes that have not come; NULL when out of date */
    json_t *heirs;           /* {former key: key of the item that has moved from it} */
    json_t *targeted;        /* as in graph/targets.h; NULL if the run has no targets */
    bool has_deleted_first;
    bool has_met_namesake; /* it adopts from another holder of the same stack name */
};

/* The manifest as its driver will apply it, and where. Only observe/ fills it in. Owns its members.
 */
struct prepared {
    bool is_done;
    bool is_blind; /* in a plan: too little is known even to look */
    bool has_generated_name;
    bool awaits_peers; /* fields that name objects in a cycle are left out for now */
    json_t *annotated; /* the manifest that `lifecycle` borrows */
    struct lifecycle lifecycle;
    struct call call; /* borrows the next three */
    json_t *place;
    json_t *managed;
    json_t *demanded;
    json_t *manifest; /* with secrets in the clear, and any generated name */
    struct desired desired;
    json_t *concealed;
    json_t *secret_paths;
    json_t *secret_texts;
    json_t *passed_over;
    json_t *referenced; /* keys of nodes that references led to */
};

/* What dependents see. Owns its members. */
struct node_result {
    json_t *view; /* NULL until the object exists; secrets are wrapped */
    bool is_provisional;
    bool is_settled;
    bool is_renewed;    /* in a plan: it becomes an object with another id */
    char *abandoned_by; /* the holder whose half-done replacement this node has taken on */
    json_t *tokens;     /* what a dependent's record depends on */
};

struct node_task {
    struct task task;
    struct walk *walk;
    struct item *item;
    struct prepared prepared;
    struct node_result result;

    struct object *primed;          /* stands for the next read of the current object */
    struct record *sibling;         /* another node's, which this one waits to take */
    struct record_list going_first; /* old objects that it waits to see deleted */
    char *likeness; /* for an item of a collection: a hash of its manifest but for metadata.name */
    const struct node_task *lookalike; /* an earlier item with the same */
    const struct node_task *twin;      /* the same, once it is known to be the same object */
    struct error *lacking_consent;     /* in a plan: it goes on as if it had that, and fails last */
    bool has_taken_over;
    bool shrinks_last; /* a part of its update is left until after the removals */
};

void node_release(struct task *task);

/* These three give NULL for an item that has not come. */
struct node_task *walk_node(const struct walk *walk, const char *key);
struct node_task *walk_listed_node(const struct walk *walk, const json_t *keys, size_t index);
/* By the group, kind, namespace and metadata.name of `manifest`. */
struct node_task *walk_node_named(const struct walk *walk, const json_t *manifest);
/* Whether it is certain that no item has this key. */
bool walk_lacks_node(struct walk *walk, const char *key);
/* Whether an item with this key may still come in this walk. */
bool walk_awaits_node(struct walk *walk, const char *key);
/* {key: true} of the nodes that have not come. Borrowed. */
const json_t *walk_unreached(struct walk *walk);

/* The alias of a manifest, which the caller frees; NULL if its name is not known. */
char *manifest_alias(const json_t *manifest);

/* Whether a node that it depends on is being changed, or is to have an object with another id. */
bool node_depends_on_pending(const struct node_task *node);
bool node_depends_on_renewed(const struct node_task *node);
bool node_takes_over(const struct node_task *node);
/* `intent` is the node's unresolved one, or NULL. */
bool node_may_replace(const struct node_task *node, const struct record *intent);
bool node_shares_kind_and_place(const struct node_task *node, const struct record *record);
/* Whether only a record could lead to its object. */
bool node_is_untraceable(const struct node_task *node);
