#include "controller/compiled.h"

#include "base/json.h"
#include "base/lock.h"
#include "base/table.h"
#include "base/text.h"
#include "graph/manifest.h"
#include "kube/metadata.h"

struct compiled_set {
    pthread_mutex_t lock;
    struct table definitions;
    struct compiled *policies;
    uint64_t policy_revision;
};

static struct compiled *hold(struct compiled *compiled)
{
    if (compiled)
        compiled->holders++;
    return compiled;
}

void compiled_release(struct compiled *compiled)
{
    if (!compiled || --compiled->holders)
        return;
    if (compiled->policies)
        policy_set_free(compiled->policies);
    else
        project_free(compiled->project);
    free(compiled);
}

struct compiled *compiled_definition(struct project *project)
{
    struct compiled *compiled = NEW(struct compiled);
    compiled->project = project;
    compiled->definition = project_definition(project, 0);
    return hold(compiled);
}

struct compiled_set *compiled_set_new(void)
{
    struct compiled_set *compiled_set = NEW(struct compiled_set);
    *compiled_set = (struct compiled_set){.lock = PTHREAD_MUTEX_INITIALIZER};
    return compiled_set;
}

void compiled_set_free(struct compiled_set *compiled_set)
{
    AUTO_FREE struct compiled **all = (struct compiled **)table_values(&compiled_set->definitions);
    for (struct compiled **compiled = all; *compiled; compiled++)
        compiled_release(*compiled);
    table_release(&compiled_set->definitions);
    compiled_release(compiled_set->policies);
    free(compiled_set);
}

void compiled_set_set_definition(struct compiled_set *compiled_set, const char *name,
                                 struct compiled *compiled)
{
    WITH_LOCK(&compiled_set->lock);
    struct compiled *old = table_get(&compiled_set->definitions, name);
    table_remove(&compiled_set->definitions, name);
    if (compiled)
        table_put(&compiled_set->definitions, compiled->definition->name, hold(compiled));
    compiled_release(old);
}

struct compiled *compiled_set_definition(struct compiled_set *compiled_set, const char *name)
{
    WITH_LOCK(&compiled_set->lock);
    return hold(table_get(&compiled_set->definitions, name));
}

/* Each definition is visited once, as they may hold each other. */
static void add_templates(struct compiled **all, json_t *visited, const char *api_version,
                          const char *kind, json_t *templates)
{
    for (struct compiled **compiled = all; *compiled; compiled++) {
        const struct definition *definition = (*compiled)->definition;
        if (!text_equal(definition->kind, kind) ||
            !api_is_in_group(api_version, definition->group) ||
            json_strings_have(visited, definition->name))
            continue;
        json_strings_add(visited, definition->name);
        size_t index;
        json_t *node;
        json_array_foreach (json_at(definition->document, "spec.resources"), index, node) {
            json_t *template = json_object_get(node, "template");
            if (json_array_append(templates, template) == 0)
                add_templates(all, visited, json_text_at(template, "apiVersion"),
                              json_text_at(template, "kind"), templates);
        }
    }
}

void compiled_set_templates_within(struct compiled_set *compiled_set, const char *api_version,
                                   const char *kind, json_t *templates)
{
    WITH_LOCK(&compiled_set->lock);
    AUTO_FREE struct compiled **all = (struct compiled **)table_values(&compiled_set->definitions);
    json_auto_t *visited = json_array();
    add_templates(all, visited, api_version, kind, templates);
}

bool policies_add_served(struct policy_set *set, const json_t *object, json_t *problems)
{
    json_auto_t *document = json_pack("{s:s, s:s, s:{s:s}, s:O*}", "apiVersion", POLICY_API_VERSION,
                                      "kind", POLICY_KIND, "metadata", "name", kube_name(object),
                                      "spec", json_at(object, "spec"));
    return policy_set_add(set, document, problems);
}

struct compiled *compiled_set_policies(struct compiled_set *compiled_set,
                                       struct documents *documents,
                                       const struct kube_resource *kind)
{
    WITH_LOCK(&compiled_set->lock);
    json_auto_t *objects =
        documents_all_if_changed(documents, kind, &compiled_set->policy_revision);
    if (objects) {
        compiled_release(compiled_set->policies);
        compiled_set->policies = hold(NEW(struct compiled));
        compiled_set->policies->policies = policy_set_new();
    }
    /* A faulty policy denies every write, and says why in its own status. */
    json_auto_t *problems = json_array();
    size_t index;
    json_t *object;
    json_array_foreach (objects, index, object)
        policies_add_served(compiled_set->policies->policies, object, problems);
    return hold(compiled_set->policies);
}
