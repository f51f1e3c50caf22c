#include "tests/unit/support/design.h"

#include "base/json.h"
#include "base/text.h"

static int pick_earlier(struct world *world, int slot)
{
    return slot && world_pick(world, 2) ? (int)world_pick(world, (unsigned)slot) : NO_SLOT;
}

static int pick_peer(const struct design *design, struct world *world)
{
    return design->has_cycles ? (int)world_pick(world, SLOT_COUNT) : NO_SLOT;
}

static int pick_kind(struct world *world)
{
    return (int)world_pick(world, world->is_awkward ? KIND_PIPE + 1 : KIND_PIPE);
}

static unsigned pick_colour(struct world *world)
{
    return world->is_awkward && world_pick(world, 8) == 0 ? POISON_COLOUR : world_pick(world, 3);
}

void design_make(struct design *design, struct world *world)
{
    *design = (struct design){.has_cycles = world_pick(world, 4) == 0};
    for (int i = 0; i < SLOT_COUNT; i++) {
        struct slot *slot = &design->slots[i];
        slot->is_present = i == 0 || world_pick(world, 4);
        slot->kind = world_pick(world, 2) && design->has_cycles ? KIND_NET : pick_kind(world);
        slot->name_version = world_pick(world, 3);
        slot->colour = pick_colour(world);
        slot->parent = pick_earlier(world, i);
        slot->used = pick_earlier(world, i);
        slot->peer = pick_peer(design, world);
        slot->retain = world_pick(world, 8) == 0;
        slot->protect = world_pick(world, 24) == 0;
    }
}

void design_edit(struct design *design, struct world *world)
{
    int index = (int)world_pick(world, SLOT_COUNT);
    struct slot *slot = &design->slots[index];
    switch (world_pick(world, 12)) {
    case 0:
    case 1:
        slot->is_present = index == 0 || !slot->is_present;
        break;
    case 2:
        slot->id_version = world_pick(world, 3);
        break;
    case 3:
    case 4:
        slot->name_version = world_pick(world, 3);
        break;
    case 5:
        slot->shape = !slot->shape;
        break;
    case 6:
        slot->parent = pick_earlier(world, index);
        break;
    case 7:
        slot->used = pick_earlier(world, index);
        slot->peer = pick_peer(design, world);
        break;
    case 8:
        slot->retain = !slot->retain && world_pick(world, 2);
        slot->protect = !slot->protect && world_pick(world, 6) == 0;
        break;
    case 9:
        slot->kind = pick_kind(world);
        break;
    default:
        slot->colour = pick_colour(world);
    }
}

int design_target(const struct design *design, int slot)
{
    return slot != NO_SLOT && design->slots[slot].is_present ? slot : NO_SLOT;
}

int design_peer(const struct design *design, int slot)
{
    int peer = design_target(design, design->slots[slot].peer);
    bool are_nets = peer != NO_SLOT && design->slots[slot].kind == KIND_NET &&
                    design->slots[peer].kind == KIND_NET;
    return are_nets && peer != slot ? peer : NO_SLOT;
}

char *design_node_id(const struct design *design, int slot)
{
    return text_format("n%dv%u", slot, design->slots[slot].id_version);
}

char *design_name(const struct design *design, int slot)
{
    const struct slot *wanted = &design->slots[slot];
    return wanted->kind == KIND_NET || !wanted->name_version
               ? NULL
               : text_format("s%d-%u", slot, wanted->name_version);
}

static json_t *id_expression(const struct design *design, int slot)
{
    if (design_target(design, slot) == NO_SLOT)
        return NULL;
    AUTO_FREE char *id = design_node_id(design, slot);
    return json_sprintf("${%s.status.id}", id);
}

static json_t *make_spec(const struct design *design, int index)
{
    const struct slot *slot = &design->slots[index];
    AUTO_FREE char *name = design_name(design, index);
    json_t *parent = id_expression(design, slot->parent);
    json_t *used = id_expression(design, slot->used);
    int peer = design_peer(design, index);

    /* A fixed field that is left out is no longer managed, so "none" has to be said. */
    return json_pack("{s:s*, s:i, s:o, s:o*, s:o*, s:o*}", "name", name, "shape", slot->shape + 1,
                     "parent", parent ? parent : json_string("ground"), "uses",
                     used ? json_pack("[o]", used) : NULL, "colour",
                     slot->colour ? json_sprintf("colour-%u", slot->colour) : NULL, "peerNames",
                     peer == NO_SLOT ? NULL : json_pack("[o]", json_sprintf("slot-%d", peer)));
}

json_t *design_document(const struct design *design)
{
    json_t *resources = json_array();
    json_t *outputs = json_object();
    for (int i = 0; i < SLOT_COUNT; i++) {
        const struct slot *slot = &design->slots[i];
        if (!slot->is_present)
            continue;
        AUTO_FREE char *id = design_node_id(design, i);
        json_t *annotations = json_pack("{s:s*, s:s*}", "stackctl.dev/deletion-policy",
                                        slot->retain ? "retain" : NULL, "stackctl.dev/protect",
                                        slot->protect ? "true" : NULL);
        json_array_append_new(resources,
                              json_pack("{s:s, s:{s:s, s:s, s:{s:o, s:o}, s:o}}", "id", id,
                                        "template", "apiVersion", MODEL_API_VERSION, "kind",
                                        world_kind_name(slot->kind), "metadata", "name",
                                        json_sprintf("slot-%d", i), "annotations", annotations,
                                        "spec", make_spec(design, i)));
        json_object_set_new(outputs, id, id_expression(design, i));
    }
    return json_pack("{s:s, s:s, s:{s:s}, s:{s:o, s:o}}", "apiVersion", "stackctl.dev/v1alpha1",
                     "kind", "ResourceGraph", "metadata", "name", "model", "spec", "resources",
                     resources, "outputs", outputs);
}
