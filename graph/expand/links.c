/* Edges between manifests that name each other: each member is registered under its aliases, and
 * equal strings make a link. Unknowns are compared by their source, so that two fields written with
 * the same expression match before its value is known. */
#include "base/json.h"
#include "base/placeholder.h"
#include "base/words.h"
#include "graph/expand/frame.h"
#include "graph/lifecycle.h"
#include "graph/manifest.h"

#include <string.h>

/* Keeps the links linear in the members, however many go by one alias. */
enum { MOST_PER_ALIAS = 16 };

struct search {
    struct member *member;
    const json_t *manifest; /* with its placeholders shown as text */
    const char *namespace;
    struct buffer path;
};

static const char *text_or_empty(const json_t *value, const char *path)
{
    const char *text = json_text_at(value, path);
    return text ? text : "";
}

/* A name means something only within one cluster. */
static char *qualified(const json_t *manifest, const char *alias)
{
    const char *cluster = json_string_value(manifest_annotation(manifest, ANNOTATION_CLUSTER));
    return text_format("%s %s", cluster ? cluster : "", alias);
}

static char *own_alias(const json_t *manifest)
{
    AUTO_FREE char *group = api_group(json_text_at(manifest, "apiVersion"));
    return catalog_alias(group, json_text_at(manifest, "kind"),
                         text_or_empty(manifest, "metadata.namespace"),
                         text_or_empty(manifest, "metadata.name"));
}

/* For ACK's references between kinds that the catalog does not know: `subnetRefs` names a Subnet.
 */
static char *reference_alias(const char *kind, size_t length, const char *namespace,
                             const char *name)
{
    AUTO_FREE char *lower = text_copy_part(kind, length);
    text_make_lower(lower);
    return catalog_alias("services.k8s.aws", lower, namespace, name);
}

static void add_alias(json_t *aliases, char *alias)
{
    json_array_append_new(aliases, json_string(alias));
    free(alias);
}

static json_t *aliases_of(const struct member *member, const json_t *manifest)
{
    const struct catalog *catalog = member->slot->frame->blueprint->project->catalog;
    const struct node *node = member->slot->node;
    json_t *aliases = json_array();
    add_alias(aliases, own_alias(manifest));
    if (api_is_aws(node->api_version))
        add_alias(aliases, reference_alias(node->kind, strlen(node->kind),
                                           text_or_empty(manifest, "metadata.namespace"),
                                           text_or_empty(manifest, "metadata.name")));
    if (node->is_external)
        return aliases;

    const char *root = manifest_is(manifest, CRD_GROUP, "CustomResourceDefinition")  ? "spec"
                       : manifest_is(manifest, KRO_GROUP, "ResourceGraphDefinition") ? "spec.schema"
                                                                                     : NULL;
    if (root) {
        const json_t *defined = json_at(manifest, root);
        const char *group = json_text_at(defined, "group");
        const char *kind = json_text_at(defined, "names.kind");
        add_alias(aliases, catalog_alias(group ? group : KRO_GROUP,
                                         kind ? kind : text_or_empty(defined, "kind"), "", ""));
    }
    if (catalog && catalog->aliases)
        catalog->aliases(catalog->context, manifest, aliases);
    return aliases;
}

void member_register(struct member *member)
{
    json_t *registry = member->slot->frame->expansion->aliases;
    if (member->slot->node->nested || member->slot->node->has_selector)
        return;
    json_auto_t *manifest = placeholder_display(member->item.manifest);
    json_auto_t *aliases = aliases_of(member, manifest);
    for (size_t i = 0; i < json_array_size(aliases); i++) {
        AUTO_FREE char *alias = qualified(manifest, json_string_value(json_array_get(aliases, i)));
        if (!json_object_get(registry, alias))
            json_object_set_new(registry, alias, json_array());
        json_t *serials = json_object_get(registry, alias);
        if (json_array_size(serials) < MOST_PER_ALIAS)
            json_array_append_new(serials, json_integer((json_int_t)member->serial));
    }
}

void member_add_link(struct member *member, struct link link, const char *path)
{
    link.path = text_copy(path);
    *APPEND(member->links, member->link_count) = link;
}

static bool is_linked(const struct member *member, const struct member *target)
{
    for (size_t i = 0; i < member->link_count; i++)
        if (member->links[i].member == target)
            return true;
    return false;
}

static void link_to(const struct search *search, const char *alias, struct link link,
                    const char *path)
{
    struct member *member = search->member;
    const struct expansion *expansion = member->slot->frame->expansion;
    AUTO_FREE char *key = qualified(search->manifest, alias);
    const json_t *serials = json_object_get(expansion->aliases, key);
    bool is_likeness = link.is_guess;
    bool is_guess = is_likeness || strstr(alias, "${") || slot_is_assumed(member->slot);

    for (size_t i = 0; i < json_array_size(serials); i++) {
        link.member = expansion->members.items[json_integer_value(json_array_get(serials, i))];
        const struct slot *target = link.member->slot;
        /* Outside the survey no cycle is looked for, so only what is already under way counts. */
        bool may_wait = expansion->mode == EXPANSION_SURVEY || link.member->state != MEMBER_HELD;
        if (link.member == member ? !link.may_be_late : !may_wait)
            continue;
        if ((member->slot->node->is_external && target->node->is_external) ||
            (is_likeness && is_linked(member, link.member)))
            continue;
        link.is_guess = is_guess || slot_is_assumed(target) || target->node->is_external;
        link.fate = link.member == member ? LINK_LATE : LINK_KEPT;
        member_add_link(member, link, path);
    }
}

/* Takes `alias`. */
static void link_by(const struct search *search, char *alias, const char *cause, bool is_guess,
                    const char *path)
{
    link_to(search, alias, (struct link){.cause = cause, .is_guess = is_guess}, path);
    free(alias);
}

/* The fields by which Kubernetes' own kinds, and many others, name a Secret. */
static const char *secret_named_by(const char *key, const json_t *value)
{
    if (text_equal(key, "secretName"))
        return json_string_value(value);
    bool is_reference = text_is_one_of(key, "secret secretRef secretKeyRef imagePullSecrets") ||
                        text_ends_with(key, "SecretRef") || text_ends_with(key, "SecretKeyRef");
    return is_reference ? json_text_at(value, "name") : NULL;
}

static void link_by_field(struct search *search, const char *key, const json_t *value)
{
    const char *path = buffer_text(&search->path);
    const char *secret = secret_named_by(key, value);
    const json_t *from = json_object_get(value, "from");
    const char *namespace = json_text_at(from ? from : value, "namespace");
    namespace = namespace ? namespace : search->namespace;

    if (secret)
        link_by(search, catalog_alias("", "Secret", namespace, secret), "secret", true, path);
    size_t suffix = text_ends_with(key, "Refs") ? 4 : text_ends_with(key, "Ref") ? 3 : 0;
    if (suffix && json_text_at(from, "name"))
        link_by(search,
                reference_alias(key, strlen(key) - suffix, namespace, json_text_at(from, "name")),
                "reference", true, path);
}

/* `key` is that of the value, or of the list that holds it. */
static void search_value(struct search *search, const char *key, const json_t *value)
{
    size_t length = search->path.length;
    link_by_field(search, key, value);
    for (size_t i = 0; i < json_array_size(value); i++) {
        path_add_index(&search->path, i);
        search_value(search, key, json_array_get(value, i));
        buffer_truncate(&search->path, length);
    }
    const char *name;
    json_t *member;
    json_object_foreach ((json_t *)value, name, member) {
        path_add_key(&search->path, name);
        search_value(search, name, member);
        buffer_truncate(&search->path, length);
    }
}

static void link_by_catalog(const struct search *search)
{
    const struct catalog *catalog = search->member->slot->frame->blueprint->project->catalog;
    if (!catalog || !catalog->links)
        return;
    json_auto_t *links = json_array();
    catalog->links(catalog->context, search->manifest, links);
    for (size_t i = 0; i < json_array_size(links); i++) {
        const json_t *found = json_array_get(links, i);
        const char *alias = text_or_empty(found, "alias");
        struct link link = {
            .cause = text_starts_with(alias, "/Secret/") ? "secret" : "reference",
            .may_be_late = json_is_true(json_object_get(found, "late")),
        };
        link_to(search, alias, link, text_or_empty(found, "path"));
    }
}

void member_find_links(struct member *member)
{
    const struct node *node = member->slot->node;
    if (node->nested)
        return;
    json_auto_t *manifest = placeholder_display(member->item.manifest);
    struct search search = {member, manifest, text_or_empty(manifest, "metadata.namespace"), {0}};
    AUTO_FREE char *group = api_group(node->api_version);

    if (node->is_external) {
        link_by(&search, own_alias(manifest), "reference", true, "metadata.name");
    } else {
        link_by_catalog(&search);
        path_add_key(&search.path, "spec");
        search_value(&search, "spec", json_object_get(manifest, "spec"));
        buffer_release(&search.path);
    }
    /* An AWS object needs its namespace only if a cluster makes it. */
    link_by(&search, catalog_alias("", "Namespace", "", search.namespace), "namespace",
            node->is_external || api_is_aws(node->api_version), "metadata.namespace");
    link_by(&search, catalog_alias(group, node->kind, "", ""), "crd", node->is_external, "kind");
}
