#include "cli/discovery.h"

#include "base/json.h"
#include "base/text.h"
#include "cli/view/tally.h"
#include "cli/view/values.h"

#include <string.h>

enum { TYPES_NAMED = 8 };

struct aws_drivers discovery_drivers(const struct services *services)
{
    return (struct aws_drivers){services->registry.drivers[DRIVER_DIRECT],
                                services->registry.drivers[DRIVER_CLOUD_CONTROL]};
}

json_t *discovery_regions(const struct arguments *arguments)
{
    json_t *regions = json_array();
    size_t index;
    json_t *region;
    json_array_foreach (arguments->values[FLAG_REGION], index, region)
        json_strings_add(regions, json_string_value(region));
    return regions;
}

/* Of every stack, whatever -n and --scope say: an object of another namespace is managed too. */
static json_t *load_records(struct services *services)
{
    struct store *store = services->engine.store;
    json_auto_t *names = NULL;
    struct error err;
    if (!store->ops->list(store, &names, &err)) {
        invocation_add_error(services->invocation, &err);
        return NULL;
    }
    json_auto_t *records = json_array();
    for (size_t i = 0; i < json_array_size(names); i++) {
        AUTO_SESSION *session =
            services_open(services, json_string_value(json_array_get(names, i)), ACCESS_READ);
        if (!session)
            return NULL;
        json_auto_t *objects = session_objects(session);
        json_array_extend(records, objects);
    }
    return TAKE(records);
}

static void warn_of_group(struct invocation *invocation, const json_t *group)
{
    const json_t *first = json_at(group, "first");
    const json_t *all = json_at(group, "types");
    json_auto_t *named = json_array();
    for (size_t i = 0; i < json_array_size(all) && i < TYPES_NAMED; i++)
        json_array_append(named, json_array_get(all, i));
    if (json_array_size(all) > TYPES_NAMED)
        json_array_append_new(named, json_sprintf("and %zu more, which -o json names",
                                                  json_array_size(all) - TYPES_NAMED));
    AUTO_FREE char *types = json_strings_join(named, ", ");
    invocation_warn(invocation, "%s %s %s: %s",
                    value_is(first, "cause", "denied") ? "not allowed to" : "could not",
                    json_at(first, "id") ? "read some objects of" : "list", types,
                    value_text(first, "message"));
}

/* A role with few rights is denied hundreds of lists, so like problems share a warning. */
static void warn_of_problems(struct invocation *invocation, const json_t *problems)
{
    json_auto_t *groups = json_object();
    size_t index;
    json_t *each;
    json_array_foreach ((json_t *)problems, index, each) {
        AUTO_FREE char *key = text_format("%s %d", value_text(each, "cause"), !json_at(each, "id"));
        if (!json_object_get(groups, key))
            json_object_set_new(groups, key, json_pack("{sO, s[]}", "first", each, "types"));
        json_strings_add(json_at(json_object_get(groups, key), "types"), value_text(each, "type"));
    }
    const char *key;
    json_object_foreach (groups, key, each)
        warn_of_group(invocation, each);
}

json_t *discovery_run(struct services *services, const json_t *regions, const json_t *kinds,
                      bool wants_links)
{
    struct invocation *invocation = services->invocation;
    json_auto_t *records = load_records(services);
    if (!records)
        return NULL;
    CLEANUP(tally_stop) struct tally tally = {.verb = "Found"};
    const struct discover_options options = {
        .drivers = discovery_drivers(services),
        .regions = regions,
        .kinds = kinds,
        .has_all_kinds = arguments_has(&invocation->arguments, FLAG_ALL_KINDS),
        .records = records,
        .wants_links = wants_links,
        .parallelism = (unsigned)arguments_number(&invocation->arguments, FLAG_PARALLELISM),
        .progress = tally_show,
        .context = &tally,
    };
    json_t *problems = invocation_list(invocation, "problems");
    json_t *objects = NULL;
    struct error err;
    if (!aws_discover(&options, &objects, problems, &err))
        invocation_add_error(invocation, &err);
    else
        warn_of_problems(invocation, problems);
    return objects;
}

static bool has_tag(const json_t *tags, const char *wanted)
{
    size_t length = strcspn(wanted, "=");
    const json_t *value = json_object_getn(tags, wanted, length);
    return value && (!wanted[length] || text_equal(json_string_value(value), wanted + length + 1));
}

bool discovery_selects(const struct arguments *arguments, const json_t *object)
{
    size_t index;
    json_t *tag;
    json_array_foreach (arguments->values[FLAG_TAG], index, tag)
        if (!has_tag(json_at(object, "tags"), json_string_value(tag)))
            return false;
    return !arguments_has(arguments, FLAG_UNMANAGED) || value_is(object, "manager", "nobody");
}
