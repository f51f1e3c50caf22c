/* From an item's manifest to what its driver will apply, and where. */
#include "base/digest.h"
#include "base/placeholder.h"
#include "base/slot.h"
#include "engine/job.h"
#include "engine/observe/references.h"
#include "engine/observe/secrecy.h"
#include "engine/state/conceal.h"
#include "graph/manifest.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

enum { NAME_SUFFIX_DIGITS = 8 };

static bool choose_driver(struct job *job, const char *api_version, const char *kind,
                          struct error *err)
{
    struct run *run = job->task.run;
    const struct record *record = state_of_node(&run->state, job->item->key, RECORD_CURRENT);
    struct driver *driver = record && record_is_of_kind(record, api_version, kind)
                                ? registry_driver(run->engine->registry, record->driver)
                                : NULL;
    if (!driver && !UNLOCKED(&run->scheduler, registry_route(run->engine->registry, api_version,
                                                             kind, &driver, err)))
        return false;
    job->call.driver = driver;
    job->call.document = job->walk->stack->document;
    return UNLOCKED(&run->scheduler,
                    driver->ops->describe(driver, api_version, kind, &job->call.kind, err));
}

static json_t *without_annotations(const json_t *manifest, const char *part)
{
    json_t *copy = json_deep_copy(manifest);
    json_t *annotations = json_at(copy, "metadata.annotations");
    const char *name;
    json_t *value;
    void *next;
    json_object_foreach_safe (annotations, next, name, value)
        if (strstr(name, part))
            json_object_del(annotations, name);
    return copy;
}

static bool read_lifecycle(struct job *job, struct error *err)
{
    const json_t *manifest = job->item->manifest;
    lifecycle_release(&job->lifecycle);
    const char *foreign = job->call.kind->foreign_annotations;
    slot_take(&job->annotated,
              foreign ? without_annotations(manifest, foreign) : json_share(manifest));
    return lifecycle_read(job->annotated, &job->lifecycle, err);
}

bool job_locate(struct job *job, struct error *err)
{
    struct run *run = job->task.run;
    const char *api_version = json_text_at(job->item->manifest, "apiVersion");
    const char *kind = json_text_at(job->item->manifest, "kind");
    slot_take(&job->manifest, secret_reveal(job->item->manifest));
    job->is_blind = !api_version || !kind;
    if (job->is_blind)
        return true;
    if (!choose_driver(job, api_version, kind, err) || !read_lifecycle(job, err))
        return false;

    const char *cluster_key = job->lifecycle.cluster;
    const struct job *cluster = walk_job(job->walk, cluster_key);
    if (cluster_key && !(cluster && cluster->view))
        return error_set(err, ERROR_INVALID, "its cluster, node %s, is not part of the stack",
                         cluster_key);
    job->is_blind = job->lifecycle.is_incomplete || (cluster && cluster->is_renewed);
    if (job->is_blind)
        return true;

    json_auto_t *cluster_view = cluster ? secret_reveal(cluster->view) : NULL;
    struct driver *driver = job->call.driver;
    json_t *place = NULL;
    /* Guarding first, where it will surely be needed, makes missing credentials one error. */
    bool has_own_route = cluster || job->lifecycle.role_arn;
    if ((!has_own_route && !run_guard(run, driver, NULL, err)) ||
        !UNLOCKED(&run->scheduler, driver->ops->locate(driver, job->call.kind, job->manifest,
                                                       &job->lifecycle, cluster_view, &place, err)))
        return false;
    slot_take(&job->place, place);
    job->call.place = place;
    job->is_blind = unknown_within(place);
    return job->is_blind || run_guard(run, driver, place, err);
}

static bool ask_driver(struct job *job, const json_t *manifest, struct desired *ret,
                       struct error *err)
{
    struct job_resolver resolver = job_resolver(job);
    desired_release(ret);
    job->call.managed = NULL;
    return UNLOCKED(&job->task.run->scheduler,
                    job->call.driver->ops->prepare(&job->call, manifest, &job->lifecycle,
                                                   &resolver.base, ret, err));
}

/* The same for the same stack, node, place and fixed fields: so the object can be found again, and
 * its replacement has another name. */
static json_t *generate_name(const struct job *job)
{
    const struct kind *kind = job->call.kind;
    json_auto_t *seed = json_pack("[s, s, O?]", job->task.run->session->name, job->item->key,
                                  json_object_get(job->place, "at"));
    json_auto_t *fixed = json_object();
    json_array_append(seed, fixed);
    for (size_t i = 0; i < kind->field_count; i++) {
        const char *path = kind->fields[i].path;
        json_t *value = json_at(job->desired.fields, path);
        if ((kind->fields[i].traits & FIELD_FIXED) && !text_equal(path, kind->name_path) &&
            !json_is_blank(value) && !paths_overlap(job->secret_paths, path))
            json_object_set(fixed, path, value);
    }
    const char *stem = json_text_at(job->manifest, "metadata.name");
    if (!stem || unknown_within(seed))
        return unknown_new("(generated name)");

    /* Some services give an ending a meaning, as in "jobs.fifo", so it stays at the end. */
    const char *ending = strrchr(stem, '.') ? strrchr(stem, '.') : "";
    size_t fixed_length = 1 + NAME_SUFFIX_DIGITS + strlen(ending);
    size_t room = kind->name_limit > fixed_length ? kind->name_limit - fixed_length : SIZE_MAX;
    AUTO_FREE char *text = json_canonical(seed);
    AUTO_FREE char *hash = digest_sha256_hex(text, strlen(text));
    size_t stem_length = MIN(strlen(stem) - strlen(ending), room);
    while (stem_length > 1 && !isalnum((unsigned char)stem[stem_length - 1]))
        stem_length--;
    AUTO_FREE char *name =
        text_format("%.*s-%.*s%s", (int)stem_length, stem, NAME_SUFFIX_DIGITS, hash, ending);
    if (kind->traits & KIND_NAME_IS_LOWER_CASE)
        text_make_lower(name);
    return json_string(name);
}

/* Takes `name`. */
static void set_name(const struct job *job, json_t **manifest, json_t *name)
{
    json_auto_t *named = json_object();
    json_put(named, job->call.kind->name_path, name);
    slot_take(manifest, json_overlay(*manifest, named));
}

static bool make_desired(struct job *job, struct error *err)
{
    const char *name_path = job->call.kind->name_path;
    job->has_generated_name = name_path && json_is_blank(json_at(job->manifest, name_path));
    if (job->has_generated_name) {
        set_name(job, &job->manifest, unknown_new("(generated name)"));
        if (!ask_driver(job, job->manifest, &job->desired, err))
            return false;
        secrecy_track(job);
        set_name(job, &job->manifest, generate_name(job));
        json_strings_add(job->passed_over, name_path);
    }
    if (!ask_driver(job, job->manifest, &job->desired, err))
        return false;
    secrecy_track(job);
    return true;
}

static void leave_out_late_fields(struct job *job)
{
    const struct kind *kind = job->call.kind;
    slot_take(&job->desired.fields, json_deep_copy(job->desired.fields));
    for (size_t i = 0; i < kind->field_count; i++) {
        const char *path = kind->fields[i].path;
        if ((kind->fields[i].traits & FIELD_LATE) &&
            unknown_within(json_at(job->desired.fields, path))) {
            json_put(job->desired.fields, path, NULL);
            json_strings_add(job->passed_over, path);
        }
    }
}

static json_t *as_unknown(const json_t *content, void *context)
{
    return unknown_new(SECRET_DISPLAY);
}

/* A natural key is stored and shown, so it must come out the same without the secrets. */
static bool check_key_is_public(struct job *job, struct error *err)
{
    if (!job->desired.key || !secret_within(job->item->manifest))
        return true;
    json_auto_t *manifest = secret_replace(job->item->manifest, as_unknown, NULL);
    if (job->has_generated_name)
        set_name(job, &manifest, json_share(json_at(job->manifest, job->call.kind->name_path)));

    CLEANUP(desired_release) struct desired without_secrets = {0};
    if (!ask_driver(job, manifest, &without_secrets, err))
        return false;
    return json_same(without_secrets.key, job->desired.key) ||
           error_set(err, ERROR_INVALID,
                     "its name is computed from a sensitive value, and names have to be stored "
                     "and shown");
}

static bool check_is_only_claim(struct job *job, struct error *err)
{
    if (!job->desired.key || unknown_within(job->desired.key) || job->lifecycle.read_only)
        return true;
    AUTO_FREE char *group = api_group(job->call.kind->api_version);
    json_auto_t *identity = json_pack("[s, s, O?, O]", group, job->call.kind->name,
                                      json_object_get(job->place, "at"), job->desired.key);
    AUTO_FREE char *label = json_canonical(identity);
    const char *rival = json_string_value(json_object_get(job->walk->claims, label));
    if (rival && !text_equal(rival, job->item->key))
        return error_set(err, ERROR_INVALID, "it is the same %s as node %s", job->call.kind->name,
                         rival);
    json_object_set_new(job->walk->claims, label, json_string(job->item->key));
    return true;
}

/* What a plan lacks may be what an earlier node is going to make, such as a kind's definition. */
static bool may_come_to_exist(const struct job *job, const struct error *err)
{
    const struct run *run = job->task.run;
    return run->is_plan && err->kind == ERROR_ABSENT &&
           (job_depends_on(job, job_is_pending) || run->options->never_waits);
}

static bool prepare(struct job *job, struct error *err)
{
    struct run *run = job->task.run;
    job->awaits_peers = false;
    slot_take(&job->passed_over, json_array());
    slot_take(&job->referenced, json_array());
    secrecy_begin(job);

    if (!job_locate(job, err))
        return false;
    if (job->is_blind)
        return true;
    if (!make_desired(job, err))
        return false;
    if (job->awaits_peers)
        leave_out_late_fields(job);

    slot_take(&job->concealed, conceal_by_hash(job->desired.fields, job->secret_paths,
                                               json_text_at(run->state.header, "hashKey")));
    return check_key_is_public(job, err) && check_is_only_claim(job, err);
}

bool job_prepare(struct job *job, struct error *err)
{
    if (!prepare(job, err)) {
        if (!may_come_to_exist(job, err))
            return false;
        job->is_blind = true;
        task_note(&job->task, "waitingFor", err->message);
    }
    if (!job->task.run->is_plan && (job->is_blind || unknown_within(job->desired.fields)))
        return error_set(err, ERROR_INVALID, "it needs a value that nothing in the stack gives");
    job->is_prepared = true;
    return true;
}
