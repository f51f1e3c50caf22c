/* A file's life: its bytes are decoded, then parsed once. */
#include "base/input_error.h"
#include "base/json.h"
#include "base/text.h"
#include "graph/yaml/internal.h"

struct yaml_file *yaml_file_read(const char *name, const char *bytes, size_t length, json_t *errors)
{
    struct yaml_file *file = NEW(struct yaml_file);
    struct error err;
    file->name = text_mend_utf8(name);
    if (!yaml_decode(file, bytes, length, &err)) {
        json_array_append_new(errors, error_to_json(&err));
        return file;
    }
    yaml_respell_json(file);
    json_auto_t *found = json_array(); /* the limit on errors is for each file */
    yaml_read_documents(file, found);
    json_array_extend(errors, found);
    return file;
}

void yaml_file_free(struct yaml_file *file)
{
    if (!file)
        return;
    for (size_t i = 0; i < file->document_count; i++)
        json_decref(file->documents[i].value);
    free(file->documents);
    for (size_t i = 0; i < file->place_count; i++) {
        for (size_t m = 0; m < file->places[i]->member_count; m++)
            free(file->places[i]->members[m].key);
        free(file->places[i]->members);
        free(file->places[i]);
    }
    free(file->places);
    free(file->line_starts);
    free(file->text);
    free(file->name);
    free(file);
}

bool yaml_read_value(const char *name, const char *bytes, size_t length, json_t **ret,
                     struct error *err)
{
    json_auto_t *errors = json_array();
    CLEANUP(yaml_file_free_at) struct yaml_file *file = yaml_file_read(name, bytes, length, errors);
    if (json_array_size(errors)) {
        input_error_from_json(json_array_get(errors, 0), err);
        return false;
    }
    *ret = file->document_count ? json_share(file->documents[0].value) : json_null();
    return true;
}
