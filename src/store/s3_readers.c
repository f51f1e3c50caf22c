#include "store/s3_readers.h"

#include "base/digest.h"
#include "base/json.h"
#include "base/text.h"
#include "store/entries.h"

/* A stack's name has a slash, so this is none. */
#define COMPLETE "complete"

/* Each round that is lost was won by another reader, so this many can start at once. */
enum { ROUND_LIMIT = 100, SCAN_ID_BYTES = 16 };

struct s3_listing {
    char *stack;               /* the one that is read */
    struct s3_version version; /* of its readers, as we left them */
};

static struct s3_folder index_of(const struct s3_folder *stacks)
{
    struct s3_folder index = *stacks;
    index.subfolder = "readers/";
    return index;
}

static bool read_index(const struct s3_folder *stacks, const char *name, struct s3_version *version,
                       struct error *err)
{
    const struct s3_folder index = index_of(stacks);
    if (s3_read(&index, name, version, err))
        return true;
    if (version->is_damaged)
        error_format_hint(err,
                          "remove everything below s3://%s/%s%s; it is only an index, and is "
                          "built again",
                          index.bucket, index.prefix, index.subfolder);
    return false;
}

static bool change_index(const struct s3_folder *stacks, const char *name,
                         struct s3_version *version, const json_t *changes, struct error *err)
{
    const struct s3_folder index = index_of(stacks);
    json_auto_t *entries = version->entries ? json_copy(version->entries) : json_object();
    entries_apply_changes(entries, changes);
    return s3_replace(&index, name, version, entries, NULL, err);
}

/* `readers` is {READER: ID}. */
static bool add_readers(const struct s3_folder *stacks, const char *stack, const json_t *readers,
                        struct s3_version *version, struct error *err)
{
    if (!read_index(stacks, stack, version, err))
        return false;
    for (int round = 0; round < ROUND_LIMIT; round++) {
        if (change_index(stacks, stack, version, readers, err))
            return true;
        if (err->kind != ERROR_CONFLICT)
            return false;
    }
    return error_set(err, ERROR_STATE, "the readers of %s are being written by others", stack);
}

/* Going by the ID, a holder that was paused here cannot remove what its successor has listed. */
static void remove_reader(const struct s3_reader *reader, struct s3_listing *listing)
{
    json_auto_t *removal = json_pack("{s:n}", reader->name);
    for (int round = 0; round < ROUND_LIMIT; round++) {
        const json_t *id = json_object_get(listing->version.entries, reader->name);
        struct error err;
        if (!text_equal(json_string_value(id), reader->id) ||
            change_index(reader->stacks, listing->stack, &listing->version, removal, &err) ||
            err.kind != ERROR_CONFLICT)
            return;
    }
}

static bool ensure_listed(struct s3_reader *reader, const char *stack, struct error *err)
{
    for (size_t i = 0; i < reader->listing_count; i++)
        if (text_equal(reader->listings[i].stack, stack))
            return true;

    json_auto_t *addition = json_pack("{s:s}", reader->name, reader->id);
    AUTO_VERSION version = {0};
    if (!add_readers(reader->stacks, stack, addition, &version, err))
        return false;
    *APPEND(reader->listings, reader->listing_count) =
        (struct s3_listing){text_copy(stack), version};
    version = (struct s3_version){0};
    return true;
}

static void listing_release(struct s3_listing *listing)
{
    free(listing->stack);
    s3_version_release(&listing->version);
}

void s3_reader_release(struct s3_reader *reader)
{
    for (size_t i = 0; i < reader->listing_count; i++)
        listing_release(&reader->listings[i]);
    free(reader->listings);
}

bool s3_reader_prepare(struct s3_reader *reader, const json_t *before, const json_t *after,
                       struct error *err)
{
    json_auto_t *old_reads = entries_reads(before);
    json_auto_t *reads = entries_reads(after);
    json_array_extend(reads, old_reads);
    /* Old reads are listed again: it makes them ours to remove, and adds any that an older stackctl
     * left out. The commit does not depend on that. */
    for (size_t i = 0; i < json_array_size(reads); i++) {
        const char *stack = json_string_value(json_array_get(reads, i));
        if (!ensure_listed(reader, stack, err) && !json_strings_have(old_reads, stack))
            return false;
    }
    return true;
}

void s3_reader_finish(struct s3_reader *reader, const json_t *after)
{
    json_auto_t *reads = entries_reads(after);
    for (size_t i = reader->listing_count; i-- > 0;) {
        struct s3_listing *listing = &reader->listings[i];
        if (json_strings_have(reads, listing->stack))
            continue;
        remove_reader(reader, listing);
        listing_release(listing);
        *listing = reader->listings[--reader->listing_count];
    }
}

void s3_readers_start(const struct s3_folder *stacks)
{
    bool is_empty = false;
    AUTO_VERSION none = {0};
    struct error ignored; /* the first delete then scans the store */
    if (s3_is_empty(stacks, &is_empty, &ignored) && is_empty)
        change_index(stacks, COMPLETE, &none, NULL, &ignored);
}

/* Reads the stacks in `names`. Fills `found` as {STACK: {READER: ID}}, and `damaged` as a set. */
static bool scan(const struct s3_folder *stacks, const json_t *names, json_t *found,
                 json_t *damaged, struct error *err)
{
    AUTO_FREE char *id = random_hex(SCAN_ID_BYTES);
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        AUTO_VERSION version = {0};
        if (!s3_read(stacks, name, &version, err) && !version.is_damaged)
            return false;
        if (version.is_damaged)
            json_object_set_new(damaged, name, json_true());

        json_auto_t *reads = entries_reads(version.entries);
        for (size_t j = 0; j < json_array_size(reads); j++) {
            const char *stack = json_string_value(json_array_get(reads, j));
            if (!json_object_get(found, stack))
                json_object_set_new(found, stack, json_object());
            json_object_set_new(json_object_get(found, stack), name, json_string(id));
        }
    }
    return true;
}

/* The damaged stacks are noted, to be tried again, as they may be restored. */
static bool store_scan(const struct s3_folder *stacks, const json_t *found, const json_t *damaged,
                       struct s3_version *complete)
{
    struct error ignored; /* the next delete scans again */
    const char *stack;
    json_t *readers;
    json_object_foreach ((json_t *)found, stack, readers) {
        AUTO_VERSION version = {0};
        if (!add_readers(stacks, stack, readers, &version, &ignored))
            return false;
    }
    const struct s3_folder index = index_of(stacks);
    return (complete->etag && json_equal(complete->entries, damaged)) ||
           s3_replace(&index, COMPLETE, complete, damaged, NULL, &ignored);
}

static bool list_unindexed(const struct s3_folder *stacks, struct s3_version *complete,
                           json_t **ret, struct error *err)
{
    if (!read_index(stacks, COMPLETE, complete, err))
        return false;
    if (!complete->etag)
        return s3_list(stacks, ret, err);
    *ret = json_keys_sorted(complete->entries);
    return true;
}

bool s3_readers_find(const struct s3_folder *stacks, const char *stack, bool may_write,
                     _Atomic bool *is_complete, json_t **candidates, json_t **unreadable,
                     struct error *err)
{
    json_auto_t *found = json_object();
    json_auto_t *damaged = json_object();
    if (!*is_complete) {
        AUTO_VERSION complete = {0};
        json_auto_t *names = NULL;
        if (!list_unindexed(stacks, &complete, &names, err) ||
            !scan(stacks, names, found, damaged, err))
            return false;
        bool is_stored = (complete.etag && json_is_blank(names)) ||
                         (may_write && store_scan(stacks, found, damaged, &complete));
        *is_complete = is_stored && json_is_blank(damaged);
    }

    AUTO_VERSION listed = {0};
    if (!read_index(stacks, stack, &listed, err))
        return false;
    entries_apply_changes(listed.entries, json_object_get(found, stack));
    *candidates = json_keys_sorted(listed.entries);
    *unreadable = json_keys_sorted(damaged);
    return true;
}
