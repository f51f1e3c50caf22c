#include "controller/approval.h"

#include "base/json.h"
#include "base/text.h"
#include "base/words.h"
#include "controller/outcome.h"
#include "controller/runtime.h"
#include "graph/expansion.h"
#include "kube/metadata.h"

#define APPROVAL_KEY "extra/approval"

/* Which document it was given for, and with which annotation. */
static json_t *subject_of(const json_t *object)
{
    return json_pack("[O, O, s?]", json_at(object, "metadata.uid"),
                     json_at(object, "metadata.generation"),
                     kube_annotation(object, APPROVE_ANNOTATION));
}

/* A create or an adoption may end with an update, and a replacement is all three. */
static bool follows_from(const char *action, const char *approved)
{
    if (text_equal(approved, "replace"))
        return text_is_one_of(action, "replace create update delete retain");
    return text_equal(action, approved) ||
           (text_equal(action, "update") && text_is_one_of(approved, "create adopt move"));
}

static bool is_covered(const json_t *change, const json_t *approved_actions)
{
    size_t index;
    json_t *approved;
    json_array_foreach (approved_actions, index, approved)
        if (item_key_is_within(json_text_at(change, "node"), json_text_at(approved, "node")) &&
            follows_from(json_text_at(change, "action"), json_text_at(approved, "action")))
            return true;
    return false;
}

static json_t *writes_of(const json_t *plan)
{
    json_t *writes = json_array();
    size_t index;
    json_t *change;
    json_array_foreach (json_object_get(plan, "changes"), index, change)
        if (change_is_write(change))
            json_array_append_new(writes, json_pack("{s:O, s:O}", "node", json_at(change, "node"),
                                                    "action", json_at(change, "action")));
    return writes;
}

static bool are_covered(const json_t *writes, const json_t *approved_actions)
{
    size_t index;
    json_t *change;
    json_array_foreach (writes, index, change)
        if (!is_covered(change, approved_actions))
            return false;
    return true;
}

bool approval_check(struct session *session, const json_t *object, const json_t *plan, bool *ret,
                    struct error *err)
{
    *ret = true;
    if (!text_equal(json_text_at(object, "spec.approval"), "manual"))
        return true;

    json_auto_t *subject = subject_of(object);
    json_auto_t *writes = writes_of(plan);
    const json_t *kept = session_extra(session, APPROVAL_KEY);
    bool still_holds = json_equal(json_object_get(kept, "subject"), subject);
    if (are_covered(writes, still_holds ? json_object_get(kept, "writes") : NULL))
        return true;

    *ret = text_equal(kube_annotation(object, APPROVE_ANNOTATION), json_text_at(plan, "digest"));
    json_auto_t *approval = json_pack("{s:O, s:O}", "subject", subject, "writes", writes);
    return !*ret || session_set_extra(session, APPROVAL_KEY, approval, err);
}

bool approval_finish(struct session *session, struct error *err)
{
    return !session_extra(session, APPROVAL_KEY) ||
           session_set_extra(session, APPROVAL_KEY, NULL, err);
}
