/* Plain manifests as a graph: a node for each document, and no expressions. */
#include "base/json.h"
#include "graph/compile/internal.h"
#include "graph/limits.h"
#include "graph/manifest.h"

/* What tells a manifest from others of its kind and name. */
struct qualifiers {
    char *short_id;
    char *group;
    const char *namespace;
};

static void qualifiers_release(struct qualifiers *qualifiers)
{
    free(qualifiers->short_id);
    free(qualifiers->group);
}

static char *lower_kind(const json_t *manifest)
{
    char *kind = text_copy(json_text_at(manifest, "kind"));
    text_make_lower(kind);
    return kind;
}

static const char *name_of(const json_t *manifest)
{
    const char *name = json_text_at(manifest, "metadata.name");
    return name ? name : "";
}

static struct qualifiers qualifiers_of(const struct project *project, const json_t *manifest)
{
    AUTO_FREE char *kind = lower_kind(manifest);
    const char *namespace = json_text_at(manifest, "metadata.namespace");
    return (struct qualifiers){text_format("%s/%s", kind, name_of(manifest)),
                               api_group(json_text_at(manifest, "apiVersion")),
                               namespace && *namespace ? namespace : project->namespace};
}

/* kind/name -> group -> namespace -> true */
static json_t *take_census(const struct project *project, const struct document *manifests,
                           size_t count)
{
    json_t *census = json_object();
    for (size_t i = 0; i < count; i++) {
        CLEANUP(qualifiers_release)
        struct qualifiers own = qualifiers_of(project, manifests[i].value);
        AUTO_BUFFER path = {0};
        path_add_key(&path, own.short_id);
        path_add_key(&path, own.group);
        path_add_key(&path, own.namespace);
        json_put(census, buffer_text(&path), json_true());
    }
    return census;
}

/* kind[.group]/[namespace/]name */
static char *id_of(const struct project *project, const json_t *manifest, const json_t *census)
{
    CLEANUP(qualifiers_release) struct qualifiers own = qualifiers_of(project, manifest);
    const json_t *groups = json_object_get(census, own.short_id);
    AUTO_FREE char *kind = lower_kind(manifest);
    AUTO_BUFFER id = {0};

    buffer_add_text(&id, kind);
    if (json_object_size(groups) > 1 && *own.group)
        buffer_printf(&id, ".%s", own.group);
    if (json_object_size(json_object_get(groups, own.group)) > 1)
        buffer_printf(&id, "/%s", own.namespace);
    buffer_printf(&id, "/%s", name_of(manifest));
    return buffer_take(&id);
}

static void add_manifest(struct project *project, struct blueprint *blueprint,
                         const struct document *manifest, const json_t *census,
                         struct diagnostics *diagnostics)
{
    struct node *node = &blueprint->nodes[blueprint->node_count];
    *node = (struct node){
        .id = id_of(project, manifest->value, census),
        .index = blueprint->node_count++,
        .origin = manifest->origin,
        .body = {.value = manifest->value, .origin = manifest->origin},
    };
    struct reporter reporter = {diagnostics, manifest->origin, node->id};
    const struct node *earlier = blueprint_node(blueprint, node->id);

    if (json_is_blank(manifest_metadata(manifest->value, "name"))) {
        report_text(reporter, "", NULL, "the manifest needs metadata.name");
    } else if (earlier) {
        struct position where = origin_locate(earlier->origin, "");
        AUTO_FREE char *hint = text_format("it is also at %s:%d", where.file, where.line);
        report_text(reporter, "", where.file ? hint : NULL, "this object is given twice");
    } else {
        json_object_set_new(blueprint->node_indexes, node->id,
                            json_integer((json_int_t)node->index));
    }
    node_bind_kind(project, blueprint, node, manifest->value, reporter);
}

void blueprint_compile_manifests(struct project *project, struct blueprint *blueprint,
                                 const struct document *manifests, size_t count,
                                 struct diagnostics *diagnostics)
{
    size_t known_errors = diagnostics->count;
    if (count > LIMIT_NODES) {
        struct error err;
        error_format(&err, ERROR_LIMIT, "the manifests go beyond the limit of %d nodes",
                     LIMIT_NODES);
        report((struct reporter){diagnostics, manifests[LIMIT_NODES].origin, NULL}, "", &err);
        count = 0;
    }
    json_auto_t *census = take_census(project, manifests, count);
    blueprint->nodes = memory_allocate(count + 1, sizeof *blueprint->nodes);
    for (size_t i = 0; i < count; i++)
        add_manifest(project, blueprint, &manifests[i], census, diagnostics);
    blueprint_check(blueprint, diagnostics);
    blueprint_conclude(blueprint, diagnostics, known_errors);
}
