/* Reads the subjects, in parallel, and keeps each object once. */
#include "aws/import/parts.h"
#include "base/lock.h"
#include "base/pool.h"

struct import {
    struct import_options options;
    struct imported_list list;

    pthread_mutex_t mutex; /* guards the rest */
    size_t read_count;
    struct error failure; /* after which no request can succeed */
};

struct reading {
    struct import *import;
    struct imported *imported;
};

static void imported_release(struct imported *imported)
{
    json_decref(imported->subject);
    json_decref(imported->place);
    object_free(imported->object);
    free(imported->region);
    free(imported->node_id);
    free(imported->name);
    json_decref(imported->spec);
}

struct import *import_new(const struct import_options *options)
{
    struct import *import = NEW(struct import);
    *import = (struct import){*options, .mutex = PTHREAD_MUTEX_INITIALIZER};
    return import;
}

void import_free(struct import *import)
{
    for (size_t i = 0; i < import->list.count; i++)
        imported_release(&import->list.items[i]);
    free(import->list.items);
    free(import);
}

void import_leave_out(json_t *subject, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *message = text_vformat(format, arguments);
    va_end(arguments);
    struct error err;
    error_format(&err, ERROR_REFUSED, "%s", message);
    if (!json_at(subject, "error"))
        json_put(subject, "error", error_to_json(&err));
}

static bool has_failed(struct import *import)
{
    WITH_LOCK(&import->mutex);
    return import->failure.kind != ERROR_NONE;
}

static void read_one(void *context)
{
    AUTO_FREE struct reading *reading = context;
    struct import *import = reading->import;
    struct imported *imported = reading->imported;
    struct error err;
    if (has_failed(import))
        return;
    bool ok = import_find(&import->options, imported, &err);
    if (ok) {
        const char *arn = aws_arn_of(imported->kind, imported->object);
        json_put(imported->subject, "id", json_string(imported->object->id));
        json_put(imported->subject, "arn", arn ? json_string(arn) : NULL);
        json_put(imported->subject, "region", json_share(json_at(imported->place, "at.region")));
        if (import_holds_secret(imported->object->identity, import->options.secrets))
            import_leave_out(imported->subject, "its id holds a secret");
    } else {
        json_put(imported->subject, "error", error_to_json(&err));
    }

    WITH_LOCK(&import->mutex);
    /* With no place, it is STS that has failed. */
    if (!ok && (err.kind == ERROR_CREDENTIALS || (!imported->place && err.kind != ERROR_INVALID)))
        import->failure = err;
    if (ok && import->options.progress)
        import->options.progress(import->options.context, ++import->read_count,
                                 aws_name_of_kind(imported->kind));
}

bool import_read(struct import *import, json_t *subjects, struct error *err)
{
    struct imported_list *list = &import->list;
    size_t first = list->count;
    size_t index;
    json_t *subject;
    json_array_foreach (subjects, index, subject)
        if (!json_at(subject, "error"))
            APPEND(list->items, list->count)->subject = json_incref(subject);

    struct pool pool = POOL_INITIALIZER;
    for (size_t i = list->count; i-- > first;) {
        struct reading *reading = NEW(struct reading);
        *reading = (struct reading){import, &list->items[i]};
        pool_add(&pool, read_one, reading);
    }
    pool_run(&pool, import->options.parallelism ?: DISCOVER_PARALLELISM);
    *err = import->failure;
    return err->kind == ERROR_NONE;
}

static bool is_first_of_its_object(const struct imported *imported, json_t *seen)
{
    AUTO_FREE char *key =
        text_format("%s %s %s", aws_name_of_kind(imported->kind),
                    json_text_at(imported->place, "at.region") ?: "", imported->object->id);
    return !json_object_get(seen, key) && json_object_set_new(seen, key, json_true()) == 0;
}

json_t *import_make_nodes(struct import *import, json_t *warnings)
{
    struct imported_list *list = &import->list;
    json_auto_t *seen = json_object();
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        struct imported *imported = &list->items[i];
        if (!json_at(imported->subject, "error") && is_first_of_its_object(imported, seen))
            list->items[kept++] = *imported;
        else
            imported_release(imported);
    }
    list->count = kept;
    return import_write_nodes(list, import->options.secrets, warnings);
}
