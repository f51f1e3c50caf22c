/* From all that a read gives to what a person would have written. What is left out is not managed,
 * so leaving it out changes nothing in AWS. */
#include "aws/import/parts.h"
#include "resource/meaning.h"

enum { LONGEST_ONE_LINE_DOCUMENT = 60 };

struct pruning {
    const struct kind *kind;
    const struct import_hints *hints;
    const json_t *usual;
    json_t *withheld;
    struct buffer path; /* as a kind's fields have it: "spec.rules.id" */
};

/* Where a value stands. */
struct setting {
    unsigned traits;
    bool is_in_unit; /* inside a list or another value that is written as one */
};

static const char *below_spec(const struct pruning *pruning)
{
    return pruning->path.data + strlen("spec.");
}

static bool is_same_as(const struct pruning *pruning, unsigned traits, const json_t *left,
                       const json_t *right)
{
    return left && meaning_is_met(pruning->kind, pruning->path.data, traits, left, right) &&
           meaning_is_met(pruning->kind, pruning->path.data, traits, right, left);
}

static bool is_usual(const struct pruning *pruning, unsigned traits, const json_t *value)
{
    return is_same_as(pruning, traits, json_object_get(pruning->usual, below_spec(pruning)), value);
}

/* An empty value says something only where the default is not empty. */
static bool is_default(const struct pruning *pruning, unsigned traits, const json_t *value)
{
    const struct field *field = kind_field(pruning->kind, pruning->path.data);
    if (!field || !field->default_json)
        return json_is_blank(value);
    json_auto_t *fallback = json_loads(field->default_json, JSON_DECODE_ANY, NULL);
    if (json_is_blank(value))
        return !json_is_array(value) || json_is_blank(fallback);
    return is_same_as(pruning, traits, fallback, value);
}

static bool is_absent(json_t *parent, const char *name, const char *where, void *context)
{
    return json_is_blank(json_object_get(parent, name));
}

/* A part that is missing from a unit would be lost by the next write, so the whole unit goes. */
static bool holds_private(const struct pruning *pruning, const json_t *value, bool is_unit)
{
    const char *path = below_spec(pruning);
    for (struct words each = {.rest = pruning->hints->private}; words_next(&each);) {
        if (text_equal(each.word, path))
            return !json_is_blank(value);
        if (!is_unit || !path_is_within(each.word, path))
            continue;
        json_auto_t *holder = json_pack("{sO}", "unit", value);
        AUTO_FREE char *inner = text_format("unit%s", each.word + strlen(path));
        if (!aws_visit(holder, inner, is_absent, NULL))
            return true;
    }
    return false;
}

static json_t *lay_out_document(const json_t *text)
{
    json_auto_t *document = json_string_length(text) > LONGEST_ONE_LINE_DOCUMENT
                                ? json_loads(json_string_value(text), 0, NULL)
                                : NULL;
    AUTO_FREE char *laid_out = document ? json_dumps(document, JSON_INDENT(2)) : NULL;
    return laid_out ? json_sprintf("%s\n", laid_out) : json_share(text);
}

static json_t *prune_member(struct pruning *pruning, struct setting parent, const json_t *value);

static json_t *prune(struct pruning *pruning, struct setting setting, const json_t *value)
{
    if (json_is_string(value) && (setting.traits & FIELD_JSON))
        return lay_out_document(value);
    if (json_is_array(value)) {
        json_t *list = json_array();
        for (size_t i = 0; i < json_array_size(value); i++)
            json_array_append_new(list, prune(pruning, setting, json_array_get(value, i)));
        return list;
    }
    if (!json_is_object(value))
        return json_share(value);

    json_t *object = json_object();
    const char *name;
    json_t *member;
    json_object_foreach ((json_t *)value, name, member) {
        size_t length = pruning->path.length;
        path_add_key(&pruning->path, name);
        json_t *kept = prune_member(pruning, setting, member);
        if (kept)
            json_object_set_new(object, name, kept);
        buffer_truncate(&pruning->path, length);
    }
    return object;
}

/* NULL if it is to be left out. */
static json_t *prune_member(struct pruning *pruning, struct setting parent, const json_t *value)
{
    const struct field *field = kind_field(pruning->kind, pruning->path.data);
    unsigned traits = meaning_traits(field, parent.traits);
    bool is_unit = json_is_array(value) || (traits & FIELD_WHOLE);
    const struct setting setting = {traits, parent.is_in_unit || is_unit};
    if (parent.traits & FIELD_MAP)
        return prune(pruning, setting, value);
    if ((traits & (FIELD_SECRET | FIELD_WRITE_ONLY)) ||
        text_is_one_of(below_spec(pruning), pruning->hints->derived) ||
        is_usual(pruning, traits, value))
        return NULL;
    if (holds_private(pruning, value, is_unit)) {
        json_strings_add(pruning->withheld, pruning->path.data);
        return NULL;
    }

    json_auto_t *pruned = prune(pruning, setting, value);
    if (!parent.is_in_unit)
        return is_default(pruning, traits, pruned) ? NULL : TAKE(pruned);
    /* In a unit, a request may need even a text or a structure that came empty. */
    bool came_empty = json_is_blank(value) && !json_is_array(value);
    return json_is_blank(pruned) && !came_empty ? NULL : TAKE(pruned);
}

static bool drop(json_t *parent, const char *name, const char *where, void *context)
{
    json_object_del(parent, name);
    return true;
}

/* The service lists every attribute, set or not. */
static void drop_usual_pairs(json_t *spec, const char *path, const json_t *usual)
{
    json_t *pairs = json_at(spec, path);
    for (size_t i = json_array_size(pairs); i-- > 0;) {
        const json_t *pair = json_array_get(pairs, i);
        AUTO_FREE char *name = text_format("%s.%s", path, json_text_at(pair, "key"));
        const json_t *value = json_at(pair, "value");
        if (json_is_blank(value) || json_same(value, json_object_get(usual, name)))
            json_array_remove(pairs, i);
    }
}

/* They would say of a copy that ACK manages it. Tags are a map, or a list of pairs. */
static void drop_ack_tags(json_t *tags)
{
    static const char *const KEYS[] = {"services.k8s.aws/controller-version",
                                       "services.k8s.aws/namespace"};
    for (size_t i = 0; i < COUNT_OF(KEYS); i++) {
        json_object_del(tags, KEYS[i]);
        for (size_t j = json_array_size(tags); j-- > 0;) {
            const json_t *pair = json_array_get(tags, j);
            if (text_equal(json_text_at(pair, "key") ?: json_text_at(pair, "tagKey"), KEYS[i]))
                json_array_remove(tags, j);
        }
    }
}

static void move_to_end(json_t *object, const char *name)
{
    json_t *value = json_incref(json_object_get(object, name));
    json_object_del(object, name);
    if (value)
        json_object_set_new(object, name, value);
}

/* What the object is comes first, and its tags last. */
static json_t *arrange(const struct aws_description *description, json_t *spec)
{
    json_t *arranged = json_object();
    for (struct words each = {.rest = description->table->key}; words_next(&each);)
        if (json_object_get(spec, each.word))
            json_object_set(arranged, each.word, json_object_get(spec, each.word));
    json_object_update_missing(arranged, spec);
    if (description->tags_path)
        move_to_end(arranged, description->tags_path);
    return arranged;
}

void import_make_spec(struct imported *imported, json_t *withheld)
{
    const struct aws_description *description = imported->description;
    const struct import_hints *hints = import_hints_of(description->table);
    json_auto_t *usual = hints->usual ? json_loads(hints->usual, 0, NULL) : NULL;
    json_auto_t *read = json_deep_copy(json_at(imported->object->view, "spec"));
    FOR_ROWS (row, description->table->fields, path) {
        if (row->refusal)
            aws_visit(read, row->path, drop, NULL);
        if (row->is_pairs)
            drop_usual_pairs(read, row->path, usual);
    }
    drop_ack_tags(description->tags_path ? json_at(read, description->tags_path) : NULL);
    if (hints->tidy)
        hints->tidy(read, json_at(imported->object->view, "status"));

    struct pruning pruning = {&description->kind, hints, usual, withheld, {0}};
    buffer_add_text(&pruning.path, "spec");
    json_auto_t *spec = prune(&pruning, (struct setting){0}, read);
    buffer_release(&pruning.path);
    imported->spec = arrange(description, spec);
}
