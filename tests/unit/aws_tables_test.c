/* Holds every kind's table against the API's model, so that a misspelt name cannot hide in it. */
#include "aws/driver/description.h"
#include "aws/driver/openapi.h"
#include "tests/unit/support/check.h"

struct audit {
    const struct aws_description *description;
    json_t *faults;
};

static void require(struct audit *audit, bool holds, const char *where, const char *name)
{
    if (!holds)
        json_array_append_new(audit->faults,
                              json_sprintf("%s: %s: %s", audit->description->table->kind,
                                           where ? where : "a hook", name));
}

static void require_field(struct audit *audit, const char *where, const char *path)
{
    require(audit, openapi_at(audit->description->fields_schema, path), where, path);
}

static void require_fields(struct audit *audit, const char *where, const char *paths)
{
    for (struct words each = {.rest = paths}; words_next(&each);)
        require_field(audit, where, each.word);
}

static void require_sources(struct audit *audit, const char *where, const char *bindings,
                            const json_t *schema)
{
    for (struct bindings each = {.words.rest = bindings}; schema && bindings_next(&each);)
        if (source_is_path(each.source))
            require(audit, openapi_at(schema, each.source), where, each.source);
}

/* A step with a hook may bind names that only the hook knows. */
static void audit_step(struct audit *audit, const struct aws_step *step, bool gives_each)
{
    if (!step->operation || strchr(step->operation, ':'))
        return;
    const struct spelling *spelling = &audit->description->spelling;
    json_auto_t *request = aws_request_schema(spelling, step);
    json_auto_t *reply = aws_reply_schema(spelling, step);
    require(audit, request, "not in the model", step->operation);
    if (!request || step->run)
        return;

    require_sources(audit, step->operation, step->sends, audit->description->fields_schema);
    for (struct bindings each = {.words.rest = step->sends}; !step->adjust && bindings_next(&each);)
        require(audit, openapi_at(request, each.target), step->operation, each.target);

    const json_t *found = openapi_at(reply, step->at ? step->at : "");
    require(audit, found, step->operation, step->at);
    if (gives_each && json_object_get(found, "items"))
        found = json_object_get(found, "items");
    require_sources(audit, step->operation, step->gives, found);
    require_sources(audit, step->operation, step->status, found);
}

static void audit_given_fields(struct audit *audit, const struct aws_step *step)
{
    for (struct bindings each = {.words.rest = step->gives}; bindings_next(&each);)
        require_field(audit, step->operation, each.target);
}

static void audit_settings(struct audit *audit, const struct aws_table *table)
{
    FOR_SETTINGS (setting, table) {
        audit_step(audit, &setting->get, false);
        audit_step(audit, &setting->put, false);
        audit_step(audit, &setting->remove, false);
        audit_step(audit, &setting->change, false);
        audit_given_fields(audit, &setting->get);
        require_fields(audit, "a setting's fields", setting->fields);
        require_fields(audit, "a setting's items", setting->each);
    }
    if (table->tagging) {
        audit_step(audit, &table->tagging->get, false);
        audit_step(audit, &table->tagging->put, false);
        audit_step(audit, &table->tagging->drop, false);
        require_field(audit, "tags", audit->description->tags_path);
    }
}

static void audit_rows(struct audit *audit, const struct aws_table *table)
{
    FOR_ROWS (row, table->fields, path) {
        if (!row->refusal)
            require_field(audit, "no such field", row->path);
        json_auto_t *value =
            row->default_json ? json_loads(row->default_json, JSON_DECODE_ANY, NULL) : NULL;
        require(audit, !row->default_json || value, "the default is not JSON", row->path);
    }
    FOR_ROWS (row, table->references, fills) {
        AUTO_FREE char *target = aws_reference_target(row);
        require_field(audit, "a reference fills no field", target);
        const struct aws_table *other = aws_table_named(row->kind);
        if (other && row->value)
            require(audit, openapi_at(aws_describe(other)->schema, row->value), row->kind,
                    row->value);
    }
    require_fields(audit, "key", table->key);
    require_fields(audit, "name", table->name_path);
    require_fields(audit, "observes", table->observes);
}

static json_t *faults_of(const struct aws_table *table)
{
    struct audit audit = {aws_describe(table), json_array()};
    const struct aws_step *steps[] = {&table->create, &table->read, &table->search, &table->list,
                                      &table->destroy};
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        audit_step(&audit, steps[i], true);
    if (table->job)
        audit_step(&audit, &table->job->get, false);
    audit_given_fields(&audit, &table->read);
    audit_settings(&audit, table);
    audit_rows(&audit, table);

    json_auto_t *raw = table->read.run ? NULL : aws_raw_schema(audit.description);
    require_sources(&audit, "identity", table->identity, raw);
    require_sources(&audit, "incarnation", table->incarnation, raw);
    require_sources(&audit, "arn", table->arn, raw);
    require_sources(&audit, "state", table->states.path, raw);
    require_sources(&audit, "reason", table->states.reason, raw);
    require_sources(&audit, "tags", table->tagging ? table->tagging->read : NULL, raw);
    bool has_key = table->key || table->make_key;
    require(&audit, !has_key || table->locate || aws_step_exists(&table->search), "finding",
            "a key needs `locate` or `search`");
    require(&audit, has_key || (table->tagging && aws_step_exists(&table->list)), "finding",
            "a kind with no key needs tags and `list`");
    return audit.faults;
}

static void every_table_agrees_with_the_model(void **state)
{
    json_auto_t *faults = json_array();
    for (size_t i = 0; aws_table_at(i); i++) {
        json_auto_t *more = faults_of(aws_table_at(i));
        json_array_extend(faults, more);
    }
    for (size_t i = 0; i < json_array_size(faults); i++)
        print_error("%s\n", json_string_value(json_array_get(faults, i)));
    assert_int_equal(json_array_size(faults), 0);
}

static void a_misspelt_binding_is_found(void **state)
{
    static struct aws_table table;
    table = *aws_table_named("iam/Role");
    table.destroy.sends = "rollName=$name";
    json_auto_t *faults = faults_of(&table);
    assert_json(faults, "['Role: DeleteRole: rollName']");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_table_agrees_with_the_model),
        cmocka_unit_test(a_misspelt_binding_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
