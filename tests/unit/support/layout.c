#include "tests/unit/support/layout.h"

#include "base/json.h"
#include "base/text.h"

#include <string.h>

static int pick_earlier(struct world *world, int plot)
{
    return plot && world_pick(world, 2) ? (int)world_pick(world, (unsigned)plot) : NO_PLOT;
}

static int pick_stack(struct world *world)
{
    return world_pick(world, 5) ? (int)world_pick(world, world_pick(world, 2) ? ACTOR_COUNT : 1)
                                : NOBODY;
}

/* Of two in a stack that ask for one port, the plot at `winner` keeps it. */
static void settle_ports(struct layout *layout, int winner, struct world *world)
{
    for (int i = 0; i < PLOT_COUNT; i++)
        if (i != winner && layout->plots[i].port &&
            layout->plots[i].stack == layout->plots[winner].stack &&
            layout->plots[i].port == layout->plots[winner].port) {
            layout->plots[i].port = world_pick(world, PORTS_IN_A_STACK + 1);
            settle_ports(layout, i, world);
        }
}

void layout_make(struct layout *layout, struct world *world)
{
    static const int kinds[] = {KIND_BOX,  KIND_VAULT, KIND_VAULT, KIND_TOPIC, KIND_NET,
                                KIND_ROLE, KIND_ROLE,  KIND_ROLE,  KIND_ROLE};
    *layout = (struct layout){0};
    for (int i = 0; i < PLOT_COUNT; i++) {
        struct plot *plot = &layout->plots[i];
        plot->stack = pick_stack(world);
        plot->kind = i ? kinds[world_pick(world, COUNT_OF(kinds))] : KIND_BOX;
        plot->port = world_pick(world, PORTS_IN_A_STACK + 1);
        plot->used = world_pick(world, 2) ? pick_earlier(world, i) : NO_PLOT;
        plot->box = pick_earlier(world, i);
        plot->retain = world_pick(world, 12) == 0;
        plot->protect = world_pick(world, 30) == 0;
        plot->reader = NOBODY;
        settle_ports(layout, i, world);
    }
}

static void edit_reader(struct layout *layout, int index, struct world *world)
{
    struct plot *plot = &layout->plots[index];
    AUTO_FREE char *name = layout_name(layout, index);
    bool may_read = plot->reader == NOBODY && world_find_named(world, KIND_VAULT, name);
    plot->reader = may_read ? (int)world_pick(world, ACTOR_COUNT) : NOBODY;
    plot->is_read_as_external = world_pick(world, 2);
    text_copy_into(plot->read_name, sizeof plot->read_name, name ?: "");
}

void layout_edit(struct layout *layout, struct world *world)
{
    int index = (int)world_pick(world, PLOT_COUNT);
    struct plot *plot = &layout->plots[index];
    switch (world_pick(world, 14)) {
    case 0:
    case 1:
    case 2:
        plot->stack = world_pick(world, 3) ? pick_stack(world) : NOBODY;
        break;
    case 3:
        plot->is_skipped = !plot->is_skipped && world_pick(world, 2);
        plot->retain |= world_pick(world, 4) == 0;
        break;
    case 4:
        plot->name_version = !plot->name_version;
        break;
    case 5:
        plot->shape = world_pick(world, 2) ? !plot->shape : plot->shape;
        break;
    case 6:
        plot->used = pick_earlier(world, index);
        break;
    case 7:
        plot->box = pick_earlier(world, index);
        break;
    case 8:
        plot->retain = !plot->retain && world_pick(world, 2);
        plot->protect = !plot->protect && world_pick(world, 5) == 0;
        break;
    case 9:
    case 10:
        plot->port = world_pick(world, PORTS_IN_A_STACK + 1);
        break;
    default:
        edit_reader(layout, index, world);
    }
    settle_ports(layout, index, world);
}

void layout_shuffle_ports(struct layout *layout, struct world *world)
{
    for (int i = 0; i < PLOT_COUNT; i++) {
        struct plot *plot = &layout->plots[i];
        if (plot->kind != KIND_ROLE || world_pick(world, 3) == 0)
            continue;
        if (world_pick(world, 4) == 0)
            plot->stack = plot->stack == NOBODY ? 0 : NOBODY;
        plot->port = 1 + world_pick(world, PORTS_IN_A_STACK);
        settle_ports(layout, i, world);
    }
}

static int if_beside(const struct layout *layout, int plot, int other)
{
    return other != NO_PLOT && layout->plots[other].stack == layout->plots[plot].stack ? other
                                                                                       : NO_PLOT;
}

static int box_of(const struct layout *layout, int plot)
{
    int box = layout->plots[plot].box;
    bool fits = box != NO_PLOT && layout->plots[box].kind == KIND_BOX &&
                layout->plots[plot].kind != KIND_BOX;
    return fits ? box : NO_PLOT;
}

int layout_used(const struct layout *layout, int plot)
{
    return if_beside(layout, plot, layout->plots[plot].used);
}

/* Odd plots spell their box's name out, as files often do, and so have no edge to it. */
int layout_own_box(const struct layout *layout, int plot)
{
    return plot % 2 ? NO_PLOT : if_beside(layout, plot, box_of(layout, plot));
}

bool layout_has_object(const struct layout *layout, int plot)
{
    int used = layout_used(layout, plot);
    int box = layout_own_box(layout, plot);
    return layout->plots[plot].stack != NOBODY && !layout->plots[plot].is_skipped &&
           (used == NO_PLOT || layout_has_object(layout, used)) &&
           (box == NO_PLOT || layout_has_object(layout, box));
}

int layout_port(const struct layout *layout, int plot)
{
    const struct plot *wanted = &layout->plots[plot];
    return wanted->kind == KIND_ROLE && wanted->port ? 10 * (wanted->stack + 1) + (int)wanted->port
                                                     : 0;
}

bool layout_reads(const struct layout *layout, int plot, int stack)
{
    return layout->plots[plot].reader == stack && layout->plots[plot].stack != stack;
}

char *layout_name(const struct layout *layout, int plot)
{
    const struct plot *wanted = &layout->plots[plot];
    return wanted->kind == KIND_NET ? NULL : text_format("p%d-%u", plot, wanted->name_version);
}

static json_t *make_spec(const struct layout *layout, int index)
{
    int used = layout_used(layout, index);
    int box = box_of(layout, index);
    AUTO_FREE char *name = layout_name(layout, index);
    AUTO_FREE char *box_name = box == NO_PLOT ? text_copy("none")
                               : layout_own_box(layout, index) == NO_PLOT
                                   ? layout_name(layout, box)
                                   : text_format("${p%d.spec.name}", box);
    /* Only what is set is managed, and an object that has moved may have had these. */
    return json_pack("{ss*, si, ss, ss, si, s[o*]}", "name", name, "shape",
                     layout->plots[index].shape + 1, "parent", "ground", "box", box_name, "port",
                     layout_port(layout, index), "uses",
                     used == NO_PLOT ? NULL : json_sprintf("${p%d.status.id}", used));
}

static json_t *make_node(const struct layout *layout, int index)
{
    const struct plot *plot = &layout->plots[index];
    AUTO_FREE char *id = text_format("p%d", index);
    return json_pack("{ss, so*, s{ss, ss, s{ss, s{ss*, ss*}}, so}}", "id", id, "includeWhen",
                     plot->is_skipped ? json_pack("[s]", "${false}") : NULL, "template",
                     "apiVersion", MODEL_API_VERSION, "kind", world_kind_name(plot->kind),
                     "metadata", "name", id, "annotations", "stackctl.dev/deletion-policy",
                     plot->retain ? "retain" : NULL, "stackctl.dev/protect",
                     plot->protect ? "true" : NULL, "spec", make_spec(layout, index));
}

static json_t *make_reader(const struct plot *plot, int index)
{
    json_t *node = json_pack("{so}", "id", json_sprintf("r%d", index));
    json_t *manifest = json_pack("{ss, ss, s{ss}}", "apiVersion", MODEL_API_VERSION, "kind",
                                 "Vault", "metadata", "name", plot->read_name);
    json_object_set_new(node, plot->is_read_as_external ? "externalRef" : "template", manifest);
    if (!plot->is_read_as_external) {
        json_put(manifest, "metadata.annotations",
                 json_pack("{ss}", "stackctl.dev/read-only", "true"));
        json_put(manifest, "spec.name", json_string(plot->read_name));
    }
    return node;
}

json_t *layout_document(const struct layout *layout, int stack)
{
    /* A stack needs a node, so each has one that no edit touches. */
    json_t *nodes = json_pack("[{ss, s{ss, ss, s{ss}, s{ss}}}]", "id", "base", "template",
                              "apiVersion", MODEL_API_VERSION, "kind", "Net", "metadata", "name",
                              "base", "spec", "parent", "ground");
    json_t *outputs = json_object();
    for (int i = 0; i < PLOT_COUNT; i++) {
        AUTO_FREE char *id = text_format("p%d", i);
        if (layout->plots[i].stack == stack) {
            json_array_append_new(nodes, make_node(layout, i));
            json_object_set_new(outputs, id, json_sprintf("${%s.status.id}", id));
        }
        if (layout_reads(layout, i, stack))
            json_array_append_new(nodes, make_reader(&layout->plots[i], i));
    }
    return json_pack("{ss, ss, s{ss}, s{so, so}}", "apiVersion", "stackctl.dev/v1alpha1", "kind",
                     "ResourceGraph", "metadata", "name", strchr(world_stack_name(stack), '/') + 1,
                     "spec", "resources", nodes, "outputs", outputs);
}
