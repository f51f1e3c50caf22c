/* What a template may need to know of the account that it is applied in. */
#pragma once
#include "base/error.h"

/* Each gives the caller a value, or fails; ERROR_ABSENT says that there is no such thing. */
struct template_account {
    void *context;
    /* {accountID, region, partition}. `region` may be NULL for the default one. */
    bool (*identify)(void *context, const char *region, json_t **ret, struct error *err);
    bool (*zones)(void *context, const char *region, json_t **ret, struct error *err);
    /* The text of a parameter in Systems Manager. */
    bool (*parameter)(void *context, const char *region, const char *name, json_t **ret,
                      struct error *err);
    /* {name: outputs} for the stored stacks whose names begin with `prefix`, which is left off. */
    bool (*stored_outputs)(void *context, const char *prefix, json_t **ret, struct error *err);
    /* The ResourceGraph that the stored stack last converged to. */
    bool (*stored_graph)(void *context, const char *stack, json_t **ret, struct error *err);

    /* These ask CloudFormation itself. */
    bool (*export)(void *context, const char *region, const char *name, json_t **ret,
                   struct error *err);
    bool (*output)(void *context, const char *region, const char *stack, const char *name,
                   json_t **ret, struct error *err);
    /* {logical id: {id, type}}, with those of nested stacks as "Outer/Inner". */
    bool (*resources)(void *context, const char *region, const char *stack, json_t **ret,
                      struct error *err);
};

/* On the ResourceGraph that a template becomes: what its AWS::StackName gives. */
#define ANNOTATION_TEMPLATE "cloudformation/stack-name"
/* On a node: its construct's path in a CDK app. */
#define ANNOTATION_CONSTRUCT "cloudformation/construct-path"
