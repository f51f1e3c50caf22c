/* Any bytes as an input file: read, compiled, described, expanded, saved and written back. */
#include "base/json.h"
#include "base/placeholder.h"
#include "graph/describe.h"
#include "graph/expansion.h"
#include "graph/lifecycle.h"
#include "graph/yaml/yaml.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds)
{
    if (!holds)
        abort();
}

static void check_round_trip(const json_t *manifest)
{
    json_auto_t *shown = placeholder_display(manifest), *back = NULL;
    AUTO_BUFFER text = {0};
    struct error err;
    yaml_write(&text, shown);
    /* A computed string may hold U+0000, which input may not. */
    if (yaml_read_value("written", text.data, text.length, &back, &err))
        require(json_same(shown, back));
}

static void settle(struct expansion *expansion, struct item *item, bool is_provisional)
{
    AUTO_LIFECYCLE lifecycle = {0};
    struct error err;
    require(lifecycle_read(item->manifest, &lifecycle, &err) || err.message[0]);
    require(expansion_is_ready(expansion, item, item->manifest, &err) || err.message[0]);
    expansion_missing_field(expansion, item, item->manifest);
    expansion_locate(expansion, item, "metadata.name");
    check_round_trip(item->manifest);

    bool is_selection = json_at(item->manifest, "metadata.selector");
    json_auto_t *view =
        is_selection ? json_pack("[O]", item->manifest) : json_share(item->manifest);
    expansion_settle(expansion, item, view, is_provisional);
}

static void expand(const struct stack *stack, bool is_provisional)
{
    json_auto_t *aws = json_pack("{s:s}", "region", "eu-west-1"), *errors = json_array();
    json_auto_t *seen = json_object();
    CLEANUP(expansion_free_at) struct expansion *expansion = expansion_new(stack, aws);
    for (struct item *item; (item = expansion_next(expansion));) {
        if (!item->manifest)
            continue;
        for (size_t i = 0; i < json_array_size(item->dependencies); i++)
            require(
                json_object_get(seen, json_string_value(json_array_get(item->dependencies, i))));
        json_object_set_new(seen, item->key, json_true());
        settle(expansion, item, is_provisional);
    }
    json_decref(expansion_outputs(expansion, errors));
    json_decref(expansion_conditions(expansion, NULL, NULL, errors));
    json_decref(expansion_unreached(expansion));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    json_auto_t *errors = json_array();
    json_auto_t *settings = size % 8 ? NULL : json_pack("[s]", "size=2");
    CLEANUP(project_free_at)
    struct project *project =
        project_new(&(struct project_options){.name = "plain", .secret_settings = settings});
    bool is_read = project_add_text(project, "input", (const char *)data, size, errors);
    bool is_sound = project_compile(project, errors) && is_read;
    require(is_sound == !json_array_size(errors));
    if (!is_sound)
        return 0;

    json_decref(project_inputs(project));
    for (size_t i = 0; i < project_definition_count(project); i++)
        json_decref(stack_describe(project_definition(project, i)->sketch));
    for (size_t i = 0; i < project_stack_count(project); i++) {
        const struct stack *stack = project_stack(project, i);
        json_decref(stack_describe(stack));
        expansion_free(expansion_preview(stack, NULL));
        expand(stack, true);
        expand(stack, false);
    }
    return 0;
}
