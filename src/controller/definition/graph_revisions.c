#include "controller/definition/graph_revisions.h"

#include "base/json.h"
#include "base/text.h"
#include "base/words.h"
#include "controller/definition/compile.h"
#include "controller/definition/crd.h"
#include "controller/served.h"
#include "graph/rollout.h"
#include "kube/client.h"

#include <inttypes.h>
#include <string.h>

int64_t graph_revision_number(const json_t *revision)
{
    return json_integer_at(revision, "spec.revision");
}

/* A definition's name fits a label, so it is a plain part of a query. */
bool graph_revisions_list(const struct controller *controller, const char *definition, json_t **ret,
                          struct error *err)
{
    AUTO_FREE char *path = kube_path(controller->revision_kind, NULL, NULL);
    AUTO_FREE char *query = text_format("fieldSelector=spec.snapshot.name%%3D%s", definition);
    AUTO_FREE char *selector = text_format(DEFINITION_NAME_LABEL "=%s", definition);
    json_auto_t *found = NULL;
    /* Before Kubernetes 1.31, only labels select custom objects. */
    if (!kube_list(controller->kube, &(struct kube_request){.path = path, .query = query}, &found,
                   err) &&
        (err->kind != ERROR_INVALID ||
         !kube_list(controller->kube, &(struct kube_request){.path = path, .selector = selector},
                    &found, err)))
        return false;
    *ret = json_array();
    for (size_t i = 0; i < json_array_size(found); i++) {
        size_t at = json_array_size(*ret);
        while (at && graph_revision_number(json_array_get(*ret, at - 1)) >
                         graph_revision_number(json_array_get(found, i)))
            at--;
        json_array_insert(*ret, at, json_array_get(found, i));
    }
    return true;
}

const json_t *graph_revision_newest(const json_t *revisions)
{
    for (size_t i = json_array_size(revisions); i-- > 0;)
        if (!is_being_deleted(json_array_get(revisions, i)))
            return json_array_get(revisions, i);
    return NULL;
}

bool graph_revision_is_ours(const json_t *revision)
{
    return text_equal(kube_label(revision, MANAGED_BY_LABEL), "stackctl");
}

/* kro's Go types drop what is empty, but for within the members that they hold as they are. */
static json_t *without_blanks(const json_t *value)
{
    if (!json_is_object(value) && !json_is_array(value))
        return json_share(value);
    json_t *copy = json_is_array(value) ? json_array() : json_object();
    for (size_t i = 0; i < json_array_size(value); i++)
        json_array_append_new(copy, without_blanks(json_array_get(value, i)));
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)value, key, member) {
        json_auto_t *kept =
            text_is_one_of(key, "readyWhen includeWhen") ? json_strings_sorted(member)
            : text_is_one_of(key, "template spec types status labels annotations matchLabels")
                ? json_incref(member)
                : without_blanks(member);
        if (!json_is_blank(kept) && !(json_is_integer(kept) && !json_integer_value(kept)))
            json_object_set(copy, key, kept);
    }
    return copy;
}

static json_t *normal_form(const json_t *spec)
{
    json_t *schema = without_blanks(json_object_get(spec, "schema"));
    json_object_update_missing_new(
        schema, json_pack("{s:s, s:s}", "group", "kro.run", "scope", "Namespaced"));
    json_t *nodes = json_object();
    size_t index;
    json_t *node;
    json_array_foreach (json_object_get(spec, "resources"), index, node)
        json_object_set_new(nodes, json_text_at(node, "id") ?: "", without_blanks(node));
    return json_pack("[o, o, I]", schema, nodes, (json_int_t)index);
}

bool definition_specs_match(const json_t *left, const json_t *right)
{
    json_auto_t *first = normal_form(left), *second = normal_form(right);
    return left && right && json_same(first, second);
}

static char *name_for(const char *definition, int64_t number)
{
    return text_format("%s-r%05" PRId64, definition, number);
}

static json_t *owner_reference(const json_t *definition)
{
    return json_pack("{s:O, s:s, s:s, s:O, s:b}", "apiVersion", json_at(definition, "apiVersion"),
                     "kind", kube_definitions.kind, "name", kube_name(definition), "uid",
                     json_at(definition, "metadata.uid"), "controller", true);
}

bool graph_revision_issue(const struct controller *controller, const json_t *definition,
                          int64_t number, json_t *revisions, struct error *err)
{
    const struct kube_resource *kind = controller->revision_kind;
    AUTO_FREE char *name = name_for(kube_name(definition), number);
    json_auto_t *revision =
        json_pack("{s:s, s:s, s:{s:s, s:{s:s, s:s, s:s}, s:[o]}, s:{s:I, s:{s:s, s:O, s:O}}}",
                  "apiVersion", kind->api_version, "kind", kind->kind, "metadata", "name", name,
                  "labels", KRO_PREFIX "owned", "true", KRO_VERSION_LABEL,
                  controller->version_label, DEFINITION_NAME_LABEL, kube_name(definition),
                  "ownerReferences", owner_reference(definition), "spec", "revision",
                  (json_int_t)number, "snapshot", "name", kube_name(definition), "generation",
                  json_at(definition, "metadata.generation"), "spec", json_at(definition, "spec"));
    kube_set_metadata(revision, "labels", MANAGED_BY_LABEL, json_string("stackctl"));
    AUTO_FREE char *path = kube_path(kind, NULL, NULL);
    json_t *created;
    if (kube_call(controller->kube,
                  &(struct kube_request){.method = "POST", .path = path, .body = revision},
                  &created, err))
        return json_array_append_new(revisions, created) == 0;
    /* Another shard was quicker. */
    if (err->kind == ERROR_EXISTS)
        err->kind = ERROR_CONFLICT;
    return false;
}

static bool send(const struct controller *controller, const json_t *revision,
                 struct kube_request request, struct error *err)
{
    AUTO_FREE char *path = kube_path(controller->revision_kind, NULL, kube_name(revision));
    request.path = path;
    return kube_call(controller->kube, &request, NULL, err) || kube_is_not_found(err);
}

static bool adopt(const struct controller *controller, const json_t *definition,
                  const json_t *revision, struct error *err)
{
    json_auto_t *owners = json_pack("[o]", owner_reference(definition));
    size_t index;
    json_t *owner;
    json_array_foreach (json_at(revision, "metadata.ownerReferences"), index, owner) {
        if (json_equal(json_at(owner, "uid"), json_at(definition, "metadata.uid")))
            return true;
        if (!text_equal(json_text_at(owner, "kind"), kube_definitions.kind))
            json_array_append(owners, owner);
    }
    json_auto_t *patch = json_pack("{s:{s:O}}", "metadata", "ownerReferences", owners);
    return send(
        controller, revision,
        (struct kube_request){.method = "PATCH", .body = patch, .content_type = KUBE_MERGE_PATCH},
        err);
}

static bool is_in_use(const json_t *definition, const struct instance_list *instances,
                      int64_t number)
{
    for (size_t i = 0; i < instances->count; i++)
        if (instances->items[i].revision == number || instances->items[i].pin == number)
            return true;
    return number == json_integer_at(definition, "status.rollout.from") &&
           json_text_at(definition, "metadata.annotations[\"" ANNOTATION_ROLLOUT "\"]");
}

bool graph_revisions_tidy(const struct controller *controller, const json_t *definition,
                          const json_t *revisions, struct error *err)
{
    AUTO_INSTANCES instances = {0};
    bool are_known = documents_instances(controller->documents, kube_name(definition), &instances);
    size_t newer = 0;
    for (size_t i = json_array_size(revisions); i-- > 0;) {
        const json_t *revision = json_array_get(revisions, i);
        if (is_being_deleted(revision))
            continue;
        bool is_spare = newer++ >= controller->options->kept_revisions && are_known &&
                        !is_in_use(definition, &instances, graph_revision_number(revision));
        if (is_spare ? !send(controller, revision, (struct kube_request){.method = "DELETE"}, err)
                     : !adopt(controller, definition, revision, err))
            return false;
    }
    return true;
}

struct compiled *graph_revision_compile(const struct controller *controller,
                                        const json_t *definition, const json_t *revision,
                                        json_t *errors)
{
    json_auto_t *former = kube_copy(definition);
    json_put(former, "spec", json_share(json_at(revision, "spec.snapshot.spec")));
    json_put(former, "metadata.generation",
             json_share(json_at(revision, "spec.snapshot.generation")));
    /* A faulty annotation of the rollout must not stop what already runs. */
    json_put(former, "metadata.annotations", definition_guards(definition));
    struct project *project = compile_document(controller, former, errors);
    return project ? compiled_definition(project, graph_revision_number(revision)) : NULL;
}

struct compiled *graph_revision_get(const struct controller *controller, const char *definition,
                                    int64_t number, json_t *errors)
{
    struct compiled *compiled = compiled_set_revision(controller->compiled_set, definition, number);
    if (compiled)
        return compiled;
    AUTO_COMPILED *newest = compiled_set_definition(controller->compiled_set, definition);
    AUTO_FREE char *name = name_for(definition, number);
    AUTO_FREE char *path = kube_path(controller->revision_kind, NULL, name);
    json_auto_t *revision = NULL;
    struct error err;
    error_format(&err, ERROR_ABSENT, "the ResourceGraphDefinition %s is missing or not accepted",
                 definition);
    if (newest && kube_get(controller->kube, &(struct kube_request){.path = path}, &revision, &err))
        error_format(&err, ERROR_ABSENT, "the definition %s has no revision %" PRId64, definition,
                     number);
    if (!revision) {
        json_array_append_new(errors, error_to_json(&err));
        return NULL;
    }
    compiled = graph_revision_compile(controller, newest->definition->document, revision, errors);
    if (compiled)
        compiled_set_add_older(controller->compiled_set, newest, compiled);
    return compiled;
}
