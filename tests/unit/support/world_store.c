/* An actor's store, whose commits share the world's luck. */
#include "base/lock.h"
#include "tests/unit/support/world_parts.h"

static bool on_list(struct store *store, json_t **ret, struct error *err)
{
    *ret = json_array();
    return true;
}

static bool on_readers(struct store *store, const char *stack, json_t **candidates,
                       json_t **unreadable, struct error *err)
{
    *candidates = json_array();
    *unreadable = json_array();
    return true;
}

static bool on_load(struct store *store, const char *stack, json_t **ret, struct error *err)
{
    /* Through text, so that nothing survives that a real store would not keep. */
    AUTO_FREE char *text = json_dumps(ACTOR_OF(store, store)->entries, JSON_COMPACT);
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
