/* An actor's store, whose commits share the world's luck. */
#include "base/json.h"
#include "base/lock.h"
#include "base/text.h"
#include "tests/unit/support/world_parts.h"

const char *world_stack_name(int actor)
{
    static const char *const names[ACTOR_COUNT] = {"default/a", "default/b", "default/c"};
    return names[actor];
}

static bool on_list(struct store *store, json_t **ret, struct error *err)
{
    *ret = json_array();
    for (int i = 0; ACTOR_OF(store, store)->world->has_stacks && i < ACTOR_COUNT; i++)
        json_strings_add(*ret, world_stack_name(i));
    return true;
}

static bool on_readers(struct store *store, const char *stack, json_t **candidates,
                       json_t **unreadable, struct error *err)
{
    *unreadable = json_array();
    return on_list(store, candidates, err);
}

static bool on_load(struct store *store, const char *stack, json_t **ret, struct error *err)
{
    const struct actor *actor = ACTOR_OF(store, store);
    for (int i = 0; actor->world->has_stacks && i < ACTOR_COUNT; i++)
        if (text_equal(stack, world_stack_name(i)))
            actor = &actor->world->actors[i];
    /* Through text, so that nothing survives that a real store would not keep. */
    AUTO_FREE char *text = json_dumps(actor->entries, JSON_COMPACT);
    *ret = json_loads(text, 0, NULL);
    return true;
}

static bool on_lock(struct store *store, const char *stack, const char *who,
                    struct store_lock **ret, struct error *err)
{
    *ret = &ACTOR_OF(store, store)->lock;
    return true;
}

static bool on_commit(struct store_lock *lock, const json_t *changes, struct error *err)
{
    struct actor *actor = ACTOR_OF(lock, lock);
    WITH_LOCK(&actor->world->lock);
    struct luck luck = world_draw_luck(actor->world, err);
    const char *name;
    json_t *entry;
    json_object_foreach (luck.acts ? (json_t *)changes : NULL, name, entry) {
        if (json_is_null(entry))
            json_object_del(actor->entries, name);
        else
            json_object_set_new(actor->entries, name, json_deep_copy(entry));
    }
    return luck.replies || error_set(err, ERROR_STATE, "injected store fault");
}

static void on_unlock(struct store_lock *lock)
{
}

const struct store_ops world_store_ops = {
    .list = on_list,
    .load = on_load,
    .readers = on_readers,
    .lock = on_lock,
    .commit = on_commit,
    .unlock = on_unlock,
};
