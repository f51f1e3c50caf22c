#include "review/diff.h"

#include <stdarg.h>
#include <string.h>

#include "base/buffer.h"
#include "base/digest.h"
#include "base/json.h"
#include "base/text.h"
#include "base/words.h"
#include "review/align.h"
#include "review/statement.h"
#include "review/wording.h"

enum {
    LONGEST_PAIR = 72, /* of values that stand side by side */
    LONGEST_ITEM = 100,
    CONTEXT_LINES = 2,
    MOST_PAIRED = 200, /* items of a list among which look-alikes are sought */
};

struct differ {
    json_t *lines;
    json_t *managed; /* {name: true} of the members that count; NULL if all do */
    bool is_ordered;
    bool is_strict;     /* nothing is the same unless it is written the same */
    bool of_statements; /* the list at hand */
    int depth;
};

static void diff_values(struct differ differ, const char *label, const json_t *from,
                        const json_t *to);

PRINTF_LIKE(3, 4) static void emit(struct differ differ, const char *op, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = text_vformat(format, arguments);
    va_end(arguments);
    json_array_append_new(differ.lines,
                          json_pack("{ss, si, ss}", "op", op, "depth", differ.depth, "text", text));
}

static void emit_fold(struct differ differ, size_t count, const char *noun)
{
    if (count)
        emit(differ, "fold", "%zu %s%s unchanged", count, noun, count == 1 ? "" : "s");
}

static bool is_absent(const json_t *value)
{
    return !value || json_is_null(value);
}

static bool counts(struct differ differ, const char *name, const json_t *member)
{
    return differ.is_strict ||
           (!json_is_blank(member) && (!differ.managed || json_object_get(differ.managed, name)));
}

/* Equal for values that mean the same. The caller frees it. */
static char *key_of(struct differ differ, const json_t *value)
{
    if (differ.is_strict)
        return json_canonical(value);
    if (!json_is_array(value) && !json_is_object(value))
        return wording_bare(value);
    json_auto_t *keys = json_is_array(value) ? json_array() : json_object();
    for (size_t i = 0; i < json_array_size(value); i++) {
        AUTO_FREE char *key = key_of(differ, json_array_get(value, i));
        json_array_append_new(keys, json_string(key));
    }
    const char *name;
    json_t *member;
    json_object_foreach ((json_t *)value, name, member) {
        AUTO_FREE char *key = counts(differ, name, member) ? key_of(differ, member) : NULL;
        json_object_set_new(keys, name, json_string(key));
    }
    json_auto_t *sorted =
        json_is_array(keys) && !differ.is_ordered ? json_strings_sorted(keys) : json_incref(keys);
    AUTO_FREE char *text = json_canonical(sorted);
    return digest_sha256_hex(text, strlen(text));
}

static json_t *keys_of(struct differ differ, const json_t *list)
{
    json_t *keys = json_array();
    for (size_t i = 0; i < json_array_size(list); i++) {
        AUTO_FREE char *key = key_of(differ, json_array_get(list, i));
        json_array_append_new(keys, json_string(key));
    }
    return keys;
}

static bool mean_the_same(struct differ differ, const json_t *from, const json_t *to)
{
    AUTO_FREE char *left = key_of(differ, from), *right = key_of(differ, to);
    return text_equal(left, right);
}

static char *item_text(struct differ differ, const json_t *item)
{
    return differ.of_statements ? statement_sentence(item) : wording_flow(item);
}

static bool is_long(struct differ differ, const json_t *item)
{
    AUTO_FREE char *text = item_text(differ, item);
    return json_is_object(item) && strlen(text) > LONGEST_ITEM;
}

static struct differ deeper(struct differ differ)
{
    differ.depth++;
    differ.of_statements = false;
    return differ;
}

static void diff_members(struct differ differ, const char *label, const json_t *from,
                         const json_t *to)
{
    json_auto_t *both = json_object();
    json_object_update(both, (json_t *)from);
    json_object_update(both, (json_t *)to);
    const char *name;
    json_t *member;
    json_object_foreach (both, name, member) {
        const json_t *old = json_object_get(from, name), *new = json_object_get(to, name);
        if (old && new ? mean_the_same(differ, old, new) : to && old && !counts(differ, name, old))
            continue;
        AUTO_BUFFER path = {0};
        buffer_add_text(&path, label);
        path_add_key(&path, name);
        diff_values(differ, path.data, old, new);
    }
}

/* One of the two is NULL. A long item takes a line for each member. */
static void emit_item(struct differ differ, const json_t *from, const json_t *to)
{
    bool is_spread = !differ.of_statements && is_long(differ, from ?: to);
    AUTO_FREE char *text = is_spread ? text_copy("item") : item_text(differ, from ?: to);
    emit(differ, from ? "remove" : "add", "%s", text);
    if (is_spread)
        diff_members(deeper(differ), "", from, to);
}

/* The members in which two objects agree. */
static json_t *common_members(struct differ differ, const json_t *from, const json_t *to)
{
    json_t *common = json_object();
    const char *name;
    json_t *member;
    json_object_foreach ((json_t *)to, name, member)
        if (json_object_get(from, name) &&
            mean_the_same(differ, json_object_get(from, name), member))
            json_object_set(common, name, member);
    return common;
}

/* Takes from `added` the item that `old` has most likely become; NULL if none is like it. */
static json_t *take_successor(struct differ differ, const json_t *old, json_t *added)
{
    size_t best = 0, most = 0;
    for (size_t i = 0; json_array_size(added) <= MOST_PAIRED && i < json_array_size(added); i++) {
        const json_t *new = json_array_get(added, i);
        json_auto_t *common = common_members(differ, old, new);
        size_t count = json_object_size(common);
        if (count > most && 2 * count >= json_object_size(new) &&
            (is_long(differ, old) || is_long(differ, new))) {
            best = i;
            most = count;
        }
    }
    json_t *successor = most ? json_incref(json_array_get(added, best)) : NULL;
    if (successor)
        json_array_remove(added, best);
    return successor;
}

static void emit_changed_item(struct differ differ, const json_t *from, const json_t *to)
{
    json_auto_t *common = common_members(differ, from, to);
    AUTO_FREE char *text = item_text(differ, common);
    char heading[2 * LONGEST_ITEM];
    text_copy_into(heading, sizeof heading, text);
    emit(differ, "change", "%s%s", heading, strlen(heading) < strlen(text) ? "..." : "");
    diff_members(deeper(differ), "", from, to);
}

/* Empties both lists. */
static void emit_items(struct differ differ, json_t *removed, json_t *added)
{
    for (size_t i = 0; i < json_array_size(removed); i++) {
        const json_t *old = json_array_get(removed, i);
        json_auto_t *successor = take_successor(differ, old, added);
        if (successor)
            emit_changed_item(differ, old, successor);
        else
            emit_item(differ, old, NULL);
    }
    for (size_t i = 0; i < json_array_size(added); i++)
        emit_item(differ, NULL, json_array_get(added, i));
    json_array_clear(removed);
    json_array_clear(added);
}

static void diff_lists(struct differ differ, const json_t *from, const json_t *to)
{
    json_auto_t *old_keys = keys_of(differ, from), *new_keys = keys_of(differ, to);
    AUTO_ALIGNMENT alignment = alignment_of(old_keys, new_keys, differ.is_ordered);
    const char *noun = differ.of_statements ? "statement" : "item";
    json_auto_t *removed = json_array(), *added = json_array();
    size_t kept = 0;
    for (size_t i = 0, j = 0; i < json_array_size(from) || j < json_array_size(to); i++, j++) {
        for (; i < json_array_size(from) && !alignment.is_kept[i]; i++)
            json_array_append(removed, json_array_get(from, i));
        for (; j < json_array_size(to) && !alignment.was_there[j]; j++)
            json_array_append(added, json_array_get(to, j));
        if (differ.is_ordered && json_array_size(removed) + json_array_size(added)) {
            emit_fold(differ, kept, noun);
            emit_items(differ, removed, added);
            kept = 0;
        }
        kept += i < json_array_size(from);
    }
    emit_items(differ, removed, added);
    emit_fold(differ, kept, noun);
}

static json_t *lines_of(const json_t *value)
{
    json_t *lines = json_array();
    for (const char *text = json_string_value(value); text && *text;) {
        size_t length = strcspn(text, "\n");
        json_array_append_new(lines, json_stringn(text, length));
        text += length + (text[length] == '\n');
    }
    return lines;
}

static void emit_lines(struct differ differ, const char *op, const json_t *lines, size_t first,
                       size_t end)
{
    for (size_t i = first; i < end; i++)
        emit(differ, op, "%s", json_string_value(json_array_get(lines, i)));
}

static void diff_texts(struct differ differ, const json_t *from, const json_t *to)
{
    json_auto_t *old = lines_of(from), *new = lines_of(to);
    AUTO_ALIGNMENT alignment = alignment_of(old, new, true);
    size_t old_count = json_array_size(old), new_count = json_array_size(new);
    for (size_t i = 0, j = 0; i < old_count || j < new_count;) {
        size_t first = i, first_new = j;
        for (; alignment.is_kept[i] && alignment.was_there[j]; i++)
            j++;
        size_t after = first || first_new ? CONTEXT_LINES : 0;
        size_t before = i < old_count || j < new_count ? CONTEXT_LINES : 0;
        bool is_folded = i - first > after + before + 1;
        emit_lines(differ, "keep", old, first, is_folded ? first + after : i);
        if (is_folded) {
            emit_fold(differ, i - first - after - before, "line");
            emit_lines(differ, "keep", old, i - before, i);
        }
        for (; i < old_count && !alignment.is_kept[i]; i++)
            emit_lines(differ, "remove", old, i, i + 1);
        for (; j < new_count && !alignment.was_there[j]; j++)
            emit_lines(differ, "add", new, j, j + 1);
    }
    if (from && to &&
        text_ends_with(json_string_value(from), "\n") !=
            text_ends_with(json_string_value(to), "\n"))
        emit(differ, text_ends_with(json_string_value(to), "\n") ? "add" : "remove",
             "(the last line's end)");
}

static void diff_policies(struct differ differ, const json_t *from, const json_t *to)
{
    differ.managed = NULL;
    differ.is_ordered = differ.is_strict;
    json_auto_t *old_rest = json_copy((json_t *)from), *new_rest = json_copy((json_t *)to);
    json_object_del(old_rest, "Statement");
    json_object_del(new_rest, "Statement");
    if (from && to)
        diff_members(differ, "", old_rest, new_rest);
    json_auto_t *old = policy_statements(from), *new = policy_statements(to);
    differ.of_statements = true;
    diff_lists(differ, old, new);
}

static bool is_either(const json_t *from, const json_t *to, bool (*test)(const json_t *))
{
    return (!from || test(from)) && (!to || test(to));
}

static bool is_list(const json_t *value)
{
    return json_is_array(value);
}

static bool is_mapping(const json_t *value)
{
    return json_is_object(value);
}

static bool is_text(const json_t *value)
{
    return json_is_string(value);
}

static bool has_lines(const json_t *value)
{
    const char *end = json_is_string(value) ? strchr(json_string_value(value), '\n') : NULL;
    return end && end[1];
}

static bool is_short(const json_t *from, const json_t *to)
{
    AUTO_FREE char *old = from ? wording_bare(from) : NULL, *new = to ? wording_bare(to) : NULL;
    return strlen(old ?: "") + strlen(new ?: "") <= LONGEST_PAIR && !has_lines(from) &&
           !has_lines(to) && !document_is_policy(from) && !document_is_policy(to);
}

static void emit_whole(struct differ differ, const char *label, const json_t *from,
                       const json_t *to)
{
    AUTO_FREE char *old = wording_flow(from), *new = wording_flow(to);
    const char *colon = *label ? ": " : "";
    if (from && to && *label && is_short(from, to)) {
        emit(differ, "change", "%s: %s -> %s", label, old, new);
        return;
    }
    if (from)
        emit(differ, "remove", "%s%s%s", label, colon, old);
    if (to)
        emit(differ, "add", "%s%s%s", label, colon, new);
}

static void diff_values(struct differ differ, const char *label, const json_t *given_from,
                        const json_t *given_to)
{
    given_from = is_absent(given_from) ? NULL : given_from;
    given_to = is_absent(given_to) ? NULL : given_to;
    json_auto_t *from = differ.is_strict ? json_share(given_from) : value_as_document(given_from);
    json_auto_t *to = differ.is_strict ? json_share(given_to) : value_as_document(given_to);
    if (from != given_from || to != given_to)
        differ.managed = NULL;
    bool is_policy = is_either(from, to, document_is_policy);
    bool are_lists = is_either(from, to, is_list);
    bool are_texts =
        is_either(given_from, given_to, is_text) && (has_lines(given_from) || has_lines(given_to));
    bool needs_parts = !is_short(from, to) || (are_lists && from && to && *label);
    if (needs_parts && !is_policy && is_either(from, to, is_mapping)) {
        diff_members(differ, label, from, to);
    } else if (needs_parts && (is_policy || are_lists || are_texts)) {
        if (*label) {
            emit(differ, !from ? "add" : !to ? "remove" : "change", "%s:", label);
            differ = deeper(differ);
        }
        if (is_policy)
            diff_policies(differ, from, to);
        else if (are_lists)
            diff_lists(differ, from, to);
        else
            diff_texts(differ, given_from, given_to);
    } else {
        emit_whole(differ, label, from, to);
    }
}

static void collect_names(const json_t *value, json_t *names)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        collect_names(json_array_get(value, i), names);
    const char *name;
    json_t *member;
    json_object_foreach ((json_t *)value, name, member) {
        json_object_set_new(names, name, json_true());
        collect_names(member, names);
    }
}

static bool shows_change(const json_t *lines)
{
    for (size_t i = 0; i < json_array_size(lines); i++)
        if (!text_is_one_of(json_text_at(json_array_get(lines, i), "op"), "keep fold"))
            return true;
    return false;
}

json_t *diff_of(const struct diff_request *request)
{
    const json_t *from = is_absent(request->from) ? NULL : request->from;
    const json_t *to = is_absent(request->to) ? NULL : request->to;
    if (is_short(from, to))
        return NULL;
    json_auto_t *lines = json_array(), *managed = request->sent ? json_object() : NULL;
    collect_names(managed ? request->sent : NULL, managed);
    collect_names(managed ? to : NULL, managed);
    diff_values((struct differ){lines, managed, .is_ordered = request->is_ordered}, "", from, to);
    /* Something does change, so it must be in a detail that was passed over. */
    if (!shows_change(lines) && !json_same(from, to)) {
        json_array_clear(lines);
        diff_values((struct differ){lines, .is_ordered = true, .is_strict = true}, "", from, to);
    }
    return TAKE(lines);
}
