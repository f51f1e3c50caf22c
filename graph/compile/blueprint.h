/* The compiled form of a definition, a ResourceGraph or a set of plain manifests: its nodes, their
 * expressions and who reads whom. It never changes once compiled. */
#pragma once
#include "graph/compile/template.h"
#include "graph/project.h"

enum document_role {
    DOCUMENT_OTHER, /* an instance or a plain manifest */
    DOCUMENT_RESOURCE_GRAPH,
    DOCUMENT_DEFINITION,
    DOCUMENT_POLICY,
    DOCUMENT_CRD,
    DOCUMENT_LOCAL,
};

struct document {
    json_t *value; /* owned by whoever holds the document */
    struct origin origin;
    enum document_role role;
    const struct origin *node_origins; /* for a graph that was made from a template; else NULL */
};

/* A node that another one reads, and the first field in which it does. */
struct need {
    size_t node;
    const struct template *template;
    const struct template_field *field;
    size_t offset;
};

/* A status field that an expression reads with no fallback. */
struct demand {
    const char *path;
    const struct template_field *field;
    const struct node *reader; /* NULL for an output */
};

struct node {
    char *id;
    size_t index;
    struct origin origin;
    const char *api_version;
    const char *kind;
    bool is_external;
    bool has_selector;
    bool is_cluster_scoped;
    bool has_namespace_per_item;
    const struct blueprint *nested; /* NULL unless it is a nested stack */

    const json_t *object_schema; /* of one object */
    json_t *schema;              /* owned: of the value that its id stands for */

    struct template body;
    struct template include_when;
    struct template ready_when;
    struct template for_each; /* its fields are the dimensions */

    struct need *needs;
    size_t need_count;
    size_t *readers;
    size_t reader_count;
    struct demand *demands;
    size_t demand_count;
};

enum blueprint_state { BLUEPRINT_NEW, BLUEPRINT_COMPILING, BLUEPRINT_SOUND, BLUEPRINT_FAULTY };

struct blueprint {
    const struct project *project;
    struct document document; /* shares the value; empty for plain manifests */
    enum blueprint_state state;

    struct node *nodes;
    size_t node_count;
    json_t *node_indexes; /* id -> index */
    size_t *order;
    struct table programs;
    struct template outputs;
    struct template conditions;
    json_t *output_values;
    bool reads_aws;
    bool rests_on_faulty; /* a definition that it nests has errors of its own */
    size_t depth;         /* of the stacks nested in it */

    json_t *instance_schema; /* of the variable `schema`; NULL for plain manifests */
    json_t *params_schema;   /* NULL unless it is a ResourceGraph */

    /* For a definition only. */
    struct definition definition;
    json_t *object_schema;   /* of an instance with its status; NULL until known */
    json_t *secret_defaults; /* its keys are paths below spec.schema */
    json_t *published_spec;
    json_t *published_status;
    json_t *output_types;
    struct stack *sketch;
};

struct blueprint *blueprint_new(const struct project *project, const struct document *document)
    NEVER_NULL;
void blueprint_free(struct blueprint *blueprint);
/* NULL if there is none. */
const struct node *blueprint_node(const struct blueprint *blueprint, const char *id);
void blueprint_suggest(const struct blueprint *blueprint, struct suggestion *suggestion);
/* Each suggestion is a pass over all ids, so a large graph gets them for its first errors only. */
bool blueprint_affords_suggestions(const struct blueprint *blueprint,
                                   const struct diagnostics *diagnostics);
/* The node that an id in an annotation names, or that it is part of, as in `network/vpc`. */
bool blueprint_resolve(const struct blueprint *blueprint, const char *id, const struct node **ret,
                       struct error *err) MUST_CHECK;

/* The name of a collection's iterator; NULL beyond the last. */
const char *node_iterator(const struct node *node, size_t dimension);
bool node_is_collection(const struct node *node);
/* Of a custom kind it may not be known whether it has namespaces at all. */
bool node_is_known_namespaced(const struct node *node);

/* Each leaves the blueprint sound or faulty. */
void blueprint_compile_graph(struct project *project, struct blueprint *blueprint,
                             struct diagnostics *diagnostics);
void blueprint_compile_definition(struct project *project, struct blueprint *blueprint,
                                  struct diagnostics *diagnostics);
/* Borrows the documents' values. */
void blueprint_compile_manifests(struct project *project, struct blueprint *blueprint,
                                 const struct document *manifests, size_t count,
                                 struct diagnostics *diagnostics);

/* The passes that those share. */
void blueprint_read_resources(struct project *project, struct blueprint *blueprint,
                              struct diagnostics *diagnostics);
void node_bind_kind(struct project *project, struct blueprint *blueprint, struct node *node,
                    const json_t *manifest, struct reporter reporter);
void blueprint_connect(struct blueprint *blueprint, struct diagnostics *diagnostics);
void blueprint_check(struct blueprint *blueprint, struct diagnostics *diagnostics);
void blueprint_check_conditions(struct blueprint *blueprint, struct diagnostics *diagnostics);
/* Sets the state by whether errors have been reported since there were `known_errors`. */
void blueprint_conclude(struct blueprint *blueprint, const struct diagnostics *diagnostics,
                        size_t known_errors);

void node_check_template(const struct blueprint *blueprint, struct node *node,
                         struct diagnostics *diagnostics);
/* Everything that can be told of a node's manifest, which may hold unknowns. */
void node_check_manifest(const struct blueprint *blueprint, const struct node *node,
                         const json_t *manifest, struct reporter reporter);
void manifest_check_annotations(const json_t *manifest, struct reporter reporter);
