/* The task that converges one item of a stack, and the walk that all such jobs belong to.
 *
 * Each attempt prepares the manifest (prepare.c), sees what the node has (observation.c) or could
 * have (search.c), asks decide(), and then takes the step (perform.c) or, in a plan, only its
 * effect on the records (rehearse.c). What those two share is in custody.c. */
#pragma once
#include "base/table.h"
#include "engine/run/task.h"
#include "graph/expansion.h"

struct walk {
    struct run *run;
    const struct stack *stack;
    struct expansion *expansion;
    struct job **jobs; /* owned by the run */
    size_t job_count;
    struct table by_key;
    struct table by_alias;
    json_t *claims;             /* {kind, place and natural key: key of the item that has them} */
    json_t *undecided;          /* {key: true} of deferred and broken items */
    json_t *unreached;          /* the same of nodes that have not come; NULL when out of date */
    json_t *heirs;              /* {former key: key of the item that has moved from it} */
    json_t *reads;              /* names of the other stacks that were read */
    struct record_list victims; /* in a plan: what must be deleted before something is created */
    bool has_evicted;
    bool has_met_namesake; /* it adopts from another holder of the same stack name */
};

struct job {
    struct task task;
    struct walk *walk;
    struct item *item;
    char *alias; /* manifest_alias() of the item */

    /* From preparing. */
    bool is_prepared;
    bool is_blind; /* in a plan: too little is known even to look */
    bool has_generated_name;
    bool awaits_peers; /* fields that name objects in a cycle are left out for now */
    json_t *annotated; /* the manifest that `lifecycle` borrows */
    struct lifecycle lifecycle;
    struct call call;
    json_t *place;
    json_t *managed;
    json_t *demanded;
    json_t *manifest; /* with secrets in the clear, and any generated name */
    struct desired desired;
    json_t *concealed;
    json_t *secret_paths;
    json_t *secret_texts;
    json_t *passed_over;
    json_t *referenced; /* keys of jobs that references led to */

    /* From the latest observation. */
    struct current current;
    struct candidate candidate;
    struct record *intent;        /* one whose object could yet appear */
    struct object_list older;     /* earlier generations that a lost state left behind */
    struct record_list obstacles; /* leftovers that a new object cannot exist beside */
    bool is_in_the_way;
    bool is_key_unknown;
    bool is_cached; /* the held object is as the plan saw it, not freshly read */

    /* Progress. */
    struct object *primed;  /* stands for the next read of the held object */
    struct record *sibling; /* another node's, which this one waits to take */
    struct record_list evicting;
    json_t *written; /* paths that were sent, and are to be read back */
    int64_t written_at;
    int64_t marked_at;
    int64_t incomplete_since;
    unsigned blank_reads;
    bool has_taken_over;
    bool has_created;
    bool has_written;

    /* For dependents. */
    json_t *view; /* NULL until the object exists; secrets are wrapped */
    bool is_provisional;
    bool is_settled;
    bool is_renewed;    /* in a plan: it becomes an object with another id */
    char *abandoned_by; /* the holder whose half-done replacement this job has taken on */
    json_t *tokens;     /* what a dependent's record depends on */
};

/* walk.c. These three give NULL for an item that has not come. */
struct job *walk_job(const struct walk *walk, const char *key);
struct job *walk_listed_job(const struct walk *walk, const json_t *keys, size_t index);
/* By the group, kind, namespace and metadata.name of `manifest`. */
struct job *walk_job_named(const struct walk *walk, const json_t *manifest);
/* Whether it is certain that no item has this key. */
bool walk_lacks_node(struct walk *walk, const char *node);
/* Lets the job's dependents come. */
void walk_settle(struct walk *walk, struct job *job);

/* job.c */
struct job *job_new(struct walk *walk, struct item *item) NEVER_NULL;
/* Whether any job that this one depends on meets `test`. */
bool job_depends_on(const struct job *job, bool (*test)(const struct job *));
bool job_is_pending(const struct job *job);
bool job_takes_over(const struct job *job);
bool job_may_replace(const struct job *job);
bool job_review(struct job *job, struct error *err) MUST_CHECK;
/* Ends an attempt whose object needs no more writing. */
bool job_conclude(struct job *job, const struct object *object, bool is_provisional,
                  struct error *err) MUST_CHECK;

/* These all yield false with the error that the attempt should end in. */
bool job_locate(struct job *job, struct error *err) MUST_CHECK; /* the first half of preparing */
bool job_prepare(struct job *job, struct error *err) MUST_CHECK;
bool job_observe(struct job *job, struct error *err) MUST_CHECK;
bool job_search(struct job *job, struct error *err) MUST_CHECK;
/* These set *is_over unless the job should be observed again. */
bool job_perform(struct job *job, const struct decision *decision, bool *is_over, struct error *err)
    MUST_CHECK;
bool job_dry_run(struct job *job, const struct decision *decision, bool *is_over, struct error *err)
    MUST_CHECK;
bool job_update(struct job *job, struct error *err) MUST_CHECK;
bool job_refuse_read_back(const struct job *job, const char *path, struct error *err) MUST_CHECK;

/* observation.c */
void job_clear_observation(struct job *job);
/* `record` may be NULL. */
bool job_compare(struct job *job, const struct record *record, const struct object *object,
                 bool unknowns_differ, struct comparison *ret, struct error *err) MUST_CHECK;
bool job_shares_kind_and_place(const struct job *job, const struct record *record);
bool job_depends_on_renewed(const struct job *job);
