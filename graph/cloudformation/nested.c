/* A nested stack is read from its local file, and its resources become nodes of the outer graph. */
#include "base/file.h"
#include "graph/cloudformation/internal.h"
#include "graph/limits.h"

#include <libgen.h>
#include <string.h>

enum { MOST_STACKS = 2500 };

/* In an assembly the URL ends in the key of an asset. */
static const char *asset_named_in(const json_t *assets, const json_t *url)
{
    AUTO_FREE char *text = value_to_cel(url);
    for (size_t i = 0; i < json_array_size(assets); i++) {
        const json_t *asset = json_array_get(assets, i);
        if (strstr(text, json_text_at(asset, "key")))
            return json_text_at(asset, "path");
    }
    return NULL;
}

static bool find_file(struct template_stack *stack, struct written resource, char **ret,
                      struct error *err)
{
    const json_t *artifact = stack->conversion->source->artifact;
    json_auto_t *url =
        evaluate(stack, written_member(written_member(resource, "Properties"), "TemplateURL"));
    const char *path = asset_named_in(json_at(artifact, "assets"), url);
    if (path)
        return path_within(json_text_at(artifact, "root"), json_text_at(artifact, "folder"), path,
                           ret, err);
    path = json_string_value(json_object_get(json_at(resource.value, "Metadata"), "aws:asset:path"))
               ?: json_string_value(url);
    if (!path || strstr(path, "://")) {
        error_format(err, ERROR_INVALID,
                     "a nested template in S3 needs the CloudFormation service");
        return error_hint(
            err,
            "give TemplateURL the path of a local file, as for \"aws cloudformation package\"");
    }
    AUTO_FREE char *own_path = text_copy(stack->file->name);
    const char *folder = dirname(own_path);
    if (artifact)
        return path_within(json_text_at(artifact, "root"), folder, path, ret, err);
    *ret = *path == '/' ? text_copy(path) : text_format("%s/%s", folder, path);
    return true;
}

static bool check_depth(const struct template_stack *stack, struct error *err)
{
    size_t depth = 1;
    for (const struct template_stack *outer = stack; outer->parent; outer = outer->parent)
        depth++;
    return (depth <= LIMIT_STACK_DEPTH && stack->conversion->stack_count < MOST_STACKS) ||
           error_set(err, ERROR_LIMIT,
                     "stacks nest beyond the limit of %d levels, or of %d stacks; does a template "
                     "hold itself?",
                     LIMIT_STACK_DEPTH, MOST_STACKS);
}

static struct yaml_file *read_file(struct template_stack *stack, struct written resource)
{
    AUTO_FREE char *path = NULL;
    AUTO_BUFFER bytes = {0};
    struct error err;
    if (!check_depth(stack, &err) || !find_file(stack, resource, &path, &err) ||
        !file_read(path, LIMIT_FILE_BYTES, &bytes, &err)) {
        json_decref(refuse_for(stack, resource, &err));
        return NULL;
    }
    stack->conversion->work += bytes.length;
    struct yaml_file *file =
        project_parse_file(stack->conversion->project, path, buffer_text(&bytes), bytes.length,
                           stack->conversion->diagnostics);
    if (file->document_count == 1 && file->documents[0].is_template)
        return file;
    complain(stack, resource, NULL, "%s is not a template that can be read", path);
    return NULL;
}

static struct template_stack *open_child(struct template_stack *stack, const char *id,
                                         struct written resource)
{
    struct written properties = written_member(resource, "Properties");
    check_keys(stack, properties, "TemplateURL Parameters Tags TimeoutInMinutes NotificationARNs");
    for (struct words name = {.rest = "Tags TimeoutInMinutes NotificationARNs"}; words_next(&name);)
        if (!json_is_blank(written_member(properties, name.word).value))
            warn_at(stack, written_member(properties, name.word),
                    "the %s of the nested stack %s have no effect", name.word, id);
    struct yaml_file *file =
        stack->conversion->work > LIMIT_RENDERED_BYTES ? NULL : read_file(stack, resource);
    if (!file)
        return NULL;

    json_t *awaited_before = stack->awaited;
    json_auto_t *awaited = json_copy(stack->inherited);
    stack->awaited = awaited;
    json_t *arguments = evaluate(stack, written_member(properties, "Parameters"));
    await_dependencies(stack, resource);
    stack->awaited = awaited_before;
    struct template_stack *child = stack_open(stack->conversion, stack, file, file->documents,
                                              text_format("%s%s/", stack->prefix, id), arguments);
    json_array_extend(child->inherited, awaited);
    child->is_retained = stack->is_retained || is_retained(stack, resource);

    const char *name;
    json_t *value;
    json_object_foreach (arguments, name, value)
        if (!written_entry(child, "Parameters", name).value)
            json_decref(refuse_name(stack,
                                    written_member(written_member(properties, "Parameters"), name),
                                    "parameter in the nested template named", name,
                                    written_section(child, "Parameters").value));
    return child;
}

struct template_stack *nested_stack(struct template_stack *stack, const char *id)
{
    struct conversion *conversion = stack->conversion;
    struct written resource = written_entry(stack, "Resources", id);
    const json_t *known = json_object_get(stack->children, id);
    if (json_is_null(known))
        complain(stack, resource, NULL,
                 "the parameters of the nested stack %s depend on its own outputs", id);
    if (known)
        return json_is_integer(known) ? conversion->stacks[json_integer_value(known)] : NULL;

    json_object_set_new(stack->children, id, json_null());
    struct template_stack *child = open_child(stack, id, resource);
    size_t index = 0;
    while (child && conversion->stacks[index] != child)
        index++;
    json_object_set_new(stack->children, id,
                        child ? json_integer((json_int_t)index) : json_false());
    return child;
}
