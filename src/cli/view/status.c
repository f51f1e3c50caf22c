#include "cli/view/status.h"

#include "base/text.h"
#include "cli/view/values.h"

#include <stdint.h>
#include <sys/param.h>

#define NO_BRANCH SIZE_MAX

enum { DEEPEST_INDENT = 10, STATE_WIDTH = 10 };

/* One for each change, by its index. */
struct branch {
    const json_t *change;
    size_t parent;
    size_t first_child;
    size_t next_sibling;
    bool is_blocker;
    char *label; /* the tree's lines and the node's key; owned */
};

struct tree {
    struct branch *branches;
    size_t count;
    size_t first_root;
};

static bool is_unready(const json_t *change)
{
    return !value_is(change, "state", "ready") && !value_is(change, "state", "released") &&
           !value_is(change, "state", "superseded");
}

static bool descends_from(const struct tree *tree, size_t index, size_t ancestor)
{
    while (index != NO_BRANCH && index != ancestor)
        index = tree->branches[index].parent;
    return index == ancestor;
}

static void choose_parent(struct tree *tree, const json_t *indexes, size_t index)
{
    struct branch *branch = &tree->branches[index];
    branch->is_blocker = is_unready(branch->change);

    size_t position;
    json_t *key;
    json_array_foreach (json_object_get(branch->change, "dependsOn"), position, key) {
        const json_t *found = json_object_get(indexes, json_string_value(key));
        size_t needed = (size_t)json_integer_value(found);
        if (!found)
            continue;
        if (is_unready(tree->branches[needed].change))
            branch->is_blocker = false;
        /* Records from different runs can name each other. */
        if ((branch->parent == NO_BRANCH || needed > branch->parent) &&
            !descends_from(tree, needed, index))
            branch->parent = needed;
    }
}

static struct tree grow_tree(const json_t *changes)
{
    struct tree tree = {.count = json_array_size(changes), .first_root = NO_BRANCH};
    tree.branches = memory_allocate(tree.count, sizeof *tree.branches);
    json_auto_t *indexes = json_object();
    for (size_t i = 0; i < tree.count; i++) {
        const json_t *change = json_array_get(changes, i);
        tree.branches[i] =
            (struct branch){.change = change, .parent = NO_BRANCH, .first_child = NO_BRANCH};
        if (!value_is(change, "state", "superseded"))
            json_object_set_new(indexes, value_text(change, "node"), json_integer((json_int_t)i));
    }
    for (size_t i = 0; i < tree.count; i++)
        choose_parent(&tree, indexes, i);
    for (size_t i = tree.count; i-- > 0;) {
        size_t parent = tree.branches[i].parent;
        size_t *first = parent == NO_BRANCH ? &tree.first_root : &tree.branches[parent].first_child;
        tree.branches[i].next_sibling = *first;
        *first = i;
    }
    return tree;
}

static void release_tree(struct tree *tree)
{
    for (size_t i = 0; i < tree->count; i++)
        free(tree->branches[i].label);
    free(tree->branches);
}

/* In the order of the lines. */
static size_t next_branch(const struct tree *tree, size_t index)
{
    if (tree->branches[index].first_child != NO_BRANCH)
        return tree->branches[index].first_child;
    while (index != NO_BRANCH && tree->branches[index].next_sibling == NO_BRANCH)
        index = tree->branches[index].parent;
    return index == NO_BRANCH ? NO_BRANCH : tree->branches[index].next_sibling;
}

static char *draw_label(const struct tree *tree, const struct branch *branch)
{
    char *label = text_format("%s %s", branch->next_sibling == NO_BRANCH ? "└─" : "├─",
                              value_text(branch->change, "node"));
    for (size_t depth = 0; branch->parent != NO_BRANCH && depth < DEEPEST_INDENT; depth++) {
        branch = &tree->branches[branch->parent];
        AUTO_FREE char *rest = label;
        label = text_format("%s  %s", branch->next_sibling == NO_BRANCH ? " " : "│", rest);
    }
    return label;
}

static enum style state_style(const json_t *change)
{
    if (value_is(change, "state", "ready"))
        return STYLE_GREEN;
    if (value_is(change, "state", "failed") || value_is(change, "state", "missing"))
        return STYLE_RED;
    return is_unready(change) ? STYLE_YELLOW : STYLE_FAINT;
}

static void write_branch(struct page *page, const struct branch *branch, size_t kind_column,
                         size_t state_column)
{
    const json_t *change = branch->change;
    page_add(page, STYLE_PLAIN, "%s", branch->label);
    page_move_to(page, kind_column);
    page_add(page, STYLE_FAINT, "%s", value_text(change, "kind"));
    page_move_to(page, state_column);
    page_add(page, state_style(change), "%s", value_text(change, "state"));
    page_move_to(page, state_column + STATE_WIDTH + PAGE_GAP);
    page_add(page, STYLE_PLAIN, "%s", value_text(change, "id"));
    if (*value_text(change, "waitingFor"))
        page_add(page, STYLE_YELLOW, "  %s", value_text(change, "waitingFor"));
    if (value_is(change, "action", "update"))
        page_add(page, STYLE_YELLOW, "  (drifted)");
    if (branch->is_blocker)
        page_add(page, STYLE_RED, "  <- blocker");
    page_end_line(page);
}

void status_write_tree(struct page *page, const json_t *changes)
{
    CLEANUP(release_tree) struct tree tree = grow_tree(changes);
    size_t label_width = 0;
    size_t kind_width = 0;
    for (size_t i = 0; i < tree.count; i++) {
        struct branch *branch = &tree.branches[i];
        branch->label = draw_label(&tree, branch);
        label_width = MAX(label_width, page_width(branch->label));
        kind_width = MAX(kind_width, page_width(value_text(branch->change, "kind")));
    }
    for (size_t i = tree.first_root; i != NO_BRANCH; i = next_branch(&tree, i))
        write_branch(page, &tree.branches[i], label_width + PAGE_GAP,
                     label_width + PAGE_GAP + kind_width + PAGE_GAP);
}
