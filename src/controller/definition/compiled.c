#include "controller/definition/compiled.h"

#include "base/json.h"
#include "base/lock.h"
#include "base/slot.h"
#include "base/table.h"
#include "base/text.h"
#include "graph/describe.h"
#include "graph/manifest.h"
#include "kube/metadata.h"

/* One definition. */
struct entry {
    char *name;
    struct compiled **revisions; /* the newest first */
    size_t revision_count;
    json_t *rollout;
    uint64_t rollout_version;
};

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
    json_decref(compiled->waves);
    free(compiled);
}

struct compiled *compiled_definition(struct project *project, int64_t revision)
{
    struct compiled *compiled = NEW(struct compiled);
    compiled->project = project;
    compiled->definition = project_definition(project, 0);
    compiled->revision = revision;
    compiled->waves = definition_waves(compiled->definition);
    return hold(compiled);
}

struct compiled_set *compiled_set_new(void)
{
    struct compiled_set *compiled_set = NEW(struct compiled_set);
    *compiled_set = (struct compiled_set){.lock = PTHREAD_MUTEX_INITIALIZER};
    return compiled_set;
}

static void drop_revisions(struct entry *entry)
{
    while (entry->revision_count)
        compiled_release(entry->revisions[--entry->revision_count]);
    free((void *)TAKE(entry->revisions));
}

static void drop_entry(struct compiled_set *compiled_set, struct entry *entry)
{
    table_remove(&compiled_set->definitions, entry->name);
    drop_revisions(entry);
    json_decref(entry->rollout);
    free(entry->name);
    free(entry);
}

void compiled_set_free(struct compiled_set *compiled_set)
{
    AUTO_FREE struct entry **all = (struct entry **)table_values(&compiled_set->definitions);
    for (struct entry **entry = all; *entry; entry++)
        drop_entry(compiled_set, *entry);
    table_release(&compiled_set->definitions);
    compiled_release(compiled_set->policies);
    free(compiled_set);
}

void compiled_set_set_definition(struct compiled_set *compiled_set, const char *name,
                                 struct compiled *compiled)
{
    WITH_LOCK(&compiled_set->lock);
    struct entry *entry = table_get(&compiled_set->definitions, name);
    if (!entry) {
        entry = NEW(struct entry);
        entry->name = text_copy(name);
        table_put(&compiled_set->definitions, entry->name, entry);
    }
    drop_revisions(entry);
    if (compiled)
        *APPEND(entry->revisions, entry->revision_count) = hold(compiled);
    else
        drop_entry(compiled_set, entry);
}

static struct compiled *find_revision(const struct entry *entry, int64_t revision)
{
    for (size_t i = 0; entry && i < entry->revision_count; i++)
        if (entry->revisions[i]->revision == revision)
            return entry->revisions[i];
    return NULL;
}

void compiled_set_add_older(struct compiled_set *compiled_set, const struct compiled *newest,
                            struct compiled *older)
{
    WITH_LOCK(&compiled_set->lock);
    struct entry *entry = table_get(&compiled_set->definitions, newest->definition->name);
    if (entry && entry->revisions[0] == newest && !find_revision(entry, older->revision))
        *APPEND(entry->revisions, entry->revision_count) = hold(older);
}

bool compiled_set_set_rollout(struct compiled_set *compiled_set, const json_t *definition,
                              const json_t *rollout)
{
    WITH_LOCK(&compiled_set->lock);
    struct entry *entry = table_get(&compiled_set->definitions, kube_name(definition));
    if (!entry || kube_version(definition) < entry->rollout_version)
        return false;
    bool is_news = !json_same(entry->rollout, rollout);
    slot_share(&entry->rollout, rollout);
    entry->rollout_version = kube_version(definition);
    return is_news;
}

json_t *compiled_set_rollout(struct compiled_set *compiled_set, const char *name)
{
    WITH_LOCK(&compiled_set->lock);
    const struct entry *entry = table_get(&compiled_set->definitions, name);
    return entry ? json_share(entry->rollout) : NULL;
}

struct compiled *compiled_set_definition(struct compiled_set *compiled_set, const char *name)
{
    WITH_LOCK(&compiled_set->lock);
    const struct entry *entry = table_get(&compiled_set->definitions, name);
    return entry ? hold(entry->revisions[0]) : NULL;
}

struct compiled *compiled_set_revision(struct compiled_set *compiled_set, const char *name,
                                       int64_t revision)
{
    WITH_LOCK(&compiled_set->lock);
    return hold(find_revision(table_get(&compiled_set->definitions, name), revision));
}

/* Each definition is visited once, as they may hold each other. */
static void add_templates(struct entry **all, json_t *visited, const char *api_version,
                          const char *kind, json_t *templates)
{
    for (struct entry **entry = all; *entry; entry++) {
        const struct definition *definition = (*entry)->revisions[0]->definition;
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
    AUTO_FREE struct entry **all = (struct entry **)table_values(&compiled_set->definitions);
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

void compiled_set_load_policies(struct compiled_set *compiled_set, const json_t *objects)
{
    compiled_release(compiled_set->policies);
    compiled_set->policies = hold(NEW(struct compiled));
    compiled_set->policies->policies = policy_set_new();
    /* A faulty policy denies every write, and says why in its own status. */
    json_auto_t *problems = json_array();
    for (size_t i = 0; i < json_array_size(objects); i++)
        policies_add_served(compiled_set->policies->policies, json_array_get(objects, i), problems);
}

struct compiled *compiled_set_policies(struct compiled_set *compiled_set,
                                       struct documents *documents,
                                       const struct kube_resource *kind)
{
    WITH_LOCK(&compiled_set->lock);
    json_auto_t *objects =
        documents_all_if_changed(documents, kind, &compiled_set->policy_revision);
    if (objects)
        compiled_set_load_policies(compiled_set, objects);
    return hold(compiled_set->policies);
}
