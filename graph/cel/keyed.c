#include "graph/cel/keyed.h"

#include "graph/cel/collection.h"
#include "graph/cel/compare.h"

bool cel_list_is_keyed(struct cel_value list)
{
    const json_t *schema = list.is_view ? list.view.schema : NULL;
    const char *type = json_string_value(json_object_get(schema, "x-kubernetes-list-type"));
    return text_equal(type, "set") || text_equal(type, "map");
}

/* Null if there is no such field. */
static struct cel_value key_field(struct cel_run *run, struct cel_value item, const json_t *name)
{
    struct cel_value field;
    bool is_there = item.kind == KIND_MAP && json_is_string(name) &&
                    cel_map_find(run, item, string_value(span_of(json_string_value(name))), &field);
    return is_there ? field : (struct cel_value){.kind = KIND_NULL};
}

static bool have_same_key(struct cel_run *run, struct cel_value keyed, struct cel_value left,
                          struct cel_value right)
{
    const json_t *names = json_object_get(keyed.view.schema, "x-kubernetes-list-map-keys");
    for (size_t i = 0; i < json_array_size(names); i++) {
        const json_t *name = json_array_get(names, i);
        if (!cel_are_equal(run, key_field(run, left, name), key_field(run, right, name)))
            return false;
    }
    return json_array_size(names) > 0 || cel_are_equal(run, left, right);
}

static struct cel_survey survey_both(struct cel_run *run, struct cel_value left,
                                     struct cel_value right)
{
    struct cel_survey survey = {0};
    cel_survey(run, left, &survey);
    cel_survey(run, right, &survey);
    return survey;
}

static bool has_all(struct cel_run *run, struct cel_value list, struct cel_value wanted)
{
    bool is_found = true;
    for (size_t i = 0; i < cel_size(wanted) && is_found; i++) {
        is_found = false;
        for (size_t j = 0; j < cel_size(list) && !is_found; j++)
            is_found = cel_are_equal(run, cel_list_at(run, list, j), cel_list_at(run, wanted, i));
    }
    return is_found;
}

struct cel_value cel_keyed_equal(struct cel_run *run, struct cel_value keyed,
                                 struct cel_value other)
{
    struct cel_survey survey = survey_both(run, keyed, other);
    if (survey.has_unknown)
        return unknown_value();
    return secret_if(survey.has_secret, bool_value(has_all(run, keyed, other)));
}

struct cel_value cel_keyed_merge(struct cel_run *run, struct cel_value keyed,
                                 struct cel_value other)
{
    struct cel_survey survey = survey_both(run, keyed, other);
    if (survey.has_unknown)
        return unknown_value();

    AUTO_LIST merged = {0};
    cel_list_add_range(run, &merged, keyed, 0, cel_size(keyed));
    for (size_t i = 0; i < cel_size(other) && !run->exceeded; i++) {
        struct cel_value item = cel_list_at(run, other, i);
        size_t place = 0;
        while (place < merged.count && !have_same_key(run, keyed, merged.items[place], item))
            place++;
        if (place < merged.count)
            merged.items[place] = item;
        else
            cel_list_add(run, &merged, item);
    }
    return secret_if(survey.has_secret, cel_list_finish(run, &merged));
}
