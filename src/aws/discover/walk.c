/* Lists every chosen kind in every region, in parallel. Each page is a job, and so is each object
 * whose marks its list does not show. */
#include "aws/client.h"
#include "aws/discover/parts.h"
#include "base/lock.h"
#include "base/pool.h"

#include <string.h>

struct walk {
    const struct discover_options *options;
    struct listed_kinds kinds;
    json_t *nothing; /* {}: no setting is read */
    struct pool pool;

    pthread_mutex_t mutex; /* guards the rest */
    json_t *entries;       /* parents before their children */
    json_t *seen; /* a set of lists and objects, which several regions or parents may give */
    json_t *cloudformation; /* by region */
    json_t *problems;
    struct error failure; /* after which no request can succeed */
};

/* It owns its members, but for the first two. */
struct job {
    struct walk *walk;
    const struct kind *kind;
    json_t *place;
    json_t *parent; /* an entry, or NULL */
    json_t *cursor;
    size_t pages;
    struct object *listed;
};

static void job_free(struct job *job)
{
    json_decref(job->place);
    json_decref(job->parent);
    json_decref(job->cursor);
    object_free(job->listed);
    free(job);
}

DEFINE_CLEANUP(struct job, job_free)

static void start(void (*run)(void *), struct job model)
{
    struct job *job = NEW(struct job);
    *job = model;
    json_incref(job->place);
    json_incref(job->parent);
    pool_add(&job->walk->pool, run, job);
}

static struct call call_of(const struct job *job)
{
    return (struct call){aws_driver_for(&job->walk->options->drivers, job->kind), job->kind,
                         job->place, .managed = job->walk->nothing};
}

static bool is_new(struct walk *walk, const struct kind *kind, const json_t *place, const char *id)
{
    AUTO_FREE char *key =
        text_format("%s %s %s", aws_name_of_kind(kind), json_text_at(place, "at.region") ?: "", id);
    WITH_LOCK(&walk->mutex);
    return !json_object_get(walk->seen, key) &&
           json_object_set_new(walk->seen, key, json_true()) == 0;
}

static bool has_failed(struct walk *walk)
{
    WITH_LOCK(&walk->mutex);
    return walk->failure.kind != ERROR_NONE;
}

static void report(const struct job *job, const char *type, const char *id, const struct error *err)
{
    struct walk *walk = job->walk;
    WITH_LOCK(&walk->mutex);
    if (err->kind == ERROR_CREDENTIALS)
        walk->failure = *err;
    const char *cause = err->kind == ERROR_DENIED    ? "denied"
                        : err->kind == ERROR_REFUSED ? "unsupported"
                                                     : "failed";
    json_array_append_new(walk->problems,
                          json_pack("{ss, sO*, ss*, ss, ss}", "type", type, "region",
                                    json_at(job->place, "at.region"), "id", id, "cause", cause,
                                    "message", err->message));
}

static void list_page(void *context);

static void add_object(const struct job *job, const struct object *object)
{
    struct walk *walk = job->walk;
    if (!object || object->state == OBJECT_DELETING)
        return;
    const struct call call = call_of(job);
    json_auto_t *entry =
        discover_make_entry(&call, object, job->parent, walk->options->wants_links);
    {
        WITH_LOCK(&walk->mutex);
        json_array_append(walk->entries, entry);
        if (walk->options->progress)
            walk->options->progress(walk->options->context, json_array_size(walk->entries),
                                    aws_name_of_kind(job->kind));
    }
    for (size_t i = 0; i < walk->kinds.count; i++)
        if (walk->kinds.items[i].parent == job->kind)
            start(list_page,
                  (struct job){walk, walk->kinds.items[i].kind, job->place, .parent = entry});
}

static void inspect(void *context)
{
    CLEANUP(job_free_at) struct job *job = context;
    const struct call call = call_of(job);
    CLEANUP(object_free_at) struct object *object = NULL;
    struct error err;
    if (has_failed(job->walk))
        return;
    if (call.driver->ops->inspect(&call, job->listed, &object, &err)) {
        add_object(job, object);
        return;
    }
    report(job, aws_name_of_kind(job->kind), job->listed->id, &err);
    add_object(job, job->listed);
}

static void list_page(void *context)
{
    CLEANUP(job_free_at) struct job *job = context;
    const struct call call = call_of(job);
    AUTO_OBJECTS page = {0};
    json_auto_t *cursor = NULL;
    struct error err;
    if (has_failed(job->walk))
        return;
    bool ok = call.driver->ops->list(&call, &(struct list_query){job->parent, job->cursor}, &page,
                                     &cursor, &err);
    if (ok && cursor && (json_same(cursor, job->cursor) || job->pages == AWS_PAGE_LIMIT))
        ok = error_set(&err, ERROR_FAILED, "the pages never end");
    if (!ok)
        report(job, aws_name_of_kind(job->kind), NULL, &err);
    else if (cursor)
        start(list_page, (struct job){job->walk, job->kind, job->place, job->parent, TAKE(cursor),
                                      .pages = job->pages + 1});

    for (size_t i = 0; i < page.count; i++) {
        if (!is_new(job->walk, job->kind, job->place, page.items[i]->id))
            continue;
        if (page.items[i]->view)
            add_object(job, page.items[i]);
        else
            start(inspect, (struct job){job->walk, job->kind, job->place, job->parent,
                                        .listed = TAKE(page.items[i])});
    }
}

static void read_cloudformation(void *context)
{
    CLEANUP(job_free_at) struct job *job = context;
    const struct call call = call_of(job);
    json_t *held = NULL;
    struct error err;
    if (has_failed(job->walk))
        return;
    if (!discover_read_cloudformation(&call, &held, &err)) {
        report(job, "AWS::CloudFormation::Stack", NULL, &err);
        return;
    }
    WITH_LOCK(&job->walk->mutex);
    json_object_set_new(job->walk->cloudformation, json_text_at(job->place, "at.region"), held);
}

static bool locate(const struct walk *walk, const struct kind *kind, const char *region,
                   json_t **ret, struct error *err)
{
    struct driver *driver = aws_driver_for(&walk->options->drivers, kind);
    return driver->ops->locate(driver, kind, NULL, &(struct lifecycle){.region = (char *)region},
                               NULL, ret, err);
}

/* Gives the region's place. */
static bool start_region(struct walk *walk, const char *region, json_t **ret, struct error *err)
{
    for (size_t i = walk->kinds.count; i-- > 0;) {
        const struct kind *kind = walk->kinds.items[i].kind;
        json_auto_t *place = NULL;
        if (!locate(walk, kind, region, &place, err))
            return false;
        if (is_new(walk, kind, place, ""))
            start(list_page, (struct job){walk, kind, .place = place});
    }
    const struct kind *regional;
    if (!aws_kind_named("VPC", &regional, err) || !locate(walk, regional, region, ret, err))
        return false;
    start(read_cloudformation, (struct job){walk, regional, .place = *ret});
    return true;
}

static int compare_members(const json_t *left, const json_t *right, const char *members)
{
    int order = 0;
    for (struct words each = {.rest = members}; !order && words_next(&each);)
        order = strcmp(json_string_value(json_object_get(left, each.word)) ?: "",
                       json_string_value(json_object_get(right, each.word)) ?: "");
    return order;
}

static int by_kind_and_id(const void *left, const void *right)
{
    return compare_members(*(json_t *const *)left, *(json_t *const *)right,
                           "apiVersion type region id");
}

/* Without the kinds that were listed only as parents. */
static json_t *sort(const json_t *items, const json_t *unwanted)
{
    size_t count = json_array_size(items);
    AUTO_FREE json_t **order = memory_allocate(count + 1, sizeof(json_t *));
    for (size_t i = 0; i < count; i++)
        order[i] = json_array_get(items, i);
    qsort(order, count, sizeof(json_t *), by_kind_and_id);
    json_t *sorted = json_array();
    for (size_t i = 0; i < count; i++)
        if (!json_strings_have(unwanted, json_text_at(order[i], "type")))
            json_array_append(sorted, order[i]);
    return sorted;
}

static void walk_release(struct walk *walk)
{
    free(walk->kinds.items);
    json_decref(walk->nothing);
    json_decref(walk->entries);
    json_decref(walk->seen);
    json_decref(walk->cloudformation);
    json_decref(walk->problems);
}

bool aws_discover(const struct discover_options *options, json_t **ret, json_t *problems,
                  struct error *err)
{
    CLEANUP(walk_release)
    struct walk walk = {
        .options = options,
        .nothing = json_object(),
        .pool = POOL_INITIALIZER,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .entries = json_array(),
        .seen = json_object(),
        .cloudformation = json_object(),
        .problems = json_array(),
    };
    if (!discover_choose_kinds(options, &walk.kinds, err))
        return false;
    json_auto_t *place = NULL;
    bool ok = true;
    for (size_t i = 0; ok && (!i || i < json_array_size(options->regions)); i++) {
        json_decref(TAKE(place));
        ok = start_region(&walk, json_string_value(json_array_get(options->regions, i)), &place,
                          err);
    }
    if (!ok)
        walk.failure = *err;
    pool_run(&walk.pool, options->parallelism ?: DISCOVER_PARALLELISM);
    if (walk.failure.kind != ERROR_NONE) {
        *err = walk.failure;
        return false;
    }

    discover_assign_managers(walk.entries, options->records, walk.cloudformation,
                             json_text_at(place, "at.account"));
    json_auto_t *unwanted = json_array();
    for (size_t i = 0; i < walk.kinds.count; i++)
        if (!walk.kinds.items[i].is_wanted)
            json_strings_add(unwanted, aws_name_of_kind(walk.kinds.items[i].kind));
    json_auto_t *sorted_problems = sort(walk.problems, NULL);
    json_array_extend(problems, sorted_problems);
    *ret = sort(walk.entries, unwanted);
    return true;
}
