/* The driver's inside: its own struct, and the operations that its files share. */
#pragma once
#include "aws/client.h"
#include "aws/driver/aws_driver.h"
#include "aws/driver/description.h"
#include "base/single_flight.h"
#include "base/table.h"

#include <pthread.h>

struct aws_driver {
    struct driver driver;
    struct aws_client *client;
    struct aws_driver_options options;

    pthread_mutex_t lanes_mutex; /* guards the lanes and their batches */
    struct table lanes;

    struct single_flight questions;
    pthread_mutex_t answers_mutex;
    json_t *answers; /* of aws_list_shared() */
};

static inline struct aws_driver *aws_driver_of(const struct call *call)
{
    return (struct aws_driver *)call->driver;
}

/* driver.c */

/* Completes the region, and says who we are there. The caller owns *roles, which are those to
 * assume in turn, or NULL for none. */
bool aws_driver_identify(struct aws_driver *driver, const char *node_role, const char **region,
                         json_t **roles, struct aws_caller *ret, struct error *err) MUST_CHECK;
/* Borrowed. */
bool aws_driver_region(struct aws_driver *driver, const char **ret, struct error *err) MUST_CHECK;

/* listing.c */

json_t *aws_list_kinds(void);
json_t *aws_list_fields(const char *api_version, const char *kind);

/* task.c */

#define AUTO_TASK CLEANUP(aws_task_release) struct aws_task

/* Fails if the credentials are not those of the account that the place names. Start `ret` as {0},
 * and release it either way. */
bool aws_task_open(const struct call *call, struct aws_task *ret, struct error *err) MUST_CHECK;
void aws_task_release(struct aws_task *task);
/* Makes its members, and $id, reachable by bindings. */
void aws_task_identify(struct aws_task *task, const json_t *identity);
/* NULL if it cannot be told from this spec and the task's identity. The caller frees it. */
char *aws_task_id(const struct aws_task *task, const json_t *spec);
/* The identity that `bindings` make, or NULL if it is empty or not known yet. */
json_t *aws_identity_from(const struct aws_task *task, const char *bindings, const json_t *from);

/* request.c */

/* Gives what the reply has `at`, which is a JSON null if it has nothing there, or NULL after one of
 * the step's `absent` codes. `ret` may be NULL. */
bool aws_step_run(struct aws_task *task, const struct aws_step *step, json_t **ret,
                  struct error *err) MUST_CHECK;
/* The same, with a request that is made already and may be edited. */
bool aws_step_send(struct aws_task *task, const struct aws_step *step, json_t *request,
                   json_t **ret, struct error *err) MUST_CHECK;

/* One page of a step that has no hooks, as in aws_call_page(). Start *ret as NULL. */
bool aws_step_page(struct aws_task *task, const struct aws_step *step, const json_t *request,
                   json_t **cursor, json_t **ret, struct error *err) MUST_CHECK;

/* check.c */

/* Appends {path, message} for each thing in the manifest that cannot be applied. */
void aws_check(const struct aws_description *description, const json_t *manifest, json_t *problems);

/* key.c */

/* The caller owns it. NULL if this spec has no natural key. */
json_t *aws_key_of(const struct aws_table *table, const json_t *spec);
/* Copies the values of a key to their paths in a spec. */
void aws_put_key(json_t *spec, const json_t *key);
/* The identity that follows from a key, or NULL. The caller owns it. */
json_t *aws_locate(const struct aws_task *task, const json_t *key);

/* resolve.c */

/* Puts in task->spec what its references and selectors name, and appends the paths of the secrets.
 */
bool aws_resolve(struct aws_task *task, struct resolver *resolver, json_t *secret_paths,
                 struct error *err) MUST_CHECK;

/* prepare.c */

bool aws_prepare(const struct call *call, const json_t *manifest, const struct lifecycle *lifecycle,
                 struct resolver *resolver, struct desired *ret, struct error *err);

/* tags.c */

bool aws_tag_is_mark(const char *key);
/* New maps: the marks among these tags (NULL if none), and the tags that carry these marks. */
json_t *aws_marks_in(const json_t *tags);
bool aws_forbids_slash(const struct aws_task *task);
json_t *aws_tags_for(const json_t *marks, bool is_slashless);
/* A new map without the marks and AWS's own tags. */
json_t *aws_user_tags(const json_t *tags);
/* Sets task->tags, which stays NULL if the object turns out to be gone. */
bool aws_read_tags(struct aws_task *task, struct error *err) MUST_CHECK;
/* Takes the object from task->tags to these user's tags and marks. */
bool aws_write_tags(struct aws_task *task, const json_t *user_tags, const json_t *marks,
                    struct error *err) MUST_CHECK;

/* read.c */

/* The main read, of the object that the task identifies. *ret is NULL if it is gone. */
bool aws_read_raw(struct aws_task *task, json_t **ret, struct error *err) MUST_CHECK;
/* Takes in what a main read gave, and the tags. False in *exists if the object is gone. */
bool aws_absorb(struct aws_task *task, const json_t *raw, bool *exists, struct error *err)
    MUST_CHECK;
bool aws_read_setting(struct aws_task *task, const struct aws_setting *setting, struct error *err)
    MUST_CHECK;
/* After aws_absorb(): reads the settings, and makes the object. */
bool aws_complete(struct aws_task *task, struct object **ret, struct error *err) MUST_CHECK;
/* After aws_absorb(): the object as far as it is known, with no further request. */
struct object *aws_object_so_far(const struct aws_task *task) NEVER_NULL;
bool aws_read(const struct call *call, const json_t *identity, struct object **ret,
              struct error *err);

/* job.c */

/* After a create or a slow write: puts the job that its reply names in the receipt, if the kind has
 * jobs. */
void aws_job_begin(const struct aws_task *task, const json_t *reply);
bool aws_poll(const struct call *call, const json_t *identity, struct receipt *receipt,
              struct error *outcome, struct error *err);

/* batch.c */

/* As aws_read_raw(), sharing one request with the reads that wait at the same time. */
bool aws_read_batched(struct aws_task *task, json_t **ret, struct error *err) MUST_CHECK;
/* The candidates for the key in the task's spec, likewise. */
bool aws_search_batched(struct aws_task *task, json_t **ret, struct error *err) MUST_CHECK;

/* find.c */

/* Each appends what it finds. `expressions` are a label selector's matchExpressions, or NULL. */
bool aws_find_by_identity(const struct call *call, const json_t *identity, struct object_list *ret,
                          struct error *err) MUST_CHECK;
bool aws_find_by_key(struct aws_task *task, const json_t *key, struct object_list *ret,
                     struct error *err) MUST_CHECK;
bool aws_find_by_tags(struct aws_task *task, const json_t *tags, const json_t *expressions,
                      struct object_list *ret, struct error *err) MUST_CHECK;
bool aws_find(const struct call *call, const struct query *query, struct object_list *ret,
              struct error *err);

/* Whether what the step lists is what the main read gives. */
bool aws_lists_whole_objects(const struct aws_table *table, const struct aws_step *step);

/* inventory.c */

bool aws_list_page(const struct call *call, const struct list_query *query, struct object_list *ret,
                   json_t **cursor, struct error *err);
bool aws_inspect(const struct call *call, const struct object *listed, struct object **ret,
                 struct error *err);
const struct kind *aws_listed_under(const struct kind *kind);

/* contents.c */
bool aws_contents(const struct call *call, const struct object *object, json_t *ret,
                  struct error *err);

/* look_up.c */

bool aws_look_up(const struct call *call, const json_t *reference, json_t **ret,
                 struct object_list *named, struct error *err);

/* update.c */

/* Sends one of a setting's writes. ERROR_BUSY if the task has sent a slow one already. */
bool aws_write_step(struct aws_task *task, const struct aws_setting *setting,
                    const struct aws_step *step, struct error *err) MUST_CHECK;
bool aws_check_update(const struct call *call, const struct update *update, struct error *err);
bool aws_update(const struct call *call, const struct update *update, struct receipt *receipt,
                struct error *err);

/* items.c */

/* Takes an `each` setting's items from those observed to those in task->spec. */
bool aws_write_items(struct aws_task *task, const struct aws_setting *setting, struct error *err)
    MUST_CHECK;

/* write.c */

/* Opens a task on an object that was read before. */
bool aws_task_resume(const struct call *call, const struct object *object, struct aws_task *ret,
                     struct error *err) MUST_CHECK;
bool aws_create(const struct call *call, const struct desired *desired, const json_t *marks,
                struct receipt *receipt, struct error *err);
bool aws_mark(const struct call *call, const struct object *object, const json_t *marks,
              struct receipt *receipt, struct error *err);
bool aws_destroy(const struct call *call, const struct object *object,
                 const struct deletion *deletion, struct receipt *receipt, struct error *err);
