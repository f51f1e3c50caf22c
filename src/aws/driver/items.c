/* Writes a setting whose items are attached one by one. */
#include "aws/driver/operations.h"

/* As [{key?, item}], whether the field is a list, a map or a single value. */
static json_t *entries_of(const struct aws_setting *setting, const json_t *spec)
{
    json_t *value = json_at(spec, setting->each);
    json_t *entries = json_array();
    const char *key;
    size_t index;
    json_t *item;
    if (aws_setting_is_map(setting))
        json_object_foreach (value, key, item)
            json_array_append_new(entries, json_pack("{ss, sO}", "key", key, "item", item));
    else if (json_is_array(value))
        json_array_foreach (value, index, item)
            json_array_append_new(entries, json_pack("{sO}", "item", item));
    else if (!json_is_blank(value))
        json_array_append_new(entries, json_pack("{sO}", "item", value));
    return entries;
}

static bool is_same_item(const struct aws_setting *setting, const json_t *want, const json_t *have)
{
    if (aws_setting_is_map(setting))
        return json_same(json_at(want, "key"), json_at(have, "key"));
    const json_t *wanted_item = json_at(want, "item");
    const json_t *held_item = json_at(have, "item");
    if (!setting->item_key)
        return aws_meets(wanted_item, held_item);
    for (struct words each = {.rest = setting->item_key}; words_next(&each);)
        if (!aws_meets(json_at(wanted_item, each.word), json_at(held_item, each.word)))
            return false;
    return true;
}

static bool needs_writing(const struct aws_task *task, const struct aws_setting *setting,
                          const json_t *want, const json_t *have)
{
    if (aws_setting_is_map(setting)) {
        AUTO_BUFFER path = {0};
        buffer_add_text(&path, setting->each);
        path_add_key(&path, json_text_at(want, "key"));
        return aws_changed(task, buffer_text(&path));
    }
    const struct aws_field *row = aws_field_row(task->table, setting->each);
    bool is_exact = row && (row->traits & FIELD_EXACT);
    return !aws_meets(want, have) || (is_exact && !aws_meets(have, want));
}

static bool write_entry(struct aws_task *task, const struct aws_setting *setting,
                        const struct aws_step *step, const json_t *entry, struct error *err)
{
    aws_set_variable(task, "key", json_share(json_at(entry, "key")));
    aws_set_variable(task, "item", json_share(json_at(entry, "item")));
    return aws_write_step(task, setting, step, err);
}

static bool remove_items(struct aws_task *task, const struct aws_setting *setting,
                         const json_t *wanted, const json_t *held, struct error *err)
{
    size_t index;
    json_t *entry;
    json_array_foreach (held, index, entry) {
        bool stays = false;
        for (size_t i = 0; !stays && i < json_array_size(wanted); i++)
            stays = is_same_item(setting, json_array_get(wanted, i), entry);
        if (!stays && !write_entry(task, setting, &setting->remove, entry, err))
            return false;
    }
    return true;
}

static bool put_items(struct aws_task *task, const struct aws_setting *setting,
                      const json_t *wanted, const json_t *held, struct error *err)
{
    size_t index;
    json_t *entry;
    json_array_foreach (wanted, index, entry) {
        const json_t *old = NULL;
        for (size_t i = 0; !old && i < json_array_size(held); i++)
            if (is_same_item(setting, entry, json_array_get(held, i)))
                old = json_array_get(held, i);
        if (old && !needs_writing(task, setting, entry, old))
            continue;
        aws_set_variable(task, "old", json_share(json_at(old, "item")));
        bool is_change = old && aws_step_exists(&setting->change);
        if (!write_entry(task, setting, is_change ? &setting->change : &setting->put, entry, err))
            return false;
    }
    return true;
}

bool aws_write_items(struct aws_task *task, const struct aws_setting *setting, struct error *err)
{
    json_auto_t *wanted = entries_of(setting, task->spec);
    json_auto_t *held = entries_of(setting, task->observed);
    if (setting->puts_first)
        return put_items(task, setting, wanted, held, err) &&
               remove_items(task, setting, wanted, held, err);
    return remove_items(task, setting, wanted, held, err) &&
           put_items(task, setting, wanted, held, err);
}
