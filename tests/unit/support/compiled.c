#include "tests/unit/support/compiled.h"

#include <string.h>

static json_t *thing_schema(void *context, const char *api_version, const char *kind)
{
    if (!text_equal(kind, "Typed"))
        return NULL;
    return parse_json(
        "{'properties': {"
        "'spec': {'type': 'object', 'properties': {'name': {'type': 'string'},"
        " 'size': {'type': 'integer'}, 'tier': {'type': 'string', 'enum': ['small', 'large']}}},"
        "'status': {'type': 'object', 'properties': {'arn': {'type': 'string'},"
        " 'load': {'type': 'number'}, 'key': {'type': 'string', 'format': 'byte'},"
        " 'runs': {'type': 'array', 'items': {'type': 'object', 'properties': {"
        "  'by': {'type': 'string'}, 'at': {'type': 'string', 'format': 'date-time'}}}}}}}}");
}

static void check_thing(void *context, const json_t *manifest, json_t *problems)
{
    if (json_is_true(json_at(manifest, "spec.unsupported")))
        json_array_append_new(problems,
                              parse_json("{'path': 'spec.unsupported', 'message': 'no can do'}"));
}

static void add_links(const json_t *manifest, const char *path, bool is_late, json_t *links)
{
    const json_t *names = json_at(manifest, path);
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        const char *namespace = json_text_at(manifest, "metadata.namespace");
        AUTO_FREE char *alias =
            catalog_alias("test.dev", "Thing", namespace ? namespace : "", name ? name : "");
        json_array_append_new(
            links, json_pack("{s:s, s:s, s:b}", "alias", alias, "path", path, "late", is_late));
    }
}

static void thing_links(void *context, const json_t *manifest, json_t *links)
{
    add_links(manifest, "spec.needs", false, links);
    add_links(manifest, "spec.peers", true, links);
}

struct compiled compile_with(const char *text, struct project_options options)
{
    static const struct catalog catalog = {
        .schema = thing_schema, .check = check_thing, .links = thing_links};
    options.catalog = options.catalog ? options.catalog : &catalog;
    struct compiled compiled = {project_new(&options), json_array(), NULL};
    bool is_sound =
        project_add_text(compiled.project, "test.yaml", text, strlen(text), compiled.errors) &&
        project_compile(compiled.project, compiled.errors);
    assert_int_equal(is_sound, !json_array_size(compiled.errors));
    size_t count = project_stack_count(compiled.project);
    if (is_sound && count)
        compiled.expansion = expansion_new(project_stack(compiled.project, count - 1), NULL);
    return compiled;
}

struct compiled compile_soundly(const char *text)
{
    struct compiled compiled = compile_with(text, (struct project_options){.name = "plain"});
    AUTO_FREE char *errors = errors_text(compiled.errors);
    assert_string_equal(errors, "");
    return compiled;
}

void compiled_release(struct compiled *compiled)
{
    expansion_free(compiled->expansion);
    project_free(compiled->project);
    json_decref(compiled->errors);
}

char *errors_text(const json_t *errors)
{
    AUTO_BUFFER text = {0};
    for (size_t i = 0; i < json_array_size(errors); i++) {
        const json_t *error = json_array_get(errors, i);
        buffer_printf(&text, "%d:%d: ", (int)json_integer_value(json_at(error, "line")),
                      (int)json_integer_value(json_at(error, "column")));
        if (json_text_at(error, "node"))
            buffer_printf(&text, "%s: ", json_text_at(error, "node"));
        buffer_add_text(&text, json_text_at(error, "message"));
        if (json_text_at(error, "hint"))
            buffer_printf(&text, " (%s)", json_text_at(error, "hint"));
        buffer_add_char(&text, '\n');
    }
    return buffer_take(&text);
}

void check_refused(const char *text, const char *part, const char *file, int line)
{
    AUTO_COMPILED compiled = compile_with(text, (struct project_options){0});
    AUTO_FREE char *errors = errors_text(compiled.errors);
    check_contains(errors, part, file, line);
    if (json_array_size(compiled.errors) != 1)
        _assert_string_equal(errors, "exactly one error", file, line);
}

void settle_with_id(struct expansion *expansion, struct item *item)
{
    if (!item->manifest)
        return;
    json_auto_t *view = json_copy(item->manifest);
    json_object_set_new(view, "status", json_pack("{s:s+}", "id", "id-", item->key));
    expansion_settle(expansion, item, view, false);
}

void check_items(struct expansion *expansion, const char *expected, const char *file, int line)
{
    static const char *const signs[] = {[ITEM_OBJECT] = "",
                                        [ITEM_EXTERNAL] = "",
                                        [ITEM_SKIPPED] = "-",
                                        [ITEM_DEFERRED] = "?",
                                        [ITEM_BROKEN] = "!"};
    AUTO_BUFFER text = {0};
    for (struct item *item; (item = expansion_next(expansion));) {
        AUTO_FREE char *dependencies = json_strings_join(item->dependencies, ",");
        AUTO_FREE char *late = json_strings_join(item->late_links, ",");
        buffer_printf(&text, "%s%s%s", text.length ? " " : "", signs[item->type], item->key);
        if (item->manifest && (*dependencies || *late))
            buffer_printf(&text, "(%s%s%s)", dependencies, *late ? "~" : "", late);
        settle_with_id(expansion, item);
    }
    _assert_string_equal(buffer_text(&text), expected, file, line);
}

struct item *reach_item(struct expansion *expansion, const char *key)
{
    struct item *item;
    while ((item = expansion_next(expansion)) && !text_equal(item->key, key))
        settle_with_id(expansion, item);
    assert_non_null(item);
    return item;
}
