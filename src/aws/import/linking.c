/* Replaces what one object says of another by an expression, and escapes all other text.
 *
 * The tables' references are settled first, so that it is never one of them that gives way when a
 * mere mention, such as an ARN in a policy, would close a cycle. */
#include "aws/import/parts.h"
#include "graph/dag.h"

#include <ctype.h>

#define ARN_PATH "status.ackResourceMetadata.arn"
#define OPENING "${"
#define ESCAPED_OPENING "${\"${\"}"

/* A text that can only mean one object. `text` is borrowed, and `path` is owned. */
struct handle {
    size_t item;
    const char *text;
    char *path;
};

struct linker {
    struct imported_list *list;
    struct handle *handles;
    size_t handle_count;
    struct dag dag;
    json_t *settled; /* the strings that are templates already */

    size_t item; /* whose spec is being linked */
    const struct aws_reference *reference;
};

static const char *view_text(const struct imported *imported, const char *path)
{
    return json_text_at(imported->object->view, path);
}

static void add_handle(struct linker *linker, size_t item, const char *path)
{
    const char *text = view_text(&linker->list->items[item], path);
    if (text && *text)
        *APPEND(linker->handles, linker->handle_count) =
            (struct handle){item, text, text_copy(path)};
}

/* Names that people chose are not handles: "app" may be anything. */
static void gather_handles(struct linker *linker, size_t item)
{
    const struct imported *imported = &linker->list->items[item];
    const struct aws_table *table = imported->description->table;
    json_auto_t *identity = aws_identity_members(imported->description, imported->object->identity);
    const json_t *id = json_object_iter_value(json_object_iter(identity));
    add_handle(linker, item, ARN_PATH);

    const char *name;
    json_t *value;
    json_object_foreach (json_at(imported->object->view, "status"), name, value) {
        AUTO_FREE char *path = text_format("status.%s", name);
        if (text_is_one_of(name, "dnsName domainName") ||
            (table->id_prefix && json_same(value, id)))
            add_handle(linker, item, path);
    }
}

/* Makes the current item rest on another, unless that would close a cycle. */
static bool rest_on(struct linker *linker, size_t other)
{
    if (other == linker->item)
        return false;
    dag_add(&linker->dag, linker->item, other);
    AUTO_FREE size_t *order = dag_order(&linker->dag);
    if (!order)
        linker->dag.edge_count--;
    return order != NULL;
}

/* Where the target's view has the text that the current reference's field holds; or NULL. */
static const char *path_that_gives(const struct linker *linker, const struct imported *target,
                                   const char *text)
{
    const struct aws_reference *reference = linker->reference;
    if (target->description->table != aws_table_named(reference->kind))
        return NULL;
    const char *declared = reference->value ? reference->value : ARN_PATH;
    const char *const paths[] = {declared, ARN_PATH, target->description->kind.name_path};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (paths[i] && text_equal(view_text(target, paths[i]), text))
            return paths[i];

    /* A field with a normal form takes the declared value however it is spelt. */
    AUTO_FREE char *field = aws_reference_target(reference);
    const struct aws_field *row =
        aws_field_row(linker->list->items[linker->item].description->table, field);
    return row && row->normalise && text_equal(target->object->id, text) ? declared : NULL;
}

static bool find_target(const struct linker *linker, const json_t *value, size_t *index,
                        const char **path)
{
    for (*index = 0; json_string_length(value) && *index < linker->list->count; ++*index) {
        *path = path_that_gives(linker, &linker->list->items[*index], json_string_value(value));
        if (*path)
            return true;
    }
    return false;
}

/* NULL if the value names none of the others. */
static json_t *expression_for(struct linker *linker, const json_t *value)
{
    size_t index;
    const char *path;
    if (!find_target(linker, value, &index, &path) || !rest_on(linker, index))
        return NULL;
    json_t *expression = json_sprintf("${%s.%s}", linker->list->items[index].node_id, path);
    json_array_append(linker->settled, expression);
    return expression;
}

/* Expressions cannot form a cycle, but ACK's references can where the table allows it. */
static void refer_by_name(struct linker *linker, json_t *parent, const char *name)
{
    size_t index;
    const char *path;
    if (!find_target(linker, json_object_get(parent, name), &index, &path))
        return;
    const char *dot = strrchr(linker->reference->path, '.');
    json_object_del(parent, name);
    json_object_set_new(parent, dot ? dot + 1 : linker->reference->path,
                        json_pack("{s{ss}}", "from", "name", linker->list->items[index].name));
}

static bool link_field(json_t *parent, const char *name, const char *where, void *context)
{
    struct linker *linker = context;
    if (linker->reference->is_late && linker->reference->path) {
        refer_by_name(linker, parent, name);
        return true;
    }
    json_t *value = json_object_get(parent, name);
    for (size_t i = 0; i < json_array_size(value); i++) {
        json_t *element = expression_for(linker, json_array_get(value, i));
        if (element)
            json_array_set_new(value, i, element);
    }
    json_t *whole = expression_for(linker, value);
    if (whole)
        json_object_set_new(parent, name, whole);
    return true;
}

static void link_references(struct linker *linker)
{
    const struct imported *imported = &linker->list->items[linker->item];
    FOR_ROWS (row, imported->description->table->references, fills) {
        AUTO_FREE char *field = aws_reference_target(row);
        linker->reference = row;
        aws_visit(imported->spec, field, link_field, linker);
    }
}

/* A full stop ends a name only where nothing follows it, as in a DNS record. */
static bool continues_name(const char *at)
{
    if (*at == '.')
        return isalnum((unsigned char)at[1]);
    return isalnum((unsigned char)*at) || (*at && strchr("-_+=@", *at));
}

/* The longest that stands whole at this place in the text; or NULL. */
static const struct handle *handle_at(const struct linker *linker, const char *text, const char *at)
{
    if (at > text && (isalnum((unsigned char)at[-1]) || at[-1] == '-'))
        return NULL;
    const struct handle *best = NULL;
    for (size_t i = 0; i < linker->handle_count; i++) {
        const struct handle *handle = &linker->handles[i];
        if (text_starts_with(at, handle->text) && !continues_name(at + strlen(handle->text)) &&
            (!best || strlen(handle->text) > strlen(best->text)))
            best = handle;
    }
    return best;
}

/* With no linker, it only escapes. */
static json_t *make_template(struct linker *linker, const char *text)
{
    AUTO_BUFFER template = {0};
    for (const char *at = text; *at;) {
        const struct handle *handle = linker ? handle_at(linker, text, at) : NULL;
        if (handle && rest_on(linker, handle->item)) {
            buffer_printf(&template, "${%s.%s}", linker->list->items[handle->item].node_id,
                          handle->path);
            at += strlen(handle->text);
        } else if (text_starts_with(at, OPENING)) {
            buffer_add_text(&template, ESCAPED_OPENING);
            at += strlen(OPENING);
        } else {
            buffer_add_char(&template, *at++);
        }
    }
    return json_string(buffer_text(&template));
}

json_t *import_literal(const char *text)
{
    return make_template(NULL, text);
}

static bool is_settled(const struct linker *linker, const json_t *value)
{
    for (size_t i = 0; i < json_array_size(linker->settled); i++)
        if (json_array_get(linker->settled, i) == value)
            return true;
    return false;
}

/* A new value. */
static json_t *link_mentions(struct linker *linker, json_t *value)
{
    if (json_is_string(value) && !is_settled(linker, value))
        return make_template(linker, json_string_value(value));

    for (size_t i = 0; i < json_array_size(value); i++)
        json_array_set_new(value, i, link_mentions(linker, json_array_get(value, i)));
    for (void *each = json_object_iter(value); each; each = json_object_iter_next(value, each))
        json_object_iter_set_new(value, each, link_mentions(linker, json_object_iter_value(each)));
    return json_incref(value);
}

size_t *import_link(struct imported_list *list)
{
    json_auto_t *settled = json_array();
    struct linker linker = {.list = list, .dag.vertex_count = list->count, .settled = settled};
    for (linker.item = 0; linker.item < list->count; linker.item++) {
        gather_handles(&linker, linker.item);
        link_references(&linker);
    }
    for (linker.item = 0; linker.item < list->count; linker.item++)
        json_decref(link_mentions(&linker, list->items[linker.item].spec));

    size_t *order = dag_order(&linker.dag);
    dag_release(&linker.dag);
    for (size_t i = 0; i < linker.handle_count; i++)
        free(linker.handles[i].path);
    free(linker.handles);
    return order;
}
