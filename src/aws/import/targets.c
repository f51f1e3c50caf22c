/* Indexes of the texts by which the imported objects can be named. Each maps a key to [item, path],
 * or to null if it could mean several. */
#include "aws/import/parts.h"

#define ARN_PATH "status.ackResourceMetadata.arn"

/* A shorter id, such as a version's number, could be anything. */
enum { SHORTEST_HANDLE = 8, LONGEST_HANDLE = 2048 };

struct targets {
    const struct imported_list *list;
    json_t *handles; /* texts that can only mean one object */
    bool has_length[LONGEST_HANDLE + 1];
    json_t *names;      /* by service, kind, region and name */
    json_t *references; /* an index for each kind and path that a table names, made on first use */
};

static void put(json_t *index, const char *key, size_t item, const char *path)
{
    const json_t *known = json_object_get(index, key);
    if (!known)
        json_object_set_new(index, key, json_pack("[Is]", (json_int_t)item, path));
    else if (json_integer_value(json_array_get(known, 0)) != (json_int_t)item)
        json_object_set_new(index, key, json_null());
}

static bool take(const json_t *found, struct target *ret)
{
    *ret = (struct target){(size_t)json_integer_value(json_array_get(found, 0)),
                           json_string_value(json_array_get(found, 1))};
    return json_is_array(found);
}

static const char *view_text(const struct imported *imported, const char *path)
{
    return path ? json_text_at(imported->object->view, path) : NULL;
}

static const char *region_of(const struct imported *imported)
{
    return json_text_at(imported->place, "at.region") ?: "";
}

static void add_handle(struct targets *targets, size_t item, const char *path)
{
    const char *text = view_text(&targets->list->items[item], path);
    size_t length = text ? strlen(text) : 0;
    if (length < SHORTEST_HANDLE || length > LONGEST_HANDLE)
        return;
    put(targets->handles, text, item, path);
    targets->has_length[length] = true;
}

/* Names that people chose are not handles: "app" may be anything. */
static bool is_handle(const struct imported *imported, const char *field, const json_t *value)
{
    if (imported->type)
        return text_equal(field, "ref") ? !imported->type->is_named_by_client
                                        : text_equal(json_string_value(value),
                                                     aws_arn_of(imported->kind, imported->object));
    const json_t *id = json_object_get(imported->object->identity,
                                       json_text_at(imported->description->identity_names, "[0]"));
    return text_is_one_of(field, "dnsName domainName queueURL") ||
           (imported->description->table->id_prefix && json_same(value, id));
}

static void add_handles(struct targets *targets, size_t item)
{
    const struct imported *imported = &targets->list->items[item];
    add_handle(targets, item, ARN_PATH);
    const char *field;
    json_t *value;
    json_object_foreach (json_at(imported->object->view, "status"), field, value) {
        AUTO_FREE char *path = text_format("status.%s", field);
        if (is_handle(imported, field, value))
            add_handle(targets, item, path);
    }
}

/* `service` is an apiVersion, or "" for any. */
static char *name_key(const char *service, const char *kind, size_t kind_length, const char *region,
                      const char *name)
{
    AUTO_FREE char *type =
        text_format("%.*s/%.*s", (int)strcspn(service, "."), service, (int)kind_length, kind);
    text_make_lower(type);
    return text_format("%s %s %s", type, region, name);
}

static void add_name(struct targets *targets, size_t item)
{
    const struct imported *imported = &targets->list->items[item];
    const char *path = imported->type && imported->type->is_named_by_client
                           ? "status.ref"
                           : imported->kind->name_path;
    const char *name = view_text(imported, path);
    const char *const services[] = {imported->kind->api_version, ""};
    for (size_t i = 0; name && i < COUNT_OF(services); i++) {
        AUTO_FREE char *key = name_key(services[i], imported->kind->name,
                                       strlen(imported->kind->name), region_of(imported), name);
        put(targets->names, key, item, path);
    }
}

struct targets *targets_new(const struct imported_list *list)
{
    struct targets *targets = NEW(struct targets);
    targets->list = list;
    targets->handles = json_object();
    targets->names = json_object();
    targets->references = json_object();
    for (size_t item = 0; item < list->count; item++) {
        add_handles(targets, item);
        add_name(targets, item);
    }
    return targets;
}

void targets_free(struct targets *targets)
{
    json_decref(targets->handles);
    json_decref(targets->names);
    json_decref(targets->references);
    free(targets);
}

bool targets_by_mention(const struct targets *targets, const char *text, struct target *ret,
                        size_t *length)
{
    for (*length = strnlen(text, LONGEST_HANDLE); *length >= SHORTEST_HANDLE; --*length)
        if (targets->has_length[*length] && !import_continues_name(text + *length) &&
            take(json_object_getn(targets->handles, text, *length), ret))
            return true;
    return false;
}

bool targets_by_property(const struct targets *targets, const struct imported *from,
                         const char *property, const char *text, struct target *ret)
{
    size_t length = strlen(property) - text_ends_with(property, "s");
    for (struct words ending = {.rest = "Name Identifier Id"}; words_next(&ending);) {
        size_t cut = strlen(ending.word);
        if (length > cut && strncmp(property + length - cut, ending.word, cut) == 0)
            length -= cut;
    }
    const char *const services[] = {from->kind->api_version, ""};
    const char *const regions[] = {region_of(from), ""};
    for (size_t i = 0; i < COUNT_OF(services) * COUNT_OF(regions); i++) {
        AUTO_FREE char *key = name_key(services[i / 2], property, length, regions[i % 2], text);
        if (take(json_object_get(targets->names, key), ret))
            return true;
    }
    return false;
}

/* Each text is there by itself, and after its region, as a name may be in use in several. */
static void put_placed(json_t *index, const struct imported *target, const char *text, size_t item,
                       const char *path)
{
    if (!text)
        return;
    AUTO_FREE char *placed = text_format("%s %s", region_of(target), text);
    put(index, placed, item, path);
    if (!text_equal(text, view_text(target, target->kind->name_path)) || !*region_of(target))
        put(index, text, item, path);
}

static const json_t *index_for(struct targets *targets, const struct aws_reference *reference,
                               bool takes_id)
{
    const char *declared = reference->value ?: ARN_PATH;
    AUTO_FREE char *name = text_format("%s %s %d", reference->kind, declared, takes_id);
    json_t *index = json_object_get(targets->references, name);
    if (index)
        return index;
    json_object_set_new(targets->references, name, index = json_object());
    const struct aws_table *table = aws_table_named(reference->kind);
    for (size_t item = 0; item < targets->list->count; item++) {
        const struct imported *target = &targets->list->items[item];
        if (!target->description || target->description->table != table)
            continue;
        const char *const paths[] = {declared, ARN_PATH, target->kind->name_path};
        for (size_t i = 0; i < COUNT_OF(paths); i++)
            put_placed(index, target, view_text(target, paths[i]), item, paths[i]);
        if (takes_id)
            put_placed(index, target, target->object->id, item, declared);
    }
    return index;
}

bool targets_by_reference(struct targets *targets, const struct imported *from,
                          const struct aws_reference *reference, const char *text,
                          struct target *ret)
{
    /* A field with a normal form takes the declared value however it is spelt. */
    AUTO_FREE char *field = aws_reference_target(reference);
    const struct aws_field *row = aws_field_row(from->description->table, field);
    const json_t *index = index_for(targets, reference, row && row->normalise);
    AUTO_FREE char *placed = text_format("%s %s", region_of(from), text);
    return take(json_object_get(index, placed), ret) || take(json_object_get(index, text), ret);
}
