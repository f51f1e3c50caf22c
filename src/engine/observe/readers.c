#include "engine/observe/readers.h"

#include "base/json.h"
#include "base/text.h"
#include "engine/observe/other_stacks.h"
#include "engine/plan/peers.h"
#include "resource/marks.h"

/* Saves listing the store's stacks at every run. */
static char *known_owner(const struct run *run, const char *mark)
{
    const json_t *known[] = {run->read_objects, json_at(run->state.header, "readsObjects")};
    const char *name;
    json_t *labels;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        json_object_foreach ((json_t *)known[i], name, labels)
            if (mark_is_of(mark, name))
                return text_copy(name);
    return NULL;
}

bool readers_note(struct run *run, const struct call *call, const struct object *object,
                  struct error *err)
{
    const char *mark = object_mark(object, MARK_STACK);
    AUTO_FREE char *label = object_label(call->place, call->kind->name, object->id);
    if (!mark)
        return true;
    if (mark_is_of(mark, run->session->name)) {
        json_strings_add(run->read_own, label);
        return true;
    }
    AUTO_FREE char *owner = known_owner(run, mark);
    if (!owner && !other_stacks_name_marked(run, mark, &owner, err))
        return false;
    if (owner && other_stacks_may_read(run, owner))
        run_note_read_object(run, owner, label);
    return true;
}

/* A stack and those nested in it go together, and each would wait for the other. */
static bool is_kin(struct run *run, const char *name, const json_t *header, bool *ret,
                   struct error *err)
{
    AUTO_FREE char *parent = text_copy(json_text_at(run->state.header, "parent") ?: "");
    return other_stacks_is_nested(run, json_text_at(header, "parent"), run->session->name, ret,
                                  err) &&
           (*ret || other_stacks_is_nested(run, *parent ? parent : NULL, name, ret, err));
}

static bool add_stored_reader(struct run *run, const char *name, json_t *readers, struct error *err)
{
    json_auto_t *entries = NULL;
    if (!other_stacks_load(run, name, &entries, err))
        return error_wrap(err, "stack %s may read stack %s", name, run->session->name);
    const json_t *header = json_object_get(entries, HEADER_ENTRY);
    json_auto_t *labels = header_reads_of(header, run->session->name);
    bool is_of_family = false;
    if (!other_stacks_is_alive(entries) || !labels)
        return true;
    if (!is_kin(run, name, header, &is_of_family, err))
        return false;
    if (!is_of_family)
        json_object_set(readers, name, labels);
    return true;
}

/* A stack of this run counts by its plan. One that is deleted first reads nothing by then. */
static void add_peers(const struct run *run, json_t *readers)
{
    const char *name;
    json_t *peer;
    json_object_foreach ((json_t *)run->options->peers, name, peer) {
        if (text_equal(name, run->session->name))
            continue;
        json_t *labels = json_array();
        json_array_extend(labels, (json_t *)peer_reads_of(peer, run->session->name));
        if (json_strings_have(json_object_get(readers, name), READS_WHOLE_STACK))
            json_strings_add(labels, READS_WHOLE_STACK);
        json_object_set_new(readers, name, labels);
    }
}

bool readers_find(struct run *run, struct error *err)
{
    struct store *store = run->engine->store;
    json_auto_t *names = NULL;
    json_auto_t *unreadable = NULL;
    if (run->readers)
        return true;
    if (!UNLOCKED(&run->scheduler,
                  store->ops->readers(store, run->session->name, &names, &unreadable, err)))
        return false;
    for (size_t i = 0; i < json_array_size(unreadable); i++)
        run_warn(run, NULL,
                 "the state of %s cannot be read, so it is not known whether it reads %s",
                 json_string_value(json_array_get(unreadable, i)), run->session->name);

    json_auto_t *readers = json_object();
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        if (!text_equal(name, run->session->name) && !add_stored_reader(run, name, readers, err))
            return false;
    }
    add_peers(run, readers);
    run->readers = TAKE(readers);
    return true;
}

bool readers_check_none(const struct run *run, struct error *err)
{
    const char *name;
    json_t *labels;
    json_object_foreach (run->readers, name, labels)
        if (json_strings_have(labels, READS_WHOLE_STACK) &&
            !plan_of_stack(run->options->earlier, name))
            return readers_refuse(run, name, NULL, err);
    return true;
}

static json_t *labels_in(const json_t *by_owner)
{
    json_t *all = json_array();
    const char *owner;
    json_t *labels;
    json_object_foreach ((json_t *)by_owner, owner, labels)
        json_array_extend(all, labels);
    return all;
}

/* The store's index goes by the owner at the time of the read, so this loads every stack. */
static bool find_all_readers(struct run *run, struct error *err)
{
    json_auto_t *names = NULL;
    if (run->all_readers || !other_stacks_list(run, &names, err))
        return run->all_readers != NULL;
    json_auto_t *readers = json_object();
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        const json_t *peer = json_object_get(run->options->peers, name);
        json_auto_t *entries = NULL;
        if (text_equal(name, run->session->name) || peer)
            continue;
        if (!other_stacks_load(run, name, &entries, err))
            return error_wrap(err, "stack %s may read stack %s", name, run->session->name);
        if (other_stacks_is_alive(entries))
            json_object_set_new(readers, name,
                                labels_in(json_at(entries, HEADER_ENTRY ".readsObjects")));
    }
    const char *name;
    json_t *peer;
    json_object_foreach ((json_t *)run->options->peers, name, peer)
        if (!text_equal(name, run->session->name))
            json_object_set_new(readers, name, labels_in(json_object_get(peer, "reads")));
    run->all_readers = TAKE(readers);
    return true;
}

bool readers_of(struct run *run, const struct record *record, const char **ret, struct error *err)
{
    if (record->was_anothers ? !find_all_readers(run, err) : !readers_find(run, err))
        return false;
    AUTO_FREE char *label = record_label(record);
    *ret = json_strings_have(run->read_own, label) ? run->session->name : NULL;
    const char *name;
    json_t *labels;
    json_t *readers = record->was_anothers ? run->all_readers : run->readers;
    json_object_foreach (readers, name, labels)
        if (json_strings_have(labels, label)) {
            *ret = name;
            break;
        }
    return true;
}

bool readers_refuse(const struct run *run, const char *reader, const struct record *record,
                    struct error *err)
{
    if (record)
        error_format(err, ERROR_IN_USE, "stack %s reads %s \"%s\" of stack %s", reader,
                     record->kind, record->id, run->session->name);
    else
        error_format(err, ERROR_IN_USE, "stack %s reads stack %s", reader, run->session->name);
    return error_hint(err, "delete %s first, or remove its reference and apply it%s", reader,
                      record ? ", or retain the object" : "");
}
