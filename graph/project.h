/* The compiler: documents in, checked stacks out. It uses no network and no state.
 *
 * Once compiled, a project and its stacks never change and may be shared between threads. Errors
 * are appended to `errors` in the form of error_to_json(), all that one run can find. */
#pragma once
#include "graph/catalog.h"

struct project;
struct graph;

struct project_options {
    const struct catalog *catalog; /* borrowed for the project's life; may be NULL */
    const char *namespace;         /* for documents that name none; NULL is "default" */
    const char *scope;             /* prefixes stack names; may be NULL */
    const char *name;              /* of the stack made of plain manifests; may be NULL */
    const json_t *settings;        /* ["PATH=VALUE"], laid over params or an instance's spec */
    const json_t *secret_settings; /* the same, and the values are secret */
    bool keeps_nested_instances;   /* a node of a defined kind is an ordinary object */
};

/* Owned by its project. */
struct stack {
    const char *name; /* [SCOPE:]NAMESPACE/NAME, or [SCOPE:]NAMESPACE/KIND/NAME for an instance */
    const char *namespace;
    const json_t *document;     /* the ResourceGraph or instance, defaults applied; else NULL */
    const json_t *local_inputs; /* array of the local-config documents that were given */
    const json_t *reads_stacks; /* names of the stacks that its externalRefs are known to read */
    bool reads_aws;             /* some expression uses `aws` */
    struct position where;
    const struct graph *graph;
};

struct project *project_new(const struct project_options *options) NEVER_NULL;
void project_free(struct project *project);
DEFINE_CLEANUP(struct project, project_free)

/* A file, a directory of .yaml, .yml and .json files, or "-" for standard input. */
bool project_add_path(struct project *project, const char *path, json_t *errors) MUST_CHECK;
bool project_add_text(struct project *project, const char *name, const char *text, size_t length,
                      json_t *errors) MUST_CHECK;
/* Shares `document`, which has no positions. */
bool project_add_document(struct project *project, const json_t *document, json_t *errors)
    MUST_CHECK;

bool project_compile(struct project *project, json_t *errors) MUST_CHECK;

/* A stack comes after those whose outputs it reads. */
size_t project_stack_count(const struct project *project);
const struct stack *project_stack(const struct project *project, size_t index);

/* "API_VERSION KIND" of each kind that had no schema to be checked against. Borrowed. */
const json_t *project_unchecked_kinds(const struct project *project);

/* The name of the ResourceGraph `name` in `namespace`, under the same scope as `neighbour`, which
 * is another stack's name. The caller frees it. */
char *stack_name_beside(const char *neighbour, const char *namespace, const char *name);
