#include "engine/decide/removal_order.h"

#include "base/json.h"
#include "engine/state/conceal.h"

#include <limits.h>
#include <string.h>
#include <sys/param.h>

/* In a report, what leaves comes after every node of the stack. */
#define FIRST_RANK (LONG_MAX / 2)
#define ANOTHER_NAME "give the new one another name, so that it can be made first"

static void link_user(const struct state *state, struct record *user)
{
    for (size_t i = 0; i < record_dependency_count(user); i++) {
        struct record *used = state_by_token(state, record_dependency(user, i));
        struct removal *removal = used && used != user ? used->removal : NULL;
        bool is_late = i >= json_array_size(user->dependencies);
        if (!removal || !removal->is_linking)
            continue;
        record_list_add(is_late ? &removal->namers : &removal->dependents, user);
        if (is_late && user->removal && removal->action == REMOVAL_DELETE)
            user->removal->must_strip = true;
    }
}

/* The longest chain of dependents above it, so that a plan lists them in the order of going. */
static long rank_of(struct removal *removal)
{
    if (removal->rank)
        return removal->rank;
    removal->rank = FIRST_RANK;
    for (size_t i = 0; i < removal->dependents.count; i++) {
        struct removal *dependent = removal->dependents.items[i]->removal;
        long above = dependent ? rank_of(dependent) + 1 : 0;
        removal->rank = MAX(removal->rank, above);
    }
    return removal->rank;
}

void removals_link(const struct state *state, const struct record_list *records,
                   bool counts_survivors)
{
    for (size_t i = 0; i < records->count; i++)
        records->items[i]->removal->is_linking = true;
    for (size_t i = 0; i < state->records.count; i++) {
        struct record *user = state->records.items[i];
        if (user->status != RECORD_GONE && (user->removal || counts_survivors))
            link_user(state, user);
    }
    for (size_t i = 0; i < records->count; i++) {
        records->items[i]->removal->is_linking = false;
        rank_of(records->items[i]->removal);
    }
}

bool record_depended_on(const struct record *user, const struct record *used)
{
    return user != used && user->status != RECORD_GONE &&
           (json_strings_have(user->stored_dependencies, used->token) ||
            json_strings_have(user->dependencies, used->token) ||
            json_strings_have(user->late_dependencies, used->token));
}

static bool refuse_going_first(const struct record *old, struct error *err)
{
    error_format(err, ERROR_REFUSED, "%s \"%s\" would have to be deleted first, but %s", old->kind,
                 old->id, err->message);
    return error_hint(err, ANOTHER_NAME);
}

static bool check_may_go(const struct record *old, struct error *err)
{
    if (old->removal && !removal_keeps(old->removal))
        return true;
    const char *why = old->removal ? old->removal->why : NULL;
    error_format(err, ERROR_REFUSED, "it is to stay (%s)", why ?: "it may still be needed");
    return refuse_going_first(old, err);
}

static bool mentions(const json_t *value, const json_t *names)
{
    const char *text = json_string_value(value);
    for (size_t i = 0; text && i < json_array_size(names); i++)
        if (strstr(text, json_string_value(json_array_get(names, i))))
            return true;
    for (size_t i = 0; i < json_array_size(value); i++)
        if (mentions(json_array_get(value, i), names))
            return true;
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)value, key, member)
        if (mentions(member, names))
            return true;
    return is_concealed(value);
}

/* A dependent that has the object's id only in a tag, or not at all, does not hold on to it. */
static bool may_use(const struct record *user, const struct record *used)
{
    const struct kind *kind = user->described;
    if (!kind || !user->sent || !json_is_blank(user->pending))
        return true;
    json_auto_t *fields = json_deep_copy(user->sent);
    if (kind->tags_path)
        json_put(fields, kind->tags_path, NULL);
    json_auto_t *known = json_pack("[s, O?, O?]", used->id, used->identity, used->key);
    json_auto_t *names = json_array();
    secret_texts_collect(known, names);
    return mentions(fields, names);
}

static bool check_survivor(const struct record *survivor, const struct record *old,
                           struct error *err)
{
    if (old->removal->action == REMOVAL_FORGET ||
        !(old->removal->kind_traits & KIND_BLOCKS_DELETE) || !may_use(survivor, old))
        return true;
    error_format(err, ERROR_REFUSED, "%s still uses it", survivor->node);
    refuse_going_first(old, err);
    return error_hint(err, "%s, or first apply %s without it", ANOTHER_NAME, survivor->node);
}

/* A dependent that would have been replaced new-first now has a time with no object at all. */
static bool check_consent(const struct record *dependent, const struct record *old,
                          enum consent_means means, struct error *err)
{
    if (dependent->is_adopted_now) {
        error_format(
            err, ERROR_REFUSED,
            "%s \"%s\" would have to be deleted before %s is replaced, and is not this stack's yet",
            dependent->kind, dependent->id, old->node);
        return error_hint(err, "adopt it first, in an apply without that replacement");
    }
    dependent->removal->goes_before = old->node;
    if (!dependent->is_replaced_now || dependent->may_be_replaced)
        return true;
    error_format(err, ERROR_REFUSED,
                 "%s \"%s\" depends on %s, so it too would be deleted before its new one is made",
                 dependent->kind, dependent->id, old->node);
    return error_hint(err, "allow that with %s",
                      consent_advice(CONSENT_REPLACE, means, dependent->node).text);
}

struct spreading {
    enum consent_means consent_means;
    struct record_list first;
    struct refusal *refusals;
    size_t refusal_count;
};

static void refuse(struct spreading *spreading, const struct record *record,
                   const struct error *err)
{
    *APPEND(spreading->refusals, spreading->refusal_count) = (struct refusal){record, *err};
}

static void spread(const struct state *state, const struct record *old, struct spreading *spreading)
{
    struct error err;
    for (size_t i = 0; i < state->records.count; i++) {
        struct record *user = state->records.items[i];
        if (!record_depended_on(user, old) || (!user->removal && !user->identity))
            continue;
        if (!user->removal) {
            if (!check_survivor(user, old, &err))
                refuse(spreading, old, &err);
            continue;
        }
        if (!record_list_has(&spreading->first, user))
            record_list_add(&spreading->first, user);
        if (!check_consent(user, old, spreading->consent_means, &err))
            refuse(spreading, user, &err);
    }
}

size_t decide_delete_first(const struct state *state, enum consent_means means,
                           struct refusal **ret)
{
    struct spreading spreading = {.consent_means = means};
    for (size_t i = 0; i < state->records.count; i++)
        if (state->records.items[i]->blocks)
            record_list_add(&spreading.first, state->records.items[i]);

    for (size_t i = 0; i < spreading.first.count; i++) {
        const struct record *old = spreading.first.items[i];
        struct error err;
        if (old->status == RECORD_GONE)
            continue;
        if (check_may_go(old, &err)) {
            old->removal->goes_first = true;
            spread(state, old, &spreading);
        } else {
            refuse(&spreading, old, &err);
        }
    }
    record_list_release(&spreading.first);
    *ret = spreading.refusals;
    return spreading.refusal_count;
}
