/* The world as a driver and a catalog show it. It complains of each write that breaks a rule. */
#include "base/json.h"
#include "base/lock.h"
#include "base/text.h"
#include "tests/unit/support/world_parts.h"

#include <stdio.h>

static const struct field fields[] = {
    {.path = "spec.name", .traits = FIELD_FIXED},
    {.path = "spec.shape", .traits = FIELD_FIXED},
    {.path = "spec.parent", .traits = FIELD_FIXED},
    {.path = "spec.box", .traits = FIELD_FIXED},
    {.path = "spec.port", .default_json = "0"},
    {.path = "spec.colour", .default_json = "\"plain\""},
    {.path = "spec.uses", .default_json = "[]"},
    {.path = "spec.peers", .traits = FIELD_LATE, .default_json = "[]"},
};

#define MODEL_KIND(name, traits, name_path)                                                        \
    {                                                                                              \
        MODEL_API_VERSION, name,                                                                   \
            KIND_BLOCKS_DELETE | KIND_READS_LAG | KIND_HAS_UNIQUE_VALUES | (traits), fields,       \
            COUNT_OF(fields), name_path, .name_limit = 32                                          \
    }

static const struct kind kinds[KIND_COUNT] = {
    MODEL_KIND("Net", KIND_CREATE_MARKS, NULL),
    MODEL_KIND("Vault", KIND_HOLDS_DATA | KIND_CREATE_MARKS | KIND_CREATE_IS_REPEATABLE,
               "spec.name"),
    MODEL_KIND("Role", KIND_CREATE_IS_REPEATABLE, "spec.name"),
    MODEL_KIND("Link", KIND_UNMARKABLE | KIND_CREATE_IS_REPEATABLE, "spec.name"),
    MODEL_KIND("Pipe", KIND_CREATE_MARKS | KIND_CREATE_IS_REPEATABLE, "spec.name"),
    MODEL_KIND("Topic", KIND_CREATE_MARKS | KIND_NAME_IS_IDENTITY, "spec.name"),
    MODEL_KIND("Box", KIND_CREATE_MARKS | KIND_IS_CONTAINER, "spec.name"),
};

const char *world_kind_name(int kind)
{
    return kinds[kind].name;
}

static const char *actor_holder(const struct actor *actor)
{
    return json_text_at(actor->entries, "stack.holder");
}

static int number_of(const struct actor *actor)
{
    return (int)(actor - actor->world->actors);
}

static int64_t after_a_while(struct world *world)
{
    bool is_slow = world->longest_delay_ms && world_pick(world, 3) == 0;
    return world->now + (is_slow ? world_pick(world, (unsigned)world->longest_delay_ms) : 0);
}

static void note_write(const struct actor *actor, const char *verb, const struct thing *thing)
{
    actor->world->writes++;
    if (!actor->world->is_tracing)
        return;
    AUTO_FREE char *spec = json_canonical(thing->spec);
    printf("    %s %s %s\n", verb, thing->id, spec);
}

struct object *world_observe(const struct world *world, const struct thing *thing)
{
    json_t *name = json_object_get(thing->spec, "name");
    struct object *object = NEW(struct object);
    *object = (struct object){
        .identity = json_pack("{s:s}", "id", thing->id),
        .id = text_copy(thing->id),
        .key = name ? json_pack("{s:O}", "name", name) : NULL,
        .fields = json_pack("{s:o}", "spec", json_deep_copy(thing->spec)),
        .view = json_pack("{s:{s:s}}", "status", "id", thing->id),
        .marks = json_deep_copy(thing->marks),
        .state = thing->gone_at                 ? OBJECT_DELETING
                 : world->now < thing->ready_at ? OBJECT_PENDING
                                                : OBJECT_READY,
    };
    return object;
}

static bool on_has_kind(struct driver *driver, const char *api_version, const char *kind)
{
    return true;
}

static bool on_describe(struct driver *driver, const char *api_version, const char *kind,
                        const struct kind **ret, struct error *err)
{
    for (*ret = kinds; *ret < kinds + KIND_COUNT; ++*ret)
        if (text_equal((*ret)->name, kind))
            return true;
    return error_set(err, ERROR_INVALID, "no kind %s", kind);
}

static bool on_home(struct driver *driver, json_t **ret, struct error *err)
{
    *ret = json_pack("{s:s}", "account", "1");
    return true;
}

static bool on_locate(struct driver *driver, const struct kind *kind, const json_t *manifest,
                      const struct lifecycle *lifecycle, const json_t *cluster, json_t **ret,
                      struct error *err)
{
    *ret = json_pack("{s:{s:s}}", "at", "account", "1");
    return true;
}

static bool on_prepare(const struct call *call, const json_t *manifest,
                       const struct lifecycle *lifecycle, struct resolver *resolver,
                       struct desired *ret, struct error *err)
{
    json_auto_t *spec = json_deep_copy(json_object_get(manifest, "spec"));
    const json_t *names = json_at(manifest, "spec.peerNames");
    json_put(spec, "peerNames", NULL);
    json_put(spec, "peers", names ? json_array() : NULL);
    for (size_t i = 0; i < json_array_size(names); i++) {
        json_t *id;
        if (!resolver->field(resolver, MODEL_API_VERSION, "Net", NULL,
                             json_string_value(json_array_get(names, i)), "status.id", &id, err))
            return false;
        json_array_append_new(json_object_get(spec, "peers"), id);
    }
    json_t *name = json_object_get(spec, "name");
    ret->fields = json_pack("{s:O}", "spec", spec);
    ret->key = name ? json_pack("{s:O}", "name", name) : NULL;
    return true;
}

static bool matches(const struct thing *thing, const struct query *query)
{
    if (query->key)
        return json_same(json_object_get(query->key, "name"), json_object_get(thing->spec, "name"));
    if (query->adoption_fields)
        return text_equal(json_text_at(query->adoption_fields, "id"), thing->id);
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)query->marks, name, value)
        if (!json_same(value, json_object_get(thing->marks, name)))
            return false;
    return true;
}

static bool on_find(const struct call *call, const struct query *query, struct object_list *ret,
                    struct error *err)
{
    struct world *world = ACTOR_OF(call->driver, driver)->world;
    WITH_LOCK(&world->lock);
    if (!world_draw_luck(world, err).replies)
        return false;
    for (size_t i = 0; i < world->thing_count; i++) {
        const struct thing *thing = world->things[i];
        if (&kinds[thing->kind] == call->kind && world_has(world, thing) &&
            world->now >= thing->visible_at && matches(thing, query))
            *APPEND(ret->items, ret->count) = world_observe(world, thing);
    }
    return true;
}

static bool on_read(const struct call *call, const json_t *identity, struct object **ret,
                    struct error *err)
{
    struct world *world = ACTOR_OF(call->driver, driver)->world;
    WITH_LOCK(&world->lock);
    if (!world_draw_luck(world, err).replies)
        return false;
    const struct thing *thing = world_find(world, json_text_at(identity, "id"));
    *ret = thing && world->now >= thing->visible_at ? world_observe(world, thing) : NULL;
    return true;
}

static bool on_look_up(const struct call *call, const json_t *reference, json_t **ret,
                       struct object_list *named, struct error *err)
{
    struct world *world = ACTOR_OF(call->driver, driver)->world;
    WITH_LOCK(&world->lock);
    const char *name = json_text_at(reference, "metadata.name");
    const struct thing *thing = world_find_named(world, (int)(call->kind - kinds), name);
    if (!thing)
        return error_set(err, ERROR_ABSENT, "there is no %s", name);
    *ret = json_pack("{s:{s:s}}", "status", "id", thing->id);
    *APPEND(named->items, named->count) = world_observe(world, thing);
    return true;
}

static bool check_supports(const struct world *world, const json_t *spec, struct error *err)
{
    json_auto_t *ids = json_array();
    json_array_extend(ids, json_at(spec, "uses"));
    json_array_extend(ids, json_at(spec, "peers"));
    json_array_append(ids, json_at(spec, "parent"));
    for (size_t i = 0; i < json_array_size(ids); i++) {
        const char *id = json_string_value(json_array_get(ids, i));
        const struct thing *support = world_find(world, id);
        if (support ? support->gone_at : !text_equal(id, "ground"))
            return error_set(err, ERROR_ABSENT, "there is no %s", id);
    }
    return true;
}

static bool is_poisoned(const json_t *spec)
{
    return text_equal(json_text_at(spec, "colour"), POISON);
}

/* A Pipe accepts it, and fails later. */
static bool check_not_poisoned(int kind, const json_t *spec, struct error *err)
{
    static const enum error_kind refusals[] = {[KIND_NET] = ERROR_INVALID,
                                               [KIND_VAULT] = ERROR_EXISTS,
                                               [KIND_ROLE] = ERROR_ABSENT,
                                               [KIND_LINK] = ERROR_UNCERTAIN};
    return kind == KIND_PIPE || !is_poisoned(spec) ||
           error_set(err, refusals[kind], "that colour is refused");
}

static void begin_pipe(struct world *world, struct thing *thing, struct receipt *receipt)
{
    const struct request request = {REQUEST_CREATE, .fails = is_poisoned(thing->spec)};
    if (request.fails)
        json_put(thing->spec, "colour", NULL);
    thing->ready_at = world_begin_request(world, thing, request, receipt);
}

/* A reply that is lost brings no handle. */
static bool reply(struct luck luck, struct receipt *receipt)
{
    if (!luck.replies)
        json_decref(TAKE(receipt->handle));
    return luck.replies;
}

static bool on_create(const struct call *call, const struct desired *desired, const json_t *marks,
                      struct receipt *receipt, struct error *err)
{
    struct actor *actor = ACTOR_OF(call->driver, driver);
    struct world *world = actor->world;
    WITH_LOCK(&world->lock);
    struct luck luck = world_draw_luck(world, err);
    const json_t *spec = json_object_get(desired->fields, "spec");
    int kind = (int)(call->kind - kinds);
    struct error refusal;
    struct error *why = luck.replies ? err : &refusal;
    check_create_was_shown(world, marks);
    if (!luck.acts ||
        !world_check_port_is_free(world, spec, json_text_at(marks, MARK_TOKEN), why) ||
        !check_supports(world, spec, why) || !check_not_poisoned(kind, spec, why))
        return false;

    struct thing *thing = world_find_named(world, kind, json_text_at(spec, "name"));
    if (thing && kind == KIND_PIPE && text_equal(thing->token, json_text_at(marks, MARK_TOKEN))) {
        world_replay_create(world, thing, receipt);
        return reply(luck, receipt);
    }
    if (thing && (kind != KIND_VAULT || thing->gone_at))
        return error_set(why, ERROR_EXISTS, "%s exists", thing->id);
    if (!thing) {
        thing = world_add(world, kind, spec, number_of(actor));
        thing->token = text_copy(json_text_at(marks, MARK_TOKEN));
        thing->visible_at = after_a_while(world);
        thing->ready_at = after_a_while(world);
        if (kind != KIND_ROLE && kind != KIND_LINK)
            json_object_update(thing->marks, (json_t *)marks);
        note_write(actor, "create", thing);
    }
    if (kind == KIND_PIPE)
        begin_pipe(world, thing, receipt);
    if (!luck.replies || kind == KIND_PIPE)
        return reply(luck, receipt);
    receipt->object = world_observe(world, thing);
    json_decref(TAKE(receipt->object->fields));
    return true;
}

/* An earlier generation goes with the object that was adopted from its holder. */
static bool came_with_adoption(const struct actor *actor, const struct thing *thing)
{
    const char *name;
    json_t *entry;
    json_object_foreach (actor->entries, name, entry)
        if (text_equal(json_text_at(entry, "id"), thing->id) &&
            json_same(json_at(entry, "formerHolder"), json_at(thing->marks, MARK_HOLDER)))
            return text_equal(json_text_at(entry, "status"), "superseded");
    return false;
}

static void check_is_holder(const struct actor *actor, const struct thing *thing, const char *verb)
{
    const char *holder = json_text_at(thing->marks, MARK_HOLDER);
    bool is_outsiders = !holder && thing->creator == NOBODY && thing->kind != KIND_LINK;
    if (is_outsiders ||
        (holder && !text_equal(holder, actor_holder(actor)) && !came_with_adoption(actor, thing)))
        world_complain(actor->world, "%s of %s, which is foreign", verb, thing->id);
}

static bool on_update(const struct call *call, const struct update *update, struct receipt *receipt,
                      struct error *err)
{
    struct actor *actor = ACTOR_OF(call->driver, driver);
    struct world *world = actor->world;
    WITH_LOCK(&world->lock);
    struct luck luck = world_draw_luck(world, err);
    struct thing *thing = world_find(world, update->object->id);
    json_auto_t *changed = json_object();
    for (size_t i = 0; i < json_array_size(update->paths); i++) {
        const char *path = json_string_value(json_array_get(update->paths, i));
        json_put(changed, path, json_deep_copy(json_at(update->fields, path)));
        if (kind_field(call->kind, path)->traits & FIELD_FIXED)
            world_complain(world, "update of the fixed %s", path);
    }
    if (!luck.acts || !check_supports(world, json_at(changed, "spec"), err))
        return false;
    if (!thing)
        return error_set(err, ERROR_ABSENT, "it is gone");

    check_is_holder(actor, thing, "update");
    check_update_was_shown(world, thing, update);
    json_t *spec = json_at(changed, "spec");
    if (!world_check_port_is_free(world, spec, NULL, err) ||
        !check_not_poisoned(thing->kind, spec, err) || !world_check_is_idle(world, thing, err))
        return false;
    thing->writer = thing->writer == number_of(actor) ? thing->writer : NOBODY;
    if (thing->kind == KIND_PIPE) {
        const struct request request = {REQUEST_UPDATE, .changes = json_incref(spec),
                                        .fails = is_poisoned(spec)};
        int64_t ends_at = world_begin_request(world, thing, request, receipt);
        thing->ready_at = request.fails ? thing->ready_at : ends_at;
    } else {
        json_object_update(thing->spec, spec);
        thing->ready_at = after_a_while(world);
    }
    note_write(actor, "update", thing);
    return reply(luck, receipt);
}

static bool actor_knows_id(const struct actor *actor, const char *id)
{
    const char *name;
    json_t *entry;
    json_object_foreach (actor->entries, name, entry)
        if (text_equal(json_text_at(entry, "id"), id))
            return true;
    return false;
}

static bool on_mark(const struct call *call, const struct object *object, const json_t *marks,
                    struct receipt *receipt, struct error *err)
{
    struct actor *actor = ACTOR_OF(call->driver, driver);
    WITH_LOCK(&actor->world->lock);
    struct luck luck = world_draw_luck(actor->world, err);
    struct thing *thing = world_find(actor->world, object->id);
    if (!luck.acts)
        return false;
    if (!thing)
        return error_set(err, ERROR_ABSENT, "it is gone");

    check_mark_was_shown(actor->world, thing, marks);
    /* Taken before its maker had recorded it, or moved to another stack, it is to that maker like
     * anyone else's object. */
    if (thing->writer != NOBODY && thing->writer != number_of(actor) &&
        (actor->world->has_stacks ||
         !actor_knows_id(&actor->world->actors[thing->writer], thing->id)))
        thing->writer = NOBODY;
    if (actor->world->has_stacks && thing->creator == NOBODY)
        world_complain(actor->world, "marking of %s, which is a stranger's", thing->id);
    json_decref(thing->marks);
    thing->marks = json_deep_copy(marks);
    note_write(actor, json_at(marks, MARK_RETAINED) ? "retain" : "mark", thing);
    return luck.replies;
}

static bool on_destroy(const struct call *call, const struct object *object,
                       const struct deletion *deletion, struct receipt *receipt, struct error *err)
{
    struct actor *actor = ACTOR_OF(call->driver, driver);
    struct world *world = actor->world;
    WITH_LOCK(&world->lock);
    struct luck luck = world_draw_luck(world, err);
    struct thing *thing = world_find(world, object->id);
    if (!luck.acts || !thing)
        return luck.replies;

    check_is_holder(actor, thing, "delete");
    check_delete_was_shown(world, thing);
    world_check_may_go(world, thing, number_of(actor));
    const struct thing *user = world_find_user(world, thing, number_of(actor));
    if (user)
        world_complain(world, "delete of %s before its dependent %s", thing->id, user->id);
    user = world_find_user(world, thing, NOBODY);
    if (user)
        return error_set(err, ERROR_IN_USE, "%s uses it", user->id);

    if (!world_check_is_idle(world, thing, err))
        return false;
    if (thing->kind == KIND_PIPE) {
        int64_t ends_at = world_begin_request(
            world, thing, (struct request){REQUEST_DELETE, .fails = thing->is_stuck}, receipt);
        thing->gone_at = thing->is_stuck ? 0 : ends_at;
    } else if (thing->is_stuck) {
        return error_set(err, ERROR_IN_USE, "it is stuck");
    } else {
        thing->gone_at = after_a_while(world);
    }
    note_write(actor, "delete", thing);
    world_empty_box(world, thing);
    return reply(luck, receipt);
}

const struct driver_ops world_driver_ops = {
    .name = "model",
    .catalog = &model_catalog,
    .has_kind = on_has_kind,
    .describe = on_describe,
    .home = on_home,
    .locate = on_locate,
    .prepare = on_prepare,
    .find = on_find,
    .read = on_read,
    .look_up = on_look_up,
    .conflicts = world_ports_conflict,
    .contents = world_contents,
    .create = on_create,
    .update = on_update,
    .mark = on_mark,
    .destroy = on_destroy,
    .poll = world_poll,
};

static void add_links(void *context, const json_t *manifest, json_t *links)
{
    const json_t *names = json_at(manifest, "spec.peerNames");
    for (size_t i = 0; i < json_array_size(names); i++) {
        AUTO_FREE char *alias = catalog_alias("model.test", "Net", "default",
                                              json_string_value(json_array_get(names, i)));
        json_array_append_new(links, json_pack("{s:s, s:s, s:b}", "alias", alias, "path",
                                               "spec.peerNames", "late", true));
    }
}

const struct catalog model_catalog = {.links = add_links};
