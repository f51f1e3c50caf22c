/* What a rollout needs to know of an instance, read from its metadata and status. */
#pragma once
#include "base/memory.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* The rest of an instance's status is its definition's to fill. */
#define OWN_STATUS "stackctl"

enum instance_state {
    INSTANCE_READY,
    INSTANCE_PROGRESSING,
    INSTANCE_UNAPPROVED,
    INSTANCE_FAILED,
    INSTANCE_SUSPENDED,
    INSTANCE_DELETING,
    INSTANCE_STATE_COUNT,
};

/* It owns its members. */
struct instance {
    char *name;       /* NAMESPACE/NAME */
    json_t *labels;   /* its user's own; may be NULL */
    char *failure;    /* may be NULL */
    int64_t revision; /* 0 until it has run one */
    int64_t pin;      /* as revision_parse() */
    int64_t since_ms; /* when it began to wait, if it is progressing */
    enum instance_state state;
    bool is_going_back; /* to an earlier revision, on which it has not yet been ready again */
};

#define AUTO_INSTANCE CLEANUP(instance_release) struct instance

struct instance instance_of(const json_t *object);
struct instance instance_copy(const struct instance *instance);
bool instance_equal(const struct instance *left, const struct instance *right);
void instance_release(struct instance *instance);
const char *instance_state_name(enum instance_state state);
bool is_suspended(const json_t *object);

struct instance_list {
    struct instance *items;
    size_t count;
};

#define AUTO_INSTANCES CLEANUP(instance_list_release) struct instance_list

void instance_list_release(struct instance_list *list);
