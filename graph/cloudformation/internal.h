/* What the files of this folder share. A function that finds a mistake reports it, and gives a
 * value that is not known, so that one run finds them all. Values are as in values.h. */
#pragma once
#include "base/json.h"
#include "base/text.h"
#include "base/words.h"
#include "graph/cloudformation/account.h"
#include "graph/cloudformation/sources.h"
#include "graph/cloudformation/values.h"
#include "graph/compile/internal.h"
#include "graph/lifecycle.h"
#include "graph/manifest.h"

struct template_stack;

/* One ResourceGraph in the making, from a template and those nested in it. It owns its members, but
 * for the first four. */
struct conversion {
    struct project *project;
    struct diagnostics *diagnostics;
    const struct template_account *account; /* NULL offline */
    const struct template_source *source;
    struct conversion *peers; /* all that were given together, this one included */
    size_t peer_count;

    char *name;
    json_t *aws;    /* {accountID, region, partition}: texts, or offline expressions */
    json_t *params; /* of the graph: secrets, and what is not known offline */
    json_t *nodes;
    struct origin *origins; /* of each of those */
    size_t origin_count;
    json_t *parts; /* {the id of a resource or a nested stack: the ids of its nodes} */
    json_t *live;  /* the resources of the stack that is being taken over; or NULL */
    struct template_stack *root;
    struct template_stack **stacks;
    size_t stack_count;
    size_t work;  /* values and bytes made so far */
    size_t depth; /* of the evaluation */
};

/* One template at one place in the nesting. */
struct template_stack {
    struct conversion *conversion;
    struct template_stack *parent; /* NULL for the outermost */
    struct yaml_file *file;
    struct origin origin;
    json_t *template;  /* with its loops written out */
    char *prefix;      /* of its nodes' ids: "" or "Outer/" */
    json_t *arguments; /* from its parent */
    json_t *inherited; /* ids that all its nodes wait for */
    json_t *awaited;   /* ids that the resource being converted waits for; or NULL */

    /* By name. A JSON null stands for one that is being worked out. */
    json_t *parameters;
    json_t *conditions;
    json_t *outputs;
    json_t *children;     /* indexes into conversion->stacks; false for one that cannot be read */
    json_t *referenced;   /* a set of logical ids */
    bool is_retained;     /* by the DeletionPolicy of a stack that it is in */
    bool reveals_secrets; /* while a condition is evaluated */
};

enum truth { TRUTH_FALSE, TRUTH_TRUE, TRUTH_UNKNOWN };

/* A value of the template, and where it was written. Both are borrowed. */
struct written {
    const json_t *value;
    struct origin origin;
};

struct written written_member(struct written parent, const char *key);
struct written written_element(struct written parent, size_t index);
struct written written_section(const struct template_stack *stack, const char *section);
struct written written_entry(const struct template_stack *stack, const char *section,
                             const char *name);

/* stack.c */

/* These report a mistake, and give a value that is not known. `hint` may be NULL. */
json_t *refuse(const struct template_stack *stack, struct written where, const char *hint,
               const char *format, ...) PRINTF_LIKE(4, 5);
json_t *refuse_for(const struct template_stack *stack, struct written where,
                   const struct error *err);
json_t *refuse_name(const struct template_stack *stack, struct written where, const char *what,
                    const char *name, const json_t *known);
/* As refuse(), for a caller that needs no value. */
#define complain(...) json_decref(refuse(__VA_ARGS__))
void check_keys(const struct template_stack *stack, struct written mapping, const char *keys);
void warn_at(const struct template_stack *stack, struct written where, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* Stands for a value that only an account, or a parameter that was not given, could tell. */
json_t *not_known(const struct template_stack *stack, const char *name) NEVER_NULL;
/* Whether it is that, or is computed from that. */
bool rests_on_unknown(const struct template_stack *stack, const json_t *value);

/* Takes `prefix` and `arguments`. The conversion owns the result. */
struct template_stack *stack_open(struct conversion *conversion, struct template_stack *parent,
                                  struct yaml_file *file, const struct yaml_document *document,
                                  char *prefix, json_t *arguments) NEVER_NULL;
void stack_close(struct template_stack *stack);
/* Checks it, and adds the nodes of its resources. */
void stack_convert(struct template_stack *stack);
/* Null if its condition is false. */
json_t *stack_output(struct template_stack *stack, const char *name, struct written where);

/* nested.c */

/* NULL if it cannot be read. */
struct template_stack *nested_stack(struct template_stack *stack, const char *id);

/* loops.c */

void expand_loops(struct template_stack *stack);

/* parameters.c */

json_t *parameter_value(struct template_stack *stack, const char *name) NEVER_NULL;
void check_parameters(struct template_stack *stack);

/* conditions.c */

enum truth condition_named(struct template_stack *stack, struct written name);
/* By the Condition of a resource or an output. One that may be there offline counts. */
bool is_included(struct template_stack *stack, struct written entry);
void check_rules(struct template_stack *stack);

/* functions.c */

json_t *evaluate(struct template_stack *stack, struct written written) NEVER_NULL;
/* For what has to be known before anything is made. NULL if it is not: a mistake, unless offline.
 */
json_t *evaluate_now(struct template_stack *stack, struct written written);

/* references.c */

json_t *reference_to(struct template_stack *stack, const char *name, struct written where)
    NEVER_NULL;
json_t *attribute_of(struct template_stack *stack, const char *id, const char *attribute,
                     struct written where) NEVER_NULL;
json_t *stack_id_of(struct template_stack *stack) NEVER_NULL;

/* imports.c */

json_t *import_value(struct template_stack *stack, struct written argument) NEVER_NULL;
json_t *import_output(struct template_stack *stack, struct written argument) NEVER_NULL;
/* Adds the node by which the graph reads another stack, and gives its id. */
char *read_stack(struct conversion *conversion, const char *name) NEVER_NULL;
/* {the name of an export: that of its output} */
json_t *exports_of(struct template_stack *stack) NEVER_NULL;
#define EXPORTS_OUTPUT "_exports"

/* resources.c */

enum resource_class {
    RESOURCE_PLAIN,
    RESOURCE_CUSTOM,
    RESOURCE_NESTED,
    RESOURCE_SPLIT,   /* becomes a node for each of its targets */
    RESOURCE_HELPER,  /* a custom resource of CDK's whose work is done without its function */
    RESOURCE_CLUSTER, /* the custom resource of CDK's classic EKS cluster */
    RESOURCE_IGNORED,
};

enum resource_class class_of(const char *type);
bool is_retained(struct template_stack *stack, struct written resource);
/* Adds its DependsOn to stack->awaited. */
void await_dependencies(struct template_stack *stack, struct written resource);
void convert_resource(struct template_stack *stack, const char *id);
/* The schema of a type's manifests, which the caller owns; NULL if there is none. */
json_t *schema_of_type(const struct conversion *conversion, const char *type);
/* Adds a node for the resource `id`, with its policies and dependencies. `part` tells apart several
 * nodes of one resource, and may be NULL. Gives its annotations, which may be added to. */
json_t *add_node(struct template_stack *stack, const char *id, const char *part, const char *type,
                 const json_t *properties);
/* Adds a node that no resource stands for, unless it is there. Takes `spec`, which has no
 * expressions. Its object is adopted if it exists. */
json_t *add_own_node(struct conversion *conversion, const char *id, const char *type, json_t *spec);
void append_node(struct conversion *conversion, json_t *node, struct origin origin);
void node_wait_for(json_t *annotations, const char *id);

/* policies.c */

bool is_split_type(const char *type);
void convert_split(struct template_stack *stack, const char *id, const char *type,
                   const json_t *properties);

/* custom.c */

void convert_custom(struct template_stack *stack, const char *id, const char *type,
                    const json_t *properties);
void convert_helper(struct template_stack *stack, const char *id, const char *type);
void convert_cluster(struct template_stack *stack, const char *id);
/* Whether a helper empties the bucket `id` when it is deleted. */
bool is_emptied_on_delete(struct template_stack *stack, const char *id);
/* The functions of the helpers, as a set of logical ids. */
json_t *helper_functions(const struct template_stack *stack) NEVER_NULL;

/* assets.c */

void add_assets(struct conversion *conversion);
/* The real path of `relative` below `folder`, which the caller frees. It must lie within `root`. */
bool path_within(const char *root, const char *folder, const char *relative, char **ret,
                 struct error *err) MUST_CHECK;

/* history.c */

void take_over_begin(struct conversion *conversion);
void take_over_resource(struct template_stack *stack, const char *id, bool has_own_id,
                        json_t *annotations);
void take_over_check(struct conversion *conversion);
/* Marks as moved each node that differs from one of the last apply only in its id. */
void note_moves(struct conversion *conversion);
