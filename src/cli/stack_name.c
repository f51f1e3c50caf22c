#include "cli/stack_name.h"

#include "base/json.h"
#include "base/text.h"
#include "cli/view/values.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._"

/* [SCOPE:]NAMESPACE/[KIND/]NAME. Each part borrows from `text`, and is NULL if left out. */
struct name_parts {
    char *text;
    const char *scope;
    const char *namespace;
    const char *kind;
    const char *name;
};

#define AUTO_PARTS CLEANUP(release_parts) struct name_parts

static void release_parts(struct name_parts *parts)
{
    free(parts->text);
}

static char *cut_at(char **rest, char separator)
{
    char *part = *rest;
    size_t length = strcspn(part, (char[]){separator, '/', '\0'});
    if (part[length] != separator)
        return NULL;
    part[length] = '\0';
    *rest = part + length + 1;
    return part;
}

static struct name_parts split_name(const char *name)
{
    struct name_parts parts = {.text = text_copy(name)};
    char *rest = parts.text;
    parts.scope = cut_at(&rest, ':');
    parts.namespace = cut_at(&rest, '/');
    parts.kind = cut_at(&rest, '/');
    parts.name = rest;
    return parts;
}

static bool is_kind(const struct name_parts *stored, const char *kind)
{
    return strcasecmp(stored->kind ? stored->kind : "ResourceGraph", kind) == 0;
}

static bool is_meant(const struct name_parts *stored, const struct name_parts *given,
                     const struct arguments *arguments)
{
    const char *scope = given->scope ? given->scope : arguments_text(arguments, FLAG_SCOPE);
    if (!text_equal(stored->name, given->name) || !text_equal(stored->scope, scope))
        return false;
    if (given->kind)
        return text_equal(stored->namespace, given->namespace) && is_kind(stored, given->kind);

    const char *namespace = arguments_text(arguments, FLAG_NAMESPACE);
    bool is_here = text_equal(stored->namespace, namespace ? namespace : "default") ||
                   text_equal(stored->namespace, CLUSTER_SCOPE_NAME);
    if (!given->namespace)
        return is_here;
    /* The first of two parts is a namespace or a kind. */
    return text_equal(stored->namespace, given->namespace) ||
           (is_here && is_kind(stored, given->namespace));
}

/* Names that include every stack with that last part, or every stack for NULL. */
static json_t *list_named(struct services *services, const char *last_part)
{
    struct store *store = services->engine.store;
    json_t *names = NULL;
    struct error err;
    if (!(store->ops->list_named ? store->ops->list_named(store, last_part, &names, &err)
                                 : store->ops->list(store, &names, &err)))
        invocation_add_error(services->invocation, &err);
    return names;
}

static bool has_entries(struct services *services, const char *name, bool if_unreadable)
{
    struct store *store = services->engine.store;
    json_auto_t *entries = NULL;
    struct error ignored;
    return store->ops->load(store, name, &entries, &ignored) ? json_object_size(entries) > 0
                                                             : if_unreadable;
}

bool stack_is_stored(struct services *services, const char *name)
{
    return has_entries(services, name, true);
}

static void refuse_unknown(struct services *services, const char *given)
{
    json_auto_t *names = list_named(services, NULL);
    if (!names)
        return;
    AUTO_PARTS wanted = split_name(given);
    AUTO_FREE char *hint = text_copy("stackctl list shows the stacks; --state names another store");
    size_t nearest = SIZE_MAX;
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        AUTO_PARTS stored = split_name(name);
        struct suggestion suggestion = {.word = wanted.name};
        suggestion_offer(&suggestion, stored.name);
        if (!suggestion.best || suggestion.distance >= nearest || !stack_is_stored(services, name))
            continue;
        nearest = suggestion.distance;
        free(hint);
        hint = text_format("did you mean %s?", name);
    }
    invocation_add_refusal(services->invocation, ERROR_ABSENT, hint,
                           "there is no stack \"%s\" in %s", given, services->store_address);
}

/* A stack that cannot be opened still counts, so that it is never passed over for another. */
static bool was_deleted(struct services *services, const char *name)
{
    AUTO_SESSION *session = NULL;
    struct error err;
    if (!session_open(&services->engine, name, NULL, &session, &err))
        return false;
    json_auto_t *summary = session_summary(session);
    return !value_is_true(summary, "exists");
}

static char *choose_among(struct services *services, const json_t *matches, const char *given)
{
    json_auto_t *living = json_array();
    size_t index;
    json_t *name;
    json_array_foreach (matches, index, name)
        if (json_array_size(matches) == 1 || !was_deleted(services, json_string_value(name)))
            json_array_append(living, name);
    if (json_array_size(living) == 1)
        return text_copy(json_text_at(living, "[0]"));

    AUTO_FREE char *listed = json_strings_join(matches, ", ");
    invocation_add_refusal(services->invocation, ERROR_INVALID, "give the full name",
                           "\"%s\" could be any of %s", given, listed);
    return NULL;
}

/* NULL if it is not certain that a stack has just that name. */
static char *find_exact(struct services *services, const struct name_parts *wanted)
{
    if (!wanted->namespace)
        return NULL;
    const struct arguments *arguments = &services->invocation->arguments;
    AUTO_FREE char *name = stack_name(wanted->scope ?: arguments_text(arguments, FLAG_SCOPE),
                                      wanted->namespace, wanted->kind, wanted->name);
    AUTO_PARTS stored = split_name(name);
    return is_meant(&stored, wanted, arguments) && has_entries(services, name, false) ? TAKE(name)
                                                                                      : NULL;
}

char *stack_name_resolve(struct services *services, const char *given)
{
    AUTO_PARTS wanted = split_name(given);
    char *exact = find_exact(services, &wanted);
    if (exact)
        return exact;
    json_auto_t *names = list_named(services, wanted.name);
    if (!names)
        return NULL;

    json_auto_t *matches = json_array();
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        AUTO_PARTS stored = split_name(name);
        if (!is_meant(&stored, &wanted, &services->invocation->arguments) ||
            !stack_is_stored(services, name))
            continue;
        if (text_equal(stored.namespace, wanted.namespace) && text_equal(stored.kind, wanted.kind))
            return text_copy(name);
        json_strings_add(matches, name);
    }
    if (json_array_size(matches) > 0)
        return choose_among(services, matches, given);
    refuse_unknown(services, given);
    return NULL;
}

char *stack_name_resolve_beside(struct services *services, const char *given, const char *beside,
                                bool may_be_any)
{
    AUTO_PARTS wanted = split_name(given);
    AUTO_PARTS model = split_name(beside);
    json_auto_t *names = may_be_any ? list_named(services, wanted.name) : json_array();
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        AUTO_PARTS stored = split_name(name);
        if (is_meant(&stored, &wanted, &services->invocation->arguments) &&
            stack_is_stored(services, name))
            return stack_name_resolve(services, given);
    }
    if (!*wanted.name || wanted.name[strspn(wanted.name, NAME_CHARACTERS)]) {
        invocation_add_refusal(services->invocation, ERROR_INVALID,
                               "write it as NAME or [SCOPE:]NAMESPACE/[KIND/]NAME",
                               "\"%s\" is not a stack's name", given);
        return NULL;
    }
    /* The first of two parts is a kind if it starts with a capital, as no namespace does. */
    bool has_kind_first =
        wanted.namespace && !wanted.kind && isupper((unsigned char)*wanted.namespace);
    const char *kind = has_kind_first     ? wanted.namespace
                       : wanted.namespace ? wanted.kind
                                          : model.kind;
    return names ? stack_name(wanted.scope ?: model.scope,
                              wanted.namespace && !has_kind_first ? wanted.namespace
                                                                  : model.namespace,
                              text_equal(kind, "ResourceGraph") ? NULL : kind, wanted.name)
                 : NULL;
}

struct session *stack_open_operand(struct services *services, enum access access)
{
    AUTO_FREE char *name =
        stack_name_resolve(services, arguments_operand(&services->invocation->arguments, 0));
    return name ? services_open(services, name, access) : NULL;
}

static bool is_within_flags(const char *name, const struct arguments *arguments)
{
    AUTO_PARTS stored = split_name(name);
    const char *namespace = arguments_text(arguments, FLAG_NAMESPACE);
    const char *scope = arguments_text(arguments, FLAG_SCOPE);
    return (!namespace || text_equal(stored.namespace, namespace)) &&
           (!scope || text_equal(stored.scope, scope));
}

static json_t *names_within_flags(struct services *services)
{
    struct store *store = services->engine.store;
    json_auto_t *names = NULL;
    struct error err;
    if (!store->ops->list(store, &names, &err)) {
        invocation_add_error(services->invocation, &err);
        return NULL;
    }
    json_t *selected = json_array();
    size_t index;
    json_t *name;
    json_array_foreach (names, index, name)
        if (is_within_flags(json_string_value(name), &services->invocation->arguments))
            json_array_append(selected, name);
    return selected;
}

json_t *stack_names_selected(struct services *services)
{
    const json_t *operands = services->invocation->arguments.operands;
    if (json_is_blank(operands))
        return names_within_flags(services);

    json_auto_t *selected = json_array();
    size_t index;
    json_t *operand;
    json_array_foreach (operands, index, operand) {
        AUTO_FREE char *name = stack_name_resolve(services, json_string_value(operand));
        if (!name)
            return NULL;
        json_strings_add(selected, name);
    }
    return TAKE(selected);
}
