/* Every flag, described once for the parser, the help, the manual page and completion. */
#pragma once
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* In the order that help lists them. */
enum flag {
    FLAG_FILE,
    FLAG_RECURSIVE,
    FLAG_NAME,
    FLAG_SET,
    FLAG_SET_SECRET,
    FLAG_SET_SECRET_FILE,
    FLAG_VALUES,
    FLAG_PARAMETERS,
    FLAG_POLICY,
    FLAG_PLAN,
    FLAG_OUT,
    FLAG_DETAILED_EXITCODE,
    FLAG_SUMMARY,
    FLAG_INSTANCES,
    FLAG_YES,
    FLAG_TARGET,
    FLAG_REPLACE,
    FLAG_ON_FAILURE,
    FLAG_ADOPT,
    FLAG_FROM_CLOUDFORMATION,
    FLAG_ALLOW_REPLACE,
    FLAG_TAKE_OVER,
    FLAG_DATA_LOSS,
    FLAG_ALLOW_DATA_LOSS,
    FLAG_RETAIN,
    FLAG_RETAIN_ALL,
    FLAG_KEEP_TAGS,
    FLAG_DRY_RUN,
    FLAG_READ_ONLY,
    FLAG_ALL,
    FLAG_UNMANAGED,
    FLAG_KIND,
    FLAG_TAG,
    FLAG_ALL_KINDS,
    FLAG_RELATED,
    FLAG_FROM_TERRAFORM,
    FLAG_FROM_ACK,
    FLAG_RELEASE,
    FLAG_FETCH,
    FLAG_STACK,
    FLAG_TO,
    FLAG_RESYNC,
    FLAG_SELECTOR,
    FLAG_AWS_NAMESPACES,
    FLAG_CLOUD_CONTROL,
    FLAG_AS_KRO,
    FLAG_KRO_VERSION,
    FLAG_ALLOW_CRD_DELETION,
    FLAG_KEEP_REVISIONS,
    FLAG_WORKERS,
    FLAG_LISTEN,
    FLAG_LEADER_ELECT,
    FLAG_IMAGE,
    FLAG_CRDS,
    FLAG_PARALLELISM,
    FLAG_TIMEOUT,
    FLAG_VISIBILITY_WINDOW,
    FLAG_OUTPUT,
    FLAG_NAMESPACE,
    FLAG_SCOPE,
    FLAG_STATE,
    FLAG_AWS,
    FLAG_REGION,
    FLAG_PROFILE,
    FLAG_ROLE,
    FLAG_KUBECONFIG,
    FLAG_CONTEXT,
    FLAG_CONTEXT_NAMESPACE,
    FLAG_VERBOSE,
    FLAG_HELP,
    FLAG_VERSION,
    FLAG_COUNT,
};

typedef unsigned __int128 flag_set;

#define TAKES(name) ((flag_set)1 << FLAG_##name)
#define SECRET_FLAGS (TAKES(SET_SECRET) | TAKES(SET_SECRET_FILE))
#define INPUT_FLAGS                                                                                \
    (TAKES(FILE) | TAKES(RECURSIVE) | TAKES(NAME) | TAKES(SET) | SECRET_FLAGS |                    \
     TAKES(PARAMETERS) | TAKES(STACK))
#define CONSENT_FLAGS                                                                              \
    (TAKES(ADOPT) | TAKES(ALLOW_REPLACE) | TAKES(TAKE_OVER) | TAKES(DATA_LOSS) |                   \
     TAKES(ALLOW_DATA_LOSS))
#define STEERING_FLAGS (TAKES(TARGET) | TAKES(REPLACE) | TAKES(ON_FAILURE))
#define PACE_FLAGS (TAKES(PARALLELISM) | TAKES(TIMEOUT) | TAKES(VISIBILITY_WINDOW))
/* What `install` writes into the controller's manifests. */
#define CONTROLLER_FLAGS                                                                           \
    (TAKES(RESYNC) | TAKES(SELECTOR) | TAKES(AWS_NAMESPACES) | TAKES(WORKERS) | TAKES(AWS) |       \
     TAKES(REGION) | TAKES(DATA_LOSS) | TAKES(CLOUD_CONTROL) | TAKES(AS_KRO) |                     \
     TAKES(KRO_VERSION) | TAKES(ALLOW_CRD_DELETION) | TAKES(KEEP_REVISIONS))
/* Every command accepts these, so that a script can pass one set of them to all. */
#define COMMON_FLAGS                                                                               \
    (TAKES(OUTPUT) | TAKES(SET) | SECRET_FLAGS | TAKES(POLICY) | TAKES(NAMESPACE) | TAKES(SCOPE) | \
     TAKES(STATE) | TAKES(AWS) | TAKES(REGION) | TAKES(PROFILE) | TAKES(KUBECONFIG) |              \
     TAKES(CONTEXT) | TAKES(CONTEXT_NAMESPACE) | TAKES(ROLE) | TAKES(VALUES) | TAKES(VERBOSE) |    \
     TAKES(HELP) | TAKES(VERSION))

enum flag_type {
    TYPE_SWITCH,
    TYPE_TEXT,
    TYPE_PATH,    /* need not be UTF-8 */
    TYPE_SETTING, /* PATH=VALUE, never repeated in a message */
    TYPE_NUMBER,
    TYPE_DURATION,
};

struct flag_description {
    const char *name;
    char letter; /* or 0 */
    enum flag_type type;
    const char *value_name;
    const char *summary;
    const char *choices;  /* separated by spaces; NULL allows anything */
    const char *variable; /* of the environment, which stands in for the flag; or NULL */
};

extern const struct flag_description flags[FLAG_COUNT];

static inline bool flag_is_in(flag_set set, enum flag flag)
{
    return (set >> flag) & 1;
}

/* The flag that a word such as "-f", "--file" or "--file=x" names, or else FLAG_COUNT. `value`
 * gets what is attached to it, borrowed from the word, or NULL. */
enum flag flag_find(const char *word, const char **value);

/* As ["--file", "--name"], which the caller owns. */
json_t *flag_set_names(flag_set set);
