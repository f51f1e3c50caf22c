#include "controller/compiled.h"

#include "base/json.h"
#include "base/lock.h"
#include "base/table.h"
#include "kube/metadata.h"

struct registry {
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

struct registry *registry_new(void)
{
    struct registry *registry = NEW(struct registry);
    *registry = (struct registry){.lock = PTHREAD_MUTEX_INITIALIZER};
    return registry;
}

void registry_free(struct registry *registry)
{
    AUTO_FREE struct compiled **all = (struct compiled **)table_values(&registry->definitions);
    for (struct compiled **compiled = all; *compiled; compiled++)
        compiled_release(*compiled);
    table_release(&registry->definitions);
    compiled_release(registry->policies);
    free(registry);
}

void registry_set_definition(struct registry *registry, const char *name, struct compiled *compiled)
{
    WITH_LOCK(&registry->lock);
    struct compiled *old = table_get(&registry->definitions, name);
    table_remove(&registry->definitions, name);
    if (compiled)
        table_put(&registry->definitions, compiled->definition->name, hold(compiled));
    compiled_release(old);
}

struct compiled *registry_definition(struct registry *registry, const char *name)
{
    WITH_LOCK(&registry->lock);
    return hold(table_get(&registry->definitions, name));
}

bool policies_add_served(struct policy_set *set, const json_t *object, json_t *problems)
{
    json_auto_t *document = json_pack("{s:s, s:s, s:{s:s}, s:O*}", "apiVersion", POLICY_API_VERSION,
                                      "kind", POLICY_KIND, "metadata", "name", kube_name(object),
                                      "spec", json_at(object, "spec"));
    return policy_set_add(set, document, problems);
}

struct compiled *registry_policies(struct registry *registry, struct documents *documents,
                                   const struct kube_resource *kind)
{
    WITH_LOCK(&registry->lock);
    json_auto_t *objects = documents_all_if_changed(documents, kind, &registry->policy_revision);
    if (objects) {
        compiled_release(registry->policies);
        registry->policies = hold(NEW(struct compiled));
        registry->policies->policies = policy_set_new();
    }
    /* A faulty policy denies every write, and says why in its own status. */
    json_auto_t *problems = json_array();
    size_t index;
    json_t *object;
    json_array_foreach (objects, index, object)
        policies_add_served(registry->policies->policies, object, problems);
    return hold(registry->policies);
}
