/* Values of other stacks: those given with this one, then the store's, then CloudFormation's. */
#include "graph/cloudformation/internal.h"

json_t *exports_of(struct template_stack *stack)
{
    json_t *exports = json_object();
    const char *name;
    json_t *output;
    json_object_foreach ((json_t *)written_section(stack, "Outputs").value, name, output) {
        struct written entry = written_entry(stack, "Outputs", name);
        struct written export = written_member(written_member(entry, "Export"), "Name");
        json_auto_t *text =
            export.value && is_included(stack, entry) ? evaluate_now(stack, export) : NULL;
        if (json_is_string(text))
            json_object_set_new(exports, json_string_value(text), json_string(name));
    }
    return exports;
}

char *read_stack(struct conversion *conversion, const char *name)
{
    char *id = text_format("stack_%s", name);
    if (!json_object_get(conversion->parts, id)) {
        json_object_set_new(conversion->parts, id, json_pack("[s]", id));
        append_node(conversion,
                    json_pack("{ss, s{ss, ss, s{ss}}}", "id", id, "externalRef", "apiVersion",
                              STACKCTL_GROUP "/v1alpha1", "kind", "ResourceGraph", "metadata",
                              "name", name),
                    conversion->stacks[0]->origin);
    }
    return id;
}

static json_t *read_output(struct conversion *conversion, const char *stack, const char *output)
{
    AUTO_FREE char *id = read_stack(conversion, stack);
    AUTO_FREE char *variable = template_variable(id);
    json_auto_t *name = json_string(output);
    AUTO_FREE char *quoted = value_to_cel(name);
    return expression_new(SORT_TEXT, "string(%s.status.outputs[%s])", variable, quoted);
}

static bool stored_outputs(const struct conversion *conversion, json_t **ret, struct error *err)
{
    AUTO_FREE char *prefix =
        stack_name(conversion->project->scope, conversion->project->namespace, NULL, "");
    return conversion->account->stored_outputs(conversion->account->context, prefix, ret, err);
}

static bool is_given(const struct conversion *conversion, const char *name)
{
    for (size_t i = 0; i < conversion->peer_count; i++)
        if (text_equal(conversion->peers[i].name, name))
            return true;
    return false;
}

/* NULL if no stack that was given exports it. */
static json_t *import_from_peer(struct conversion *conversion, const char *name)
{
    for (size_t i = 0; i < conversion->peer_count; i++) {
        struct conversion *peer = &conversion->peers[i];
        bool is_near = peer != conversion && peer->root &&
                       (!conversion->account || json_equal(peer->aws, conversion->aws));
        json_auto_t *exports = is_near ? exports_of(peer->root) : NULL;
        if (json_object_get(exports, name))
            return read_output(conversion, peer->name,
                               json_string_value(json_object_get(exports, name)));
    }
    return NULL;
}

json_t *import_value(struct template_stack *stack, struct written argument)
{
    struct conversion *conversion = stack->conversion;
    json_auto_t *text = evaluate_now(stack, argument);
    const char *name = json_string_value(text);
    if (text && !name)
        return refuse(stack, argument, NULL, "expected the name of an export");
    json_t *value = name ? import_from_peer(conversion, name) : NULL;
    if (value || !name || !conversion->account)
        return value ?: not_known(stack, "imported");

    const char *region = json_text_at(conversion->aws, "region");
    json_auto_t *stored = NULL;
    struct error err;
    if (!stored_outputs(conversion, &stored, &err))
        return refuse_for(stack, argument, &err);
    const char *other;
    json_t *outputs;
    json_object_foreach (stored, other, outputs) {
        const json_t *key = json_object_get(
            json_object_get(json_object_get(outputs, EXPORTS_OUTPUT), region), name);
        if (json_is_string(key) && !is_given(conversion, other))
            return read_output(conversion, other, json_string_value(key));
    }
    return conversion->account->export(conversion->account->context, region, name, &value, &err)
               ? value
               : refuse_for(stack, argument, &err);
}

json_t *import_output(struct template_stack *stack, struct written argument)
{
    struct conversion *conversion = stack->conversion;
    check_keys(stack, argument, "StackName OutputName Region RoleArn");
    json_auto_t *given = evaluate_now(stack, written_member(argument, "StackName"));
    json_auto_t *output = evaluate_now(stack, written_member(argument, "OutputName"));
    json_auto_t *region = evaluate_now(stack, written_member(argument, "Region"));
    const char *name = json_string_value(given);
    if ((given && !name) || (output && !json_is_string(output)))
        return refuse(stack, argument, NULL,
                      "Fn::GetStackOutput needs a StackName and an OutputName");
    if (name && output && is_given(conversion, name))
        return read_output(conversion, name, json_string_value(output));
    if (!name || !output || !conversion->account)
        return not_known(stack, "imported");

    json_auto_t *stored = NULL;
    json_t *value = NULL;
    struct error err;
    if (!stored_outputs(conversion, &stored, &err))
        return refuse_for(stack, argument, &err);
    if (json_object_get(stored, name))
        return read_output(conversion, name, json_string_value(output));
    if (written_member(argument, "RoleArn").value)
        return refuse(stack, argument, "pass the value as a parameter",
                      "an output of a CloudFormation stack cannot be read through a RoleArn");
    const char *asked = json_string_value(region) ?: json_text_at(conversion->aws, "region");
    return conversion->account->output(conversion->account->context, asked, name,
                                       json_string_value(output), &value, &err)
               ? value
               : refuse_for(stack, argument, &err);
}
