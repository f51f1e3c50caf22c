/* Compares what was declared with what Cloud Control read back on AWS, for a file of JSON Lines:
 * {case, type, physicalId, declared, read}. */
#include "aws/cloudcontrol/model.h"
#include "base/json.h"
#include "base/text.h"
#include "engine/decide/compare.h"

#include <stdio.h>
#include <string.h>

#define UNRESOLVED "__cdkrd_corpus_unresolved__"

struct tally {
    const char *title;
    size_t required_percent;
    json_t *passed; /* {name: whether every case of that name passed} */
};

static void count(struct tally *tally, const char *name, const char *fault)
{
    if (fault)
        printf("%s: %s: %s\n", tally->title, name, fault);
    if (fault || !json_object_get(tally->passed, name))
        json_object_set_new(tally->passed, name, json_boolean(!fault));
}

static bool report(const struct tally *tally)
{
    size_t passed = 0;
    size_t total = json_object_size(tally->passed);
    const char *name;
    json_t *value;
    json_object_foreach (tally->passed, name, value)
        passed += json_is_true(value);
    printf("%s: %zu of %zu (%zu%% are required)\n", tally->title, passed, total,
           tally->required_percent);
    return total && 100 * passed >= tally->required_percent * total;
}

/* A property is left out if the recording does not know all of its value. */
static json_t *known_part(const json_t *declared)
{
    json_t *known = json_object();
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)declared, name, value) {
        AUTO_FREE char *text = json_canonical(value);
        if (!strstr(text, UNRESOLVED))
            json_object_set(known, name, value);
    }
    return known;
}

/* Gives the first path that differs in a way that a read shows, which the caller frees, or NULL. */
static char *compare(const struct cc_type *type, const json_t *wanted, const struct object *object,
                     struct record *record)
{
    AUTO_COMPARISON comparison = {0};
    comparison_make(&(struct comparands){&type->kind, wanted, wanted, record, object->fields,
                                         .hash_key = "key"},
                    &comparison);
    if (record) {
        json_decref(record->unverified);
        record->unverified = json_share(comparison.accepted);
    }
    for (size_t i = 0; i < comparison.count; i++)
        if (!comparison.differences[i].is_blind)
            return text_copy(comparison.differences[i].path);
    return NULL;
}

/* The read that follows the create is accepted, and the next plan is judged against it. */
static char *compare_after_create(const struct cc_type *type, const json_t *wanted,
                                  const struct object *object)
{
    json_auto_t *written = json_keys_sorted(wanted);
    struct record record = {.sent = (json_t *)wanted, .read_back = written};
    char *path = compare(type, wanted, object, &record);
    record.read_back = NULL;
    path = path ?: compare(type, wanted, object, &record);
    json_decref(record.unverified);
    return path;
}

static void run_case(const json_t *recorded, struct tally *created, struct tally *adopted,
                     struct tally *refs)
{
    const char *name = json_text_at(recorded, "case");
    AUTO_FREE char *type_name = cc_name_of_type(json_text_at(recorded, "type"));
    const struct cc_type *type = cc_type_named(type_name);
    if (!type) {
        count(created, name, "the type is not known");
        count(adopted, name, "the type is not known");
        return;
    }
    json_auto_t *declared = known_part(json_at(recorded, "declared"));
    json_auto_t *wanted = cc_fields_of(type, declared);
    json_auto_t *both = json_overlay(declared, json_at(recorded, "read"));
    json_auto_t *identity = cc_identity_in(type, both) ?: json_object();
    CLEANUP(object_free_at)
    struct object *object = cc_object_of(type, identity, json_at(recorded, "read"), wanted);

    AUTO_FREE char *after_create = compare_after_create(type, wanted, object);
    AUTO_FREE char *on_adoption = compare(type, wanted, object, NULL);
    count(created, name, after_create);
    count(adopted, name, on_adoption);
    const char *ref = json_text_at(object->view, "status.ref");
    AUTO_FREE char *wrong = text_format("%s, not %s", ref, json_text_at(recorded, "physicalId"));
    /* Cloud Control gives the identifier beside the model, and the recording has only the model. */
    if (json_is_blank(identity))
        printf("%s: its ref is not judged, as the recording lacks the identifier\n", name);
    else
        count(refs, type->name,
              text_equal(ref, json_text_at(recorded, "physicalId")) ? NULL : wrong);
}

int main(int argc, char **argv)
{
    FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
    if (!file) {
        fprintf(stderr, "usage: %s READS.jsonl\n", argv[0]);
        return 1;
    }
    struct tally tallies[] = {{"no difference after a create", 99, json_object()},
                              {"no difference on adoption", 95, json_object()},
                              {"types whose ref is the physical id", 99, json_object()}};
    for (json_t *recorded; (recorded = json_loadf(file, JSON_DISABLE_EOF_CHECK, NULL));
         json_decref(recorded))
        run_case(recorded, &tallies[0], &tallies[1], &tallies[2]);
    fclose(file);

    bool passes = true;
    for (size_t i = 0; i < COUNT_OF(tallies); i++) {
        passes &= report(&tallies[i]);
        json_decref(tallies[i].passed);
    }
    return !passes;
}
