#include "base/error.h"

#include "base/json.h"
#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

void error_format(struct error *err, enum error_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    /* Formatted apart, as an argument may be the message being replaced. */
    AUTO_FREE char *message = text_vformat(format, arguments);
    va_end(arguments);

    err->kind = kind;
    err->code[0] = err->hint[0] = err->file[0] = '\0';
    err->line = err->column = 0;
    err->is_lag = false;
    text_copy_into(err->message, sizeof err->message, message);
}

void error_format_hint(struct error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *hint = text_vformat(format, arguments);
    va_end(arguments);
    text_copy_into(err->hint, sizeof err->hint, hint);
}

void error_format_context(struct error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *context = text_vformat(format, arguments);
    va_end(arguments);
    AUTO_FREE char *message = text_format("%s: %s", context, err->message);
    text_copy_into(err->message, sizeof err->message, message);
}

void error_place(struct error *err, struct position where)
{
    if (err->file[0] || !where.file)
        return;
    text_copy_into(err->file, sizeof err->file, where.file);
    err->line = where.line;
    err->column = where.column;
}

const char *error_kind_name(enum error_kind kind)
{
    static const char *const names[] = {
        [ERROR_NONE] = "none",
        [ERROR_INVALID] = "invalid",
        [ERROR_LIMIT] = "limit",
        [ERROR_REFUSED] = "refused",
        [ERROR_ABSENT] = "absent",
        [ERROR_EXISTS] = "exists",
        [ERROR_IN_USE] = "in-use",
        [ERROR_BUSY] = "busy",
        [ERROR_CONFLICT] = "conflict",
        [ERROR_DENIED] = "denied",
        [ERROR_CREDENTIALS] = "credentials",
        [ERROR_UNAVAILABLE] = "unavailable",
        [ERROR_UNCERTAIN] = "uncertain",
        [ERROR_LOCKED] = "locked",
        [ERROR_STATE] = "state",
        [ERROR_TIMEOUT] = "timeout",
        [ERROR_CANCELLED] = "cancelled",
        [ERROR_FAILED] = "failed",
    };
    return names[kind];
}

static void add_text(json_t *object, const char *key, const char *text)
{
    if (!text[0])
        return;
    AUTO_FREE char *valid = text_mend_utf8(text);
    json_object_set_new(object, key, json_string(valid));
}

json_t *error_to_json(const struct error *err)
{
    json_t *object = json_object();
    add_text(object, "kind", error_kind_name(err->kind));
    add_text(object, "message", err->message);
    add_text(object, "code", err->code);
    add_text(object, "hint", err->hint);
    add_text(object, "file", err->file);
    if (err->line > 0)
        json_object_set_new(object, "line", json_integer(err->line));
    if (err->column > 0)
        json_object_set_new(object, "column", json_integer(err->column));
    return object;
}

void error_from_json(struct error *err, const json_t *object)
{
    enum error_kind kind = ERROR_INVALID;
    while (kind < ERROR_FAILED && !text_equal(error_kind_name(kind), json_text_at(object, "kind")))
        kind++;
    error_format(err, kind, "%s", json_text_at(object, "message") ?: "");
    text_copy_into(err->code, sizeof err->code, json_text_at(object, "code") ?: "");
    text_copy_into(err->hint, sizeof err->hint, json_text_at(object, "hint") ?: "");
}
