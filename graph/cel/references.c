/* Finds the variables that a program reads, and how far it relies on their fields. */
#include "base/json.h"
#include "graph/cel/names.h"

struct collector {
    struct cel_program *program;
    json_t *tested; /* by variable, the set of paths that a has() tests */
    /* Called for the whole of each chain of fields and indexes that starts at a free variable. */
    void (*visit)(struct collector *collector, const struct cel_node *chain,
                  const struct cel_node *root);
};

struct trail {
    const json_t *tested;
    struct buffer path;
    size_t required_length;
    bool is_guarded;
    bool is_builtin;
};

static void trail_release(struct trail *trail)
{
    buffer_release(&trail->path);
}

static bool is_access(const struct cel_node *node)
{
    return node->kind == NODE_SELECT || node->kind == NODE_HAS || node->kind == NODE_INDEX;
}

static bool add_step(struct buffer *path, const struct cel_node *access)
{
    if (access->kind != NODE_INDEX) {
        path_add_key(path, access->name);
        return true;
    }
    const struct cel_node *index = access->children[1];
    if (index->kind != NODE_LITERAL)
        return false;
    struct cel_value key = index->literal;
    if (key.kind == KIND_STRING && strlen(key.text.data) == key.text.length)
        path_add_key(path, key.text.data);
    else if (key.kind == KIND_INT && key.integer >= 0)
        path_add_index(path, (size_t)key.integer);
    else
        return false;
    return true;
}

/* Returns whether every step is constant. */
static bool follow(struct trail *trail, const struct cel_node *node)
{
    trail->is_builtin |= cel_resolve(node, NULL, NULL).kind == MEANS_TYPE;
    if (node->kind == NODE_NAME)
        return true;
    if (!follow(trail, node->children[0]) || !add_step(&trail->path, node))
        return false;

    if (node->is_optional || json_object_get(trail->tested, trail->path.data))
        trail->is_guarded = true;
    if (!trail->is_guarded)
        trail->required_length = trail->path.length;
    return true;
}

static void note_test(struct collector *collector, const struct cel_node *chain,
                      const struct cel_node *root)
{
    CLEANUP(trail_release) struct trail trail = {0};
    if (chain->kind != NODE_HAS || !follow(&trail, chain))
        return;
    if (!json_object_get(collector->tested, root->name))
        json_object_set_new(collector->tested, root->name, json_object());
    json_object_set_new(json_object_get(collector->tested, root->name), trail.path.data,
                        json_true());
}

static void note_reference(struct collector *collector, const struct cel_node *chain,
                           const struct cel_node *root)
{
    CLEANUP(trail_release)
    struct trail trail = {.tested = json_object_get(collector->tested, root->name)};
    follow(&trail, chain);

    struct cel_program *program = collector->program;
    const char *path = cel_pool_copy(&program->pool, trail.path.data, trail.path.length);
    *APPEND(program->references, program->reference_count) = (struct cel_reference){
        .name = root->name,
        .path = path,
        .required_path =
            trail.is_guarded ? cel_pool_copy(&program->pool, path, trail.required_length) : path,
        .offset = (size_t)(root->anchor - program->text),
        .is_builtin = trail.is_builtin,
    };
}

/* `chain` is the outermost access whose operands lead to `node`, or else `node` itself. */
static void walk(struct collector *collector, const struct cel_node *node,
                 const struct cel_node *chain, const struct cel_local *locals)
{
    if (node->kind == NODE_NAME && cel_resolve(node, locals, NULL).kind != MEANS_LOCAL)
        collector->visit(collector, chain, node);

    bool is_macro = node_is_macro(node);
    struct cel_local first = {.outer = locals, .name = is_macro ? node->variables[0] : NULL};
    struct cel_local second = {.outer = &first, .name = is_macro ? node->variables[1] : NULL};
    for (size_t i = 0; i < node->child_count; i++) {
        const struct cel_node *child = node->children[i];
        walk(collector, child, i == 0 && is_access(node) ? chain : child,
             i > 0 && is_macro ? &second : locals);
    }
}

void cel_collect_references(struct cel_program *program)
{
    json_auto_t *tested = json_object();
    walk(&(struct collector){program, tested, note_test}, program->root, program->root, NULL);
    walk(&(struct collector){program, tested, note_reference}, program->root, program->root, NULL);
}

const struct cel_reference *cel_references(const struct cel_program *program, size_t *count)
{
    *count = program->reference_count;
    return program->references;
}

static bool calls(const struct cel_node *node, const char *function)
{
    for (size_t i = 0; i < node->child_count; i++)
        if (calls(node->children[i], function))
            return true;
    return node->kind >= NODE_CALL && text_equal(node->name, function);
}

bool cel_program_calls(const struct cel_program *program, const char *function)
{
    return calls(program->root, function);
}
