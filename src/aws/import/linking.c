/* Replaces what one object says of another by an expression, and escapes all other text.
 *
 * The tables' references are settled first, so that it is never one of them that gives way when a
 * mere mention, such as an ARN in a policy, would close a cycle. A trial, which changes nothing,
 * finds the few links that could, so that only those need a search. */
#include "aws/import/parts.h"
#include "graph/dag.h"

#include <ctype.h>

#define OPENING "${"
#define ESCAPED_OPENING "${\"${\"}"

struct linker {
    struct imported_list *list;
    struct targets *targets;
    struct dag dag;
    size_t *components; /* of the trial's links; NULL during it */
    json_t *knots;      /* for each item, those of its component that it rests on */
    json_t *settled;    /* a set: the addresses of the strings that are templates already */
    json_t *strays;

    size_t item; /* whose spec is being linked */
    const struct aws_reference *reference;
};

static const struct imported *current(const struct linker *linker)
{
    return &linker->list->items[linker->item];
}

static bool leads_to_current(const struct linker *linker, size_t from)
{
    AUTO_FREE bool *is_seen = memory_allocate(linker->list->count, sizeof *is_seen);
    json_auto_t *queue = json_pack("[I]", (json_int_t)from);
    for (size_t i = 0; i < json_array_size(queue) && !is_seen[linker->item]; i++) {
        size_t item = (size_t)json_integer_value(json_array_get(queue, i));
        if (!is_seen[item])
            json_array_extend(queue, json_array_get(linker->knots, item));
        is_seen[item] = true;
    }
    return is_seen[linker->item];
}

/* Makes the current item rest on another, unless that would close a cycle. */
static bool rest_on(struct linker *linker, size_t other)
{
    if (other == linker->item)
        return false;
    if (linker->components && linker->components[other] == linker->components[linker->item]) {
        if (leads_to_current(linker, other))
            return false;
        json_array_append_new(json_array_get(linker->knots, linker->item),
                              json_integer((json_int_t)other));
    }
    dag_add(&linker->dag, linker->item, other);
    return linker->components != NULL;
}

static json_t *expression_of(const struct linker *linker, struct target target)
{
    return json_sprintf("${%s.%s}", linker->list->items[target.item].node_id, target.path);
}

static bool find_target(struct linker *linker, const json_t *value, struct target *ret)
{
    const char *text = json_string_value(value);
    if (!text || !*text)
        return false;
    if (targets_by_reference(linker->targets, current(linker), linker->reference, text, ret))
        return true;
    const struct aws_table *table = aws_table_named(linker->reference->kind);
    if (table && table->id_prefix && *table->id_prefix && text_starts_with(text, table->id_prefix))
        json_object_set_new(linker->strays, text, json_string(current(linker)->node_id));
    return false;
}

/* NULL if the value names none of the others. */
static json_t *expression_for(struct linker *linker, const json_t *value)
{
    struct target target;
    if (!find_target(linker, value, &target) || !rest_on(linker, target.item))
        return NULL;
    json_t *expression = expression_of(linker, target);
    AUTO_FREE char *address = text_format("%p", (void *)expression);
    json_object_set(linker->settled, address, expression);
    return expression;
}

/* Expressions cannot form a cycle, but ACK's references can where the table allows it. */
static void refer_by_name(struct linker *linker, json_t *parent, const char *name)
{
    struct target target;
    if (!linker->components || !find_target(linker, json_object_get(parent, name), &target))
        return;
    const char *dot = strrchr(linker->reference->path, '.');
    json_object_del(parent, name);
    json_object_set_new(
        parent, dot ? dot + 1 : linker->reference->path,
        json_pack("{s{ss}}", "from", "name", linker->list->items[target.item].name));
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
    const struct imported *imported = current(linker);
    if (!imported->description)
        return;
    FOR_ROWS (row, imported->description->table->references, fills) {
        AUTO_FREE char *field = aws_reference_target(row);
        linker->reference = row;
        aws_visit(imported->spec, field, link_field, linker);
    }
}

/* A full stop ends a name only where nothing follows it, as in a DNS record. */
bool import_continues_name(const char *at)
{
    if (*at == '.')
        return isalnum((unsigned char)at[1]);
    return isalnum((unsigned char)*at) || (*at && strchr("-_+=@", *at));
}

/* Adds an expression for what stands at the start of the text, and gives its length; or 0. */
static size_t add_mention(struct linker *linker, const char *at, struct buffer *template)
{
    struct target target;
    size_t length;
    if (targets_by_mention(linker->targets, at, &target, &length) && rest_on(linker, target.item)) {
        json_auto_t *expression = expression_of(linker, target);
        buffer_add_text(template, json_string_value(expression));
        return length;
    }
    /* What is left, such as an object's own ARN in its policy, must still hold in a copy. */
    const char *account = json_text_at(current(linker)->place, "at.account");
    if (!text_starts_with(at, account) || isalnum((unsigned char)at[strlen(account)]))
        return 0;
    buffer_add_text(template, "${aws.accountID}");
    return strlen(account);
}

/* With no linker, it only escapes. */
static json_t *make_template(struct linker *linker, const char *text)
{
    AUTO_BUFFER template = {0};
    for (const char *at = text; *at;) {
        bool starts_word = at == text || (!isalnum((unsigned char)at[-1]) && at[-1] != '-');
        size_t length = linker && starts_word ? add_mention(linker, at, &template) : 0;
        if (length) {
            at += length;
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

static json_t *link_text(struct linker *linker, const char *property, json_t *text)
{
    AUTO_FREE char *address = text_format("%p", (void *)text);
    if (json_object_get(linker->settled, address))
        return json_incref(text);
    struct target target;
    if (current(linker)->type &&
        targets_by_property(linker->targets, current(linker), property, json_string_value(text),
                            &target) &&
        rest_on(linker, target.item))
        return expression_of(linker, target);
    json_auto_t *template = make_template(linker, json_string_value(text));
    return json_incref(linker->components ? template : text);
}

/* A new value. `property` is the name of the member that it is in. */
static json_t *link_mentions(struct linker *linker, const char *property, json_t *value)
{
    if (json_is_string(value))
        return link_text(linker, property, value);
    for (size_t i = 0; i < json_array_size(value); i++)
        json_array_set_new(value, i, link_mentions(linker, property, json_array_get(value, i)));
    for (void *each = json_object_iter(value); each; each = json_object_iter_next(value, each))
        json_object_iter_set_new(
            value, each,
            link_mentions(linker, json_object_iter_key(each), json_object_iter_value(each)));
    return json_incref(value);
}

static void link_all(struct linker *linker)
{
    for (linker->item = 0; linker->item < linker->list->count; linker->item++)
        link_references(linker);
    for (linker->item = 0; linker->item < linker->list->count; linker->item++)
        json_decref(link_mentions(linker, "", current(linker)->spec));
}

size_t *import_link(struct imported_list *list, json_t *strays)
{
    CLEANUP(targets_free_at) struct targets *targets = targets_new(list);
    json_auto_t *settled = json_object();
    json_auto_t *knots = json_array();
    for (size_t i = 0; i < list->count; i++)
        json_array_append_new(knots, json_array());
    struct linker linker = {list,
                            targets,
                            {.vertex_count = list->count},
                            .knots = knots,
                            .settled = settled,
                            .strays = strays};
    link_all(&linker);
    AUTO_FREE size_t *components = linker.components = dag_components(&linker.dag);
    dag_release(&linker.dag);

    link_all(&linker);
    size_t *order = dag_order(&linker.dag);
    dag_release(&linker.dag);
    return order;
}
