#include "aws/cloudcontrol/cc_driver.h"
#include "base/json.h"
#include "base/text.h"
#include "cli/builtin_kinds.h"
#include "cli/invocation.h"
#include "cli/services.h"
#include "cli/view/grid.h"
#include "cli/view/values.h"

#include <string.h>
#include <strings.h>

/* `given` is KIND or SERVICE/KIND, in any case. The result is borrowed from `kinds`. */
static const json_t *find_kind(struct invocation *invocation, const json_t *kinds,
                               const char *given)
{
    const json_t *found = NULL;
    json_auto_t *matches = json_array();
    struct suggestion suggestion = {.word = given};
    size_t index;
    json_t *kind;
    json_array_foreach (kinds, index, kind) {
        const char *name = value_text(kind, "kind");
        AUTO_FREE char *qualified = text_format("%s/%s", value_text(kind, "service"), name);
        suggestion_offer(&suggestion, name);
        if (strcasecmp(given, name) == 0 || strcasecmp(given, qualified) == 0) {
            found = kind;
            json_strings_add(matches, qualified);
        }
    }
    if (json_array_size(matches) == 1)
        return found;

    AUTO_FREE char *listed = json_strings_join(matches, " or ");
    const char *meant = found ? listed : suggestion.best;
    AUTO_FREE char *hint =
        meant ? text_format("did you mean %s?", meant) : text_copy("stackctl kinds lists them");
    invocation_add_refusal(invocation, ERROR_INVALID, hint, "%s kind \"%s\"",
                           found ? "ambiguous" : "unknown", given);
    return NULL;
}

static char *describe_traits(const json_t *field)
{
    static const char *const traits[][2] = {
        {"required", "required"},
        {"replaces", "a change replaces the object"},
        {"mayReplace", "some changes replace the object"},
        {"disruptive", "causes downtime"},
        {"writeOnly", "never read back"},
        {"secret", "secret"},
        {"createOnly", "used only at creation"},
    };
    json_auto_t *notes = json_array();
    for (size_t i = 0; i < COUNT_OF(traits); i++)
        if (value_is_true(field, traits[i][0]))
            json_strings_add(notes, traits[i][1]);

    AUTO_FREE char *fallback = value_quoted(json_object_get(field, "default"));
    AUTO_FREE char *values = json_strings_join(json_object_get(field, "values"), " | ");
    if (json_object_get(field, "default"))
        json_array_append_new(notes, json_sprintf("default %s", fallback));
    if (*value_text(field, "refersTo"))
        json_array_append_new(notes, json_sprintf("refers to %s", value_text(field, "refersTo")));
    if (*value_text(field, "unsupported"))
        json_array_append_new(notes,
                              json_sprintf("not supported: %s", value_text(field, "unsupported")));
    if (*values)
        json_strings_add(notes, values);
    return json_strings_join(notes, "; ");
}

static size_t depth_of(const char *path)
{
    size_t depth = 0;
    for (; *path; path++)
        depth += *path == '.';
    return depth;
}

/* People see a field with its members, or a kind with the members of its spec and status. */
static void write_fields(struct page *page, const json_t *fields, const char *path)
{
    AUTO_GRID grid = {0};
    grid_add(&grid, "FIELD", "TYPE", "NOTES");
    size_t index;
    json_t *field;
    json_array_foreach (fields, index, field) {
        AUTO_FREE char *traits = describe_traits(field);
        if (depth_of(value_text(field, "path")) <= depth_of(path) + 1)
            grid_add(&grid, value_text(field, "path"), value_text(field, "type"), traits);
    }
    grid_write(&grid, page);
}

static bool select_fields(struct invocation *invocation, const json_t *kind, const char *path)
{
    json_t *selected = invocation_list(invocation, "fields");
    json_auto_t *fields =
        json_share(json_object_get(kind, "fields"))
            ?: registry_list_fields(services_offline_registry(NULL), value_text(kind, "apiVersion"),
                                    value_text(kind, "kind"));
    struct suggestion suggestion = {.word = path};
    size_t index;
    json_t *field;
    json_array_foreach (fields, index, field) {
        if (!*path || path_is_within(value_text(field, "path"), path))
            json_array_append(selected, field);
        suggestion_offer(&suggestion, value_text(field, "path"));
    }
    if (!json_is_blank(selected))
        return true;

    AUTO_FREE char *hint =
        suggestion.best ? text_format("did you mean %s?", suggestion.best) : NULL;
    return invocation_refuse(invocation, ERROR_INVALID, hint, "%s has no field %s",
                             value_text(kind, "kind"), path);
}

static char *full_path(const char *given)
{
    bool is_rooted = !*given || path_is_within(given, "spec") || path_is_within(given, "status");
    return text_format("%s%s", is_rooted ? "" : "spec.", given);
}

static json_t *describe_kind(struct invocation *invocation, const char *name)
{
    if (strstr(name, "::")) {
        json_t *type = NULL;
        struct error err;
        if (!cc_describe_type(name, &type, &err))
            invocation_add_error(invocation, &err);
        return type;
    }
    json_auto_t *kinds = registry_list_kinds(services_offline_registry(NULL), false);
    json_auto_t *builtin = builtin_kinds(&services_offline_registry(NULL)->catalog);
    json_array_extend(kinds, builtin);
    return json_share(find_kind(invocation, kinds, name));
}

static void write_identity(struct page *page, const json_t *kind)
{
    AUTO_FREE char *key = json_strings_join(json_object_get(kind, "key"), ", ");
    if (value_is(kind, "foundBy", "nothing"))
        page_line(page, STYLE_PLAIN,
                  "It has no name or tags to be found by, so it cannot be found again if the state "
                  "is lost.");
    else if (*value_text(kind, "foundBy"))
        page_line(page, STYLE_PLAIN, "If the state is lost, it is found again by %s.",
                  *key ? key : "its ownership tags");
    if (*value_text(kind, "generatedName"))
        page_line(page, STYLE_PLAIN, "If %s is left out, it is generated.",
                  value_text(kind, "generatedName"));
}

static bool run(struct invocation *invocation)
{
    const char *given = arguments_operand(&invocation->arguments, 0);
    size_t length = strcspn(given, ".");
    AUTO_FREE char *name = text_copy_part(given, length);
    AUTO_FREE char *path = full_path(given + length + (given[length] == '.'));

    json_auto_t *kind = describe_kind(invocation, name);
    if (!kind)
        return false;
    json_object_update(invocation->result, kind);
    json_object_del(invocation->result, "fields");
    if (!select_fields(invocation, kind, path))
        return false;

    struct page *page = &invocation->out;
    page_add(page, STYLE_BOLD, "%s", value_text(kind, "kind"));
    page_line(page, STYLE_PLAIN, "  %s", value_text(kind, "apiVersion"));
    if (value_is_true(kind, "holdsData"))
        page_line(page, STYLE_PLAIN, "It holds data, so replacing it needs consent.");
    write_identity(page, kind);
    page_end_line(page);
    write_fields(page, invocation_list(invocation, "fields"), path);
    return true;
}

const struct command explain_command = {
    .name = "explain",
    .summary = "Describe the fields of an AWS kind or a ready-made stack",
    .operands = "KIND[.FIELD]",
    .description = "Lists the members of a kind or of one of its fields, with their types and "
                   "whether a change replaces the object. With -o json it lists every depth.",
    .examples = "stackctl explain Bucket\n"
                "stackctl explain eks/Nodegroup.scalingConfig\n"
                "stackctl explain AWS::ECS::Service",
    .run = run,
};
