/* The compiler: documents in, checked stacks out. It uses no network and no state.
 *
 * Once compiled, a project and its stacks never change and may be shared between threads. Errors
 * are appended to `errors` in the form of error_to_json(), all that one run can find. */
#pragma once
#include "graph/catalog.h"

struct project;
struct graph;
struct blueprint;
struct template_account;

/* The text of a definition that is found without being given. */
struct fallback {
    const char *name; /* as errors name the file */
    const char *text;
};

struct project_options {
    const struct catalog *catalog; /* borrowed for the project's life; may be NULL */
    const char *namespace;         /* for documents that name none; NULL is "default" */
    const char *scope;             /* prefixes stack names; may be NULL */
    const char *name;              /* of the stack made of plain manifests; may be NULL */
    const json_t *settings;        /* ["PATH=VALUE"], laid over params or an instance's spec */
    const json_t *secret_settings; /* the same, and the values are secret */
    const json_t *values; /* [{file, name, value}] of whole fields, laid over before the settings */
    bool is_recursive;    /* a directory's subdirectories are read too */
    bool keeps_nested_instances; /* a node of a defined kind is an ordinary object */
    bool defers_missing_fields;  /* reading one is the fault of its node alone, at run time */

    /* Borrowed for the project's life. One is compiled only when a document or a node is of its
     * kind and no given definition is. */
    const struct fallback *fallbacks;
    size_t fallback_count;

    /* For CloudFormation templates. Each may be NULL, and is borrowed until the project is
     * compiled. */
    const struct template_account *account; /* without it, what it would tell is not known */
    const json_t *chosen_stacks;            /* of an assembly, by name; NULL for all */
    const char *taken_over;                 /* the live stack whose resources are to be adopted */
};

/* Stands for the namespace in the name of a cluster-scoped instance's stack. */
#define CLUSTER_SCOPE_NAME "_cluster"

/* Owned by its project, unless it came from definition_instantiate(). */
struct stack {
    const char *name; /* [SCOPE:]NAMESPACE/NAME, or [SCOPE:]NAMESPACE/KIND/NAME for an instance */
    const char *namespace;
    /* The ResourceGraph or instance, with defaults applied and secrets wrapped; else NULL. */
    const json_t *document;
    const json_t *local_inputs; /* array of the local-config documents that were given */
    const json_t *reads_stacks; /* names of the stacks that its externalRefs are known to read */
    bool reads_aws;             /* some expression uses `aws` */
    struct position where;
    const struct graph *graph;
};

/* A compiled ResourceGraphDefinition. Owned by its project. */
struct definition {
    const char *name;
    const char *group;
    const char *version;
    const char *kind;
    bool is_cluster_scoped;
    bool has_conditions;           /* its own, in place of the built-in ones */
    const json_t *document;        /* as it was given */
    const json_t *spec_schema;     /* OpenAPI, fit for a CRD */
    const json_t *status_schema;   /* inferred from the outputs; without state and conditions */
    const json_t *output_types;    /* the same as the checker gave it, which no CRD accepts */
    const json_t *printer_columns; /* additionalPrinterColumns as given; may be NULL */
    const struct stack *sketch;    /* an instance of which nothing is known, to draw or preview */
    const struct blueprint *blueprint;
};

struct project *project_new(const struct project_options *options) NEVER_NULL;
void project_free(struct project *project);
DEFINE_CLEANUP(struct project, project_free)

/* A file, a directory of .yaml, .yml and .json files, a cloud assembly, or "-" for standard input.
 */
bool project_add_path(struct project *project, const char *path, json_t *errors) MUST_CHECK;
/* The same for the text of a file. */
bool project_add_text(struct project *project, const char *name, const char *text, size_t length,
                      json_t *errors) MUST_CHECK;
/* Shares `document`, which has no positions. */
bool project_add_document(struct project *project, const json_t *document, json_t *errors)
    MUST_CHECK;

bool project_compile(struct project *project, json_t *errors) MUST_CHECK;

/* A stack comes after those whose outputs it reads. */
size_t project_stack_count(const struct project *project);
const struct stack *project_stack(const struct project *project, size_t index);

/* Those that were given, then the fallbacks that were asked for. */
size_t project_definition_count(const struct project *project);
size_t project_given_definition_count(const struct project *project);
const struct definition *project_definition(const struct project *project, size_t index);

/* Makes a stack of one more instance, compiling nothing; safe from any thread. It shares
 * `instance` and borrows the project. The caller releases *ret with stack_free(). */
bool definition_instantiate(const struct definition *definition, const json_t *instance,
                            struct stack **ret, json_t *errors) MUST_CHECK;
void stack_free(struct stack *stack);
DEFINE_CLEANUP(struct stack, stack_free)

/* The annotations of the stack's nodes as far as they can be told offline, even of those that are
 * skipped: {key: annotations}, which the caller owns. The key of a collection or a nested stack has
 * what its parts start from, and "" has the stack's own. A value may be an expression still. */
json_t *stack_known_annotations(const struct stack *stack) NEVER_NULL;

/* The text of an annotation of the stack's document, or else of its definition. Borrowed. */
const char *stack_annotation(const struct stack *stack, const char *key);

/* The StackPolicy documents that were given, unchecked. Borrowed. */
const json_t *project_policies(const struct project *project);

/* The source line at `where` with a caret beneath, which the caller frees; NULL if it is not known
 * or may hold a secret. The compiler's own errors already carry theirs as `excerpt`. */
char *project_excerpt(const struct project *project, struct position where);

/* What a compiled project was made of, safe to store; the caller owns it:
 *
 *   {documents: [], secrets: [{document, path, setting?, inFile}]}
 *
 * Settings are already laid over the documents. Each secret value is left out, and listed by its
 * document's index and its path; `setting` is the PATH by which a secret setting can supply it, and
 * `inFile` is false if a setting gave it. */
json_t *project_inputs(const struct project *project) NEVER_NULL;
/* Makes `inputs` the project's documents. Those added before only lend the secret values that are
 * missing, as do the secret settings; one that nothing supplies is an error. A StackPolicy among
 * them still holds. A compiled `lender`, unless it is NULL, lends the secrets instead. */
bool project_restore_inputs(struct project *project, const json_t *inputs,
                            const struct project *lender, json_t *errors) MUST_CHECK;

/* [{message, file?, line?, column?}] about input that is valid, but may not be meant. Borrowed. */
const json_t *project_warnings(const struct project *project);

/* "API_VERSION KIND" of each kind that had no schema to be checked against. Borrowed. */
const json_t *project_unchecked_kinds(const struct project *project);

/* A stack's name, which the caller frees. `scope` may be NULL; `namespace` is NULL for a
 * cluster-scoped instance, and `kind` for anything but an instance. */
char *stack_name(const char *scope, const char *namespace, const char *kind, const char *name);
/* The name of the ResourceGraph `name` in `namespace`, under the same scope as `neighbour`, which
 * is another stack's name. The caller frees it. */
char *stack_name_beside(const char *neighbour, const char *namespace, const char *name);
