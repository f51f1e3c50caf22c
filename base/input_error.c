#include "base/input_error.h"

#include "base/json.h"
#include "base/text.h"

struct position input_error_position(const json_t *error)
{
    return (struct position){json_text_at(error, "file"),
                             (int)json_integer_value(json_object_get(error, "line")),
                             (int)json_integer_value(json_object_get(error, "column"))};
}

void input_error_from_json(const json_t *error, struct error *ret)
{
    bool is_limit = text_equal(json_text_at(error, "kind"), error_kind_name(ERROR_LIMIT));
    error_format(ret, is_limit ? ERROR_LIMIT : ERROR_INVALID, "%s", json_text_at(error, "message"));
    if (json_text_at(error, "hint"))
        error_format_hint(ret, "%s", json_text_at(error, "hint"));
    error_place(ret, input_error_position(error));
}
