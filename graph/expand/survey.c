#include "graph/expand/survey.h"

#include "base/json.h"
#include "base/placeholder.h"
#include "graph/expand/frame.h"
#include "graph/manifest.h"

static void note_stack_read(struct graph *graph, const json_t *reference)
{
    const char *namespace = json_text_at(reference, "metadata.namespace");
    const char *name = json_text_at(reference, "metadata.name");
    if (!namespace || !name || !manifest_is(reference, STACKCTL_GROUP, "ResourceGraph"))
        return;
    AUTO_FREE char *source = stack_name_beside(graph->name, namespace, name);
    json_strings_add(graph->reads_stacks, source);
}

static void examine_member(struct graph *graph, struct member *member,
                           struct diagnostics *diagnostics)
{
    const struct slot *slot = member->slot;
    const struct node *node = slot->node;
    /* One without expressions was checked whole with its blueprint. */
    if (node->body.field_count)
        node_check_manifest(slot->frame->blueprint, node, member->item.manifest,
                            (struct reporter){diagnostics, node->body.origin, member->key});
    if (node->is_external)
        note_stack_read(graph, member->item.manifest);
    graph->has_open_links |= unknown_within(member->item.manifest);
    member_find_links(member);
}

static void report_failures(struct graph *graph, struct diagnostics *diagnostics)
{
    struct expansion *survey = graph->survey;
    for (size_t i = 0; i < survey->notice_count; i++) {
        const struct item *notice = survey->notices[i];
        bool is_put_off = notice->type == ITEM_BROKEN && notice->problem->kind == ERROR_ABSENT &&
                          graph->blueprint->project->defers_missing_fields;
        graph->has_open_links |= notice->type == ITEM_DEFERRED || is_put_off;
        if (notice->type == ITEM_BROKEN && !is_put_off)
            report((struct reporter){diagnostics, {0}, notice->key}, "", notice->problem);
    }
    json_auto_t *failures = json_array();
    json_auto_t *outputs = expansion_outputs(survey, failures);
    struct error err;
    for (size_t i = 0; !survey->has_met_limit && i < json_array_size(failures); i++)
        diagnostics_add(diagnostics, json_share(json_array_get(failures, i)));
    if (!diagnostics->count && !expansion_spend_bytes(survey, outputs, &err))
        report((struct reporter){diagnostics, graph->blueprint->outputs.origin, "outputs"}, "",
               &err);
}

void survey_stack(struct graph *graph, struct diagnostics *diagnostics)
{
    struct expansion *survey = graph->survey = expansion_start(graph, EXPANSION_SURVEY, NULL);
    report_failures(graph, diagnostics);
    for (size_t i = 0; i < survey->members.count; i++)
        examine_member(graph, survey->members.items[i], diagnostics);
    survey_order_members(survey, diagnostics);

    json_object_clear(survey->aliases);
    json_object_clear(survey->identities);
}
