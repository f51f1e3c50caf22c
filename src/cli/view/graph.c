#include "cli/view/graph.h"

#include "base/json.h"
#include "base/text.h"
#include "cli/view/grid.h"
#include "cli/view/values.h"

#include <ctype.h>
#include <string.h>

/* Node id to its index in `nodes`. */
static json_t *index_nodes(const json_t *graph)
{
    json_t *indexes = json_object();
    size_t index;
    json_t *node;
    json_array_foreach (json_object_get(graph, "nodes"), index, node)
        json_object_set_new(indexes, value_text(node, "id"), json_integer((json_int_t)index));
    return indexes;
}

static size_t index_of(const json_t *indexes, const char *id)
{
    return (size_t)json_integer_value(json_object_get(indexes, id));
}

/* One edge for each pair of nodes, however many fields tie them. */
static json_t *distinct_edges(const json_t *graph)
{
    json_t *edges = json_array();
    json_auto_t *seen = json_object();
    size_t index;
    json_t *edge;
    json_array_foreach (json_object_get(graph, "edges"), index, edge) {
        AUTO_FREE char *pair =
            text_format("%s\n%s", value_text(edge, "from"), value_text(edge, "to"));
        if (!json_object_get(seen, pair))
            json_array_append(edges, edge);
        json_object_set_new(seen, pair, json_true());
    }
    return edges;
}

static bool is_tentative(const json_t *node)
{
    return !value_is(node, "type", "object") || value_is_true(node, "conditional");
}

static char *describe_kind(const json_t *node)
{
    const char *kind = value_text(node, "kind");
    if (!is_tentative(node))
        return text_copy(kind);
    return text_format("%s%s(%s)", kind, *kind ? " " : "",
                       value_is(node, "type", "object") ? "conditional" : value_text(node, "type"));
}

static void write_grid(struct page *page, const json_t *graph)
{
    json_auto_t *edges = distinct_edges(graph);
    json_auto_t *needs = json_object();
    size_t index;
    json_t *entry;
    json_array_foreach (edges, index, entry) {
        const char *from = value_text(entry, "from");
        if (!json_object_get(needs, from))
            json_object_set_new(needs, from, json_array());
        json_array_append_new(json_object_get(needs, from),
                              json_sprintf("%s%s", value_text(entry, "to"),
                                           value_is_true(entry, "late") ? " (set later)" : ""));
    }

    AUTO_GRID grid = {0};
    grid_add(&grid, "NODE", "KIND", "NEEDS");
    json_auto_t *indexes = index_nodes(graph);
    json_array_foreach (json_object_get(graph, "order"), index, entry) {
        const char *id = json_string_value(entry);
        AUTO_FREE char *kind =
            describe_kind(json_array_get(json_object_get(graph, "nodes"), index_of(indexes, id)));
        AUTO_FREE char *needed = json_strings_join(json_object_get(needs, id), ", ");
        grid_add(&grid, id, kind, needed);
    }
    grid_write(&grid, page);
}

void graph_write_text(struct page *page, const json_t *graphs)
{
    size_t index;
    json_t *graph;
    json_array_foreach (graphs, index, graph) {
        if (index > 0)
            page_end_line(page);
        page_line(page, STYLE_CYAN, "%s", value_text(graph, "name"));
        write_grid(page, graph);
    }
}

/* How a language draws one stack. Its nodes are named sSTACKnNODE, by their numbers. */
struct language {
    char *(*label)(const char *text);
    void (*start)(struct page *page, size_t stack, const char *label);
    void (*node)(struct page *page, const char *name, const char *id, const char *kind,
                 bool is_dashed);
    void (*edge)(struct page *page, const char *from, const char *to, bool is_dashed);
    const char *end;
};

static char *node_name(size_t stack, const json_t *indexes, const char *id)
{
    return text_format("s%zun%zu", stack, index_of(indexes, id));
}

static void draw_stack(struct page *page, const struct language *language, const json_t *graph,
                       size_t stack)
{
    AUTO_FREE char *title = language->label(value_text(graph, "name"));
    language->start(page, stack, title);

    json_auto_t *indexes = index_nodes(graph);
    size_t index;
    json_t *entry;
    json_array_foreach (json_object_get(graph, "nodes"), index, entry) {
        AUTO_FREE char *name = node_name(stack, indexes, value_text(entry, "id"));
        AUTO_FREE char *kind = describe_kind(entry);
        AUTO_FREE char *id_label = language->label(value_text(entry, "id"));
        AUTO_FREE char *kind_label = language->label(kind);
        language->node(page, name, id_label, kind_label, is_tentative(entry));
    }

    json_auto_t *edges = distinct_edges(graph);
    json_array_foreach (edges, index, entry) {
        AUTO_FREE char *needed = node_name(stack, indexes, value_text(entry, "to"));
        AUTO_FREE char *waiting = node_name(stack, indexes, value_text(entry, "from"));
        language->edge(page, needed, waiting, value_is_true(entry, "late"));
    }
    page_line(page, STYLE_PLAIN, "  %s", language->end);
}

/* Graphviz reads entities in labels, as well as backslash escapes. */
static char *dot_label(const char *text)
{
    AUTO_FREE char *shown = page_escape(text);
    AUTO_BUFFER out = {0};
    for (const char *at = shown; *at; at++) {
        if (*at == '"' || *at == '\\')
            buffer_add_char(&out, '\\');
        buffer_add_char(&out, *at);
        if (*at == '&')
            buffer_add_text(&out, "amp;");
    }
    return buffer_take(&out);
}

static void dot_start(struct page *page, size_t stack, const char *label)
{
    page_line(page, STYLE_PLAIN, "  subgraph cluster_%zu {", stack);
    page_line(page, STYLE_PLAIN, "    label=\"%s\";", label);
}

static void dot_node(struct page *page, const char *name, const char *id, const char *kind,
                     bool is_dashed)
{
    page_line(page, STYLE_PLAIN, "    %s [label=\"%s\\n%s\"%s];", name, id, kind,
              is_dashed ? ", style=\"rounded,dashed\"" : "");
}

static void dot_edge(struct page *page, const char *from, const char *to, bool is_dashed)
{
    page_line(page, STYLE_PLAIN, "    %s -> %s%s;", from, to, is_dashed ? " [style=dashed]" : "");
}

void graph_write_dot(struct page *page, const json_t *graphs)
{
    static const struct language dot = {dot_label, dot_start, dot_node, dot_edge, "}"};
    page_line(page, STYLE_PLAIN, "digraph stacks {");
    page_line(page, STYLE_PLAIN, "  rankdir=LR;");
    page_line(page, STYLE_PLAIN, "  node [shape=box, style=rounded];");
    for (size_t i = 0; i < json_array_size(graphs); i++)
        draw_stack(page, &dot, json_array_get(graphs, i), i);
    page_line(page, STYLE_PLAIN, "}");
}

/* A label is read as HTML and as Markdown, so all but plainly harmless ASCII becomes an entity. */
static char *mermaid_label(const char *text)
{
    AUTO_FREE char *shown = page_escape(text);
    AUTO_BUFFER out = {0};
    for (const unsigned char *at = (unsigned char *)shown; *at; at++) {
        if (*at > 0x7f || isalnum(*at) || strchr(" -./()", *at))
            buffer_add_char(&out, (char)*at);
        else
            buffer_printf(&out, "#%d;", *at);
    }
    return buffer_take(&out);
}

static void mermaid_start(struct page *page, size_t stack, const char *label)
{
    page_line(page, STYLE_PLAIN, "  subgraph s%zu[\"%s\"]", stack, label);
}

static void mermaid_node(struct page *page, const char *name, const char *id, const char *kind,
                         bool is_dashed)
{
    page_line(page, STYLE_PLAIN, "    %s[\"%s<br>%s\"]%s", name, id, kind,
              is_dashed ? ":::tentative" : "");
}

static void mermaid_edge(struct page *page, const char *from, const char *to, bool is_dashed)
{
    page_line(page, STYLE_PLAIN, "    %s %s %s", from, is_dashed ? "-.->" : "-->", to);
}

void graph_write_mermaid(struct page *page, const json_t *graphs)
{
    static const struct language mermaid = {mermaid_label, mermaid_start, mermaid_node,
                                            mermaid_edge, "end"};
    page_line(page, STYLE_PLAIN, "flowchart LR");
    page_line(page, STYLE_PLAIN, "  classDef tentative stroke-dasharray: 4 4");
    for (size_t i = 0; i < json_array_size(graphs); i++)
        draw_stack(page, &mermaid, json_array_get(graphs, i), i);
}
