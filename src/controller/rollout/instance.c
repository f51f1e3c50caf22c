#include "controller/rollout/instance.h"

#include "base/json.h"
#include "base/text.h"
#include "controller/conditions.h"
#include "controller/stack/applyset.h"
#include "graph/rollout.h"
#include "kube/metadata.h"
#include "kube/timestamp.h"

#include <strings.h>
#include <sys/param.h>

enum { FAILURE_LIMIT = 300 };

bool is_suspended(const json_t *object)
{
    const char *wish = kube_annotation(object, KRO_PREFIX "reconcile") ?: "";
    return strcasecmp(wish, "suspended") == 0 || strcasecmp(wish, "disabled") == 0;
}

static enum instance_state state_of(const json_t *object)
{
    const char *state = json_text_at(object, "status.state");
    if (json_at(object, "metadata.deletionTimestamp"))
        return INSTANCE_DELETING;
    if (is_suspended(object))
        return INSTANCE_SUSPENDED;
    if (json_at(object, "status." OWN_STATUS ".plan"))
        return INSTANCE_UNAPPROVED;
    if (text_equal(state, "ERROR"))
        return INSTANCE_FAILED;
    return text_equal(state, "ACTIVE") ? INSTANCE_READY : INSTANCE_PROGRESSING;
}

static char *failure_of(const json_t *object)
{
    const json_t *condition = condition_first(json_at(object, "status.conditions"), "False");
    char text[FAILURE_LIMIT];
    text_copy_into(text, sizeof(text), json_text_at(condition, "message") ?: "it has failed");
    return text_copy(text);
}

struct instance instance_of(const json_t *object)
{
    json_auto_t *bare = kube_copy(object);
    remove_bookkeeping(bare, BOOKKEEPING_ALL);
    const char *namespace = kube_namespace(object);
    enum instance_state state = state_of(object);
    return (struct instance){
        .name = text_format("%s%s%s", namespace ?: "", namespace ? "/" : "", kube_name(object)),
        .labels = json_share(json_at(bare, "metadata.labels")),
        .failure = state == INSTANCE_FAILED ? failure_of(object) : NULL,
        .revision = MAX(json_integer_at(object, "status." OWN_STATUS ".revision"), 0),
        .pin = revision_parse(kube_annotation(object, ANNOTATION_REVISION)),
        .since_ms = kube_timestamp_parse(json_text_at(object, "status." OWN_STATUS ".since")),
        .state = state,
        .is_going_back = json_is_true(json_at(object, "status." OWN_STATUS ".goingBack")),
    };
}

struct instance instance_copy(const struct instance *instance)
{
    struct instance copy = *instance;
    copy.name = text_copy(instance->name);
    copy.labels = json_share(instance->labels);
    copy.failure = instance->failure ? text_copy(instance->failure) : NULL;
    return copy;
}

bool instance_equal(const struct instance *left, const struct instance *right)
{
    return text_equal(left->name, right->name) && left->revision == right->revision &&
           left->pin == right->pin && left->since_ms == right->since_ms &&
           left->state == right->state && left->is_going_back == right->is_going_back &&
           json_same(left->labels, right->labels);
}

void instance_release(struct instance *instance)
{
    free(instance->name);
    json_decref(instance->labels);
    free(instance->failure);
}

const char *instance_state_name(enum instance_state state)
{
    static const char *const names[] = {
        [INSTANCE_READY] = "ready",
        [INSTANCE_PROGRESSING] = "progressing",
        [INSTANCE_UNAPPROVED] = "awaitingApproval",
        [INSTANCE_FAILED] = "failed",
        [INSTANCE_SUSPENDED] = "suspended",
        [INSTANCE_DELETING] = "deleting",
    };
    return names[state];
}

void instance_list_release(struct instance_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        instance_release(&list->items[i]);
    free(list->items);
}
