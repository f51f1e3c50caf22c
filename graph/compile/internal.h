/* What the compiler's files share about a project and its stacks. */
#pragma once
#include "graph/cloudformation/sources.h"
#include "graph/compile/blueprint.h"

struct setting {
    char *path;
    char *value;   /* NULL if there was no "=" */
    json_t *typed; /* the value as a file gave it; NULL for a flag's */
    char *file;
    bool is_secret;
    bool is_used;
};

struct project {
    const struct catalog *catalog;
    char *namespace;
    char *scope;
    char *name;
    bool keeps_nested_instances;
    bool defers_missing_fields;
    bool is_recursive;
    bool is_restored; /* its documents are a snapshot's */
    struct setting *settings;
    size_t setting_count;
    const struct fallback *fallbacks;
    size_t fallback_count;
    const struct template_account *account;
    const json_t *chosen_stacks;
    const char *taken_over;

    struct yaml_file **files;
    size_t file_count;
    json_t *unread_files; /* names of those with a document that could not be read */
    json_t *seen_files;   /* real paths */
    struct document *documents;
    size_t document_count;
    struct template_source *templates; /* until they have become documents */
    size_t template_count;
    struct origin **node_origins; /* of those documents */
    size_t node_origin_count;
    json_t *missing_secrets; /* as project_inputs() lists them: those that no file lent */

    struct blueprint **definitions; /* given, or asked for */
    size_t definition_count;
    size_t given_definition_count;
    struct blueprint **spare_definitions; /* the other fallbacks, once they have been read */
    size_t spare_count;
    json_t *open_definitions; /* kinds of those being compiled, outermost first */
    json_t *kinds;            /* "API_VERSION KIND" -> {schema, isClusterScoped?} */
    json_t *unchecked_kinds;

    struct blueprint **blueprints; /* of ResourceGraphs and of the plain manifests */
    size_t blueprint_count;
    struct stack **stacks;
    size_t stack_count;
    json_t *local_inputs;
    json_t *policies;
    json_t *warnings;
};

/* A stack, with what its expansions start from. It owns all but the blueprint. */
struct graph {
    struct stack stack;
    const struct blueprint *blueprint;
    char *name;
    char *namespace;
    json_t *document;
    json_t *reads_stacks;
    bool has_derived_uid;
    bool has_open_links;      /* values that the survey did not know may show more edges */
    struct expansion *survey; /* one offline pass, which found the edges that no expression shows */
};

void project_drop_documents(struct project *project);
/* Only while the project is loaded or compiled. */
void project_warn(const struct project *project, struct position where, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* load.c */

/* The project keeps the file. */
struct yaml_file *project_parse_file(struct project *project, const char *name, const char *text,
                                     size_t length, struct diagnostics *diagnostics) NEVER_NULL;
/* Appends the file's documents, and keeps the file. */
void project_read_file(struct project *project, const char *name, const char *text, size_t length,
                       struct document **documents, size_t *count, struct diagnostics *diagnostics);

/* documents.c */

/* Appends a manifest, or each of a list of them, sharing what need not be cleaned. */
void documents_add(const json_t *value, struct origin origin, struct document **documents,
                   size_t *count, struct diagnostics *diagnostics);
/* Whether the value has a well-formed apiVersion and kind. */
bool check_type_fields(const json_t *value, struct reporter reporter);

/* includes.c: reads what the document's file.text() and the like name. If it has no file of its
 * own, each is an error. An instance's values are no templates. */
void document_include_files(struct document *document, bool is_instance,
                            struct diagnostics *diagnostics);

/* stack.c: the annotation on-failure of a stack or a definition. */
void check_failure_policy(const json_t *document, struct reporter reporter);

/* errors.c */

/* Appends the errors in the order of their places, with excerpts; true if there were none. */
bool project_tell(const struct project *project, const struct diagnostics *diagnostics,
                  json_t *errors);

/* kinds.c */

/* Borrowed from the project. */
struct kind_facts {
    const json_t *schema;
    const struct blueprint *definition;
    bool is_cluster_scoped;
};

void project_learn_crd(struct project *project, const json_t *crd);
void project_learn_definition(struct project *project, const struct document *document,
                              struct diagnostics *diagnostics);
/* The given definition, or fallback already asked for, of this manifest's kind; or NULL. */
const struct blueprint *project_definition_of(const struct project *project,
                                              const json_t *manifest);
/* Also looks among the fallbacks, and compiles what it finds. `reporter` is at the manifest. */
const struct blueprint *project_find_definition(struct project *project, const char *api_version,
                                                const char *kind, struct reporter reporter);
struct kind_facts project_find_kind(struct project *project, const char *api_version,
                                    const char *kind, struct reporter reporter);
/* A copy of an object's schema, or of any object's if NULL, that describes its metadata. */
json_t *object_schema_new(const json_t *schema) NEVER_NULL;

/* settings.c */

/* Gives a ResourceGraph or an instance a new value, with the settings that name its fields. */
void project_apply_settings(struct project *project, struct document *document,
                            struct diagnostics *diagnostics);
void project_check_settings(const struct project *project, struct diagnostics *diagnostics);

/* secrets.c */

/* The paths in a document at which secret values are written, which the caller owns. */
json_t *document_secret_paths(const struct project *project, const struct document *document)
    NEVER_NULL;
void stack_warn_of_plain_secrets(const struct project *project, const struct stack *stack);

/* inputs.c */

/* Reports each secret of restored inputs that nothing has supplied. */
void project_check_secrets(const struct project *project, struct diagnostics *diagnostics);

/* order.c */

void project_order_stacks(struct project *project, struct diagnostics *diagnostics);

/* stack.c */

/* Fills in an instance's defaults, wraps its secrets and checks it. The caller owns the result. */
json_t *instance_complete(const struct blueprint *definition, const json_t *instance,
                          json_t *problems) NEVER_NULL;
/* NULL if it has errors. `document` is NULL for plain manifests. */
struct stack *stack_new(const struct blueprint *blueprint, const struct document *document,
                        struct diagnostics *diagnostics);
struct stack *stack_new_sketch(const struct blueprint *definition, struct diagnostics *diagnostics);
