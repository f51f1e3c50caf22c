#include "cli/view/diagnostics.h"

#include "base/json.h"
#include "cli/view/values.h"

enum { INDENT = 2, NODES_NAMED = 5 };

/* Problems of nodes are alike wherever those were written; others only at the same place. */
static char *likeness(const json_t *problem)
{
    json_auto_t *essence = json_copy((json_t *)problem);
    json_object_del(essence, "nodes");
    json_object_del(essence, "stack");
    if (json_object_del(essence, "node") == 0) {
        static const char *const place[] = {"file", "line", "column", "excerpt"};
        for (size_t i = 0; i < COUNT_OF(place); i++)
            json_object_del(essence, place[i]);
    }
    return json_canonical(essence);
}

static void add_node(json_t *kept, const json_t *repeat)
{
    const char *node = json_text_at(repeat, "node");
    if (!node || !json_object_get(kept, "node") || value_is(kept, "node", node))
        return;
    if (!json_object_get(kept, "nodes"))
        json_object_set_new(kept, "nodes", json_pack("[s]", value_text(kept, "node")));
    json_strings_add(json_object_get(kept, "nodes"), node);
}

json_t *diagnostics_merge(const json_t *problems)
{
    json_t *merged = json_array();
    json_auto_t *seen = json_object();
    size_t index;
    json_t *problem;
    json_array_foreach (problems, index, problem) {
        AUTO_FREE char *key = likeness(problem);
        json_t *kept = json_object_get(seen, key);
        if (kept) {
            add_node(kept, problem);
            continue;
        }
        kept = json_deep_copy(problem);
        json_object_set(seen, key, kept);
        json_array_append_new(merged, kept);
    }
    return merged;
}

static void write_place(struct page *page, const json_t *problem)
{
    json_int_t line = json_integer_value(json_object_get(problem, "line"));
    json_int_t column = json_integer_value(json_object_get(problem, "column"));
    page_add(page, STYLE_BOLD, "%s", value_text(problem, "file"));
    if (line > 0)
        page_add(page, STYLE_BOLD, ":%lld", line);
    if (line > 0 && column > 0)
        page_add(page, STYLE_BOLD, ":%lld", column);
    page_add(page, STYLE_BOLD, ": ");
}

static void write_affected(struct page *page, const json_t *nodes)
{
    size_t count = json_array_size(nodes);
    page_move_to(page, INDENT);
    page_add(page, STYLE_FAINT, "affects");
    for (size_t i = 0; i < count && i < NODES_NAMED; i++)
        page_add(page, STYLE_FAINT, "%s %s", i ? "," : "",
                 json_string_value(json_array_get(nodes, i)));
    if (count > NODES_NAMED)
        page_add(page, STYLE_FAINT, " and %zu more", count - NODES_NAMED);
    page_end_line(page);
}

static void write_problem(struct page *page, const json_t *problem, enum severity severity)
{
    const json_t *nodes = json_object_get(problem, "nodes");
    bool has_place = json_object_get(problem, "file") != NULL;
    enum style style = severity == SEVERITY_ERROR ? STYLE_RED : STYLE_YELLOW;

    if (has_place)
        write_place(page, problem);
    if (severity == SEVERITY_WARNING || !has_place)
        page_add(page, style, "%s: ", severity == SEVERITY_ERROR ? "error" : "warning");
    if (!nodes && json_object_get(problem, "node"))
        page_add(page, STYLE_BOLD, "%s: ", value_text(problem, "node"));
    page_add_lines(page, has_place ? style : STYLE_PLAIN, INDENT, value_text(problem, "message"));

    if (*value_text(problem, "excerpt"))
        page_add_lines(page, STYLE_PLAIN, 2 * (size_t)INDENT, value_text(problem, "excerpt"));
    if (nodes)
        write_affected(page, nodes);
    if (*value_text(problem, "hint"))
        page_add_lines(page, STYLE_CYAN, INDENT, value_text(problem, "hint"));
}

void diagnostics_write(struct page *page, const json_t *problems, size_t first,
                       enum severity severity)
{
    for (size_t i = first; i < json_array_size(problems); i++)
        write_problem(page, json_array_get(problems, i), severity);
}
