#include "cli/invocation.h"

#include "base/json.h"
#include "base/text.h"
#include "cli/interrupt.h"
#include "cli/view/diagnostics.h"
#include "cli/view/values.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

void invocation_start(struct invocation *invocation)
{
    *invocation = (struct invocation){
        .out = page_for(STDOUT_FILENO),
        .result = json_object(),
        .errors = json_array(),
        .warnings = json_array(),
    };
}

bool invocation_wants(const struct invocation *invocation, const char *format)
{
    return text_equal(arguments_text_or(&invocation->arguments, FLAG_OUTPUT, "text"), format);
}

static void show_problems(const json_t *problems, size_t first, enum severity severity)
{
    AUTO_PAGE page = page_for(STDERR_FILENO);
    diagnostics_write(&page, problems, first, severity);
    page_flush(&page);
}

void invocation_flush(struct invocation *invocation)
{
    if (invocation_wants(invocation, "json"))
        buffer_truncate(&invocation->out.text, 0);
    page_flush(&invocation->out);

    json_t *merged = diagnostics_merge(invocation->warnings);
    json_decref(invocation->warnings);
    invocation->warnings = merged;
    show_problems(merged, invocation->warnings_shown, SEVERITY_WARNING);
    invocation->warnings_shown = json_array_size(merged);
}

static void print_document(struct invocation *invocation, bool ok, json_t *errors)
{
    json_auto_t *document =
        json_pack("{s:b, s:O, s:O}", "ok", ok, "errors", errors, "warnings", invocation->warnings);
    json_object_update(document, invocation->result);
    value_write_json(&invocation->out, ok && invocation->bare ? invocation->bare : document);
    interrupt_note_result_printed();
    page_flush(&invocation->out);
}

static enum exit_status conclude(struct invocation *invocation, bool ok)
{
    invocation_flush(invocation);
    json_auto_t *errors = diagnostics_merge(invocation->errors);
    show_problems(errors, 0, SEVERITY_ERROR);
    if (invocation_wants(invocation, "json"))
        print_document(invocation, ok, errors);

    /* A reader that has gone, as `head` does, has all that it wanted. */
    if (invocation->out.failure && invocation->out.failure != EPIPE) {
        page_notice("error: cannot write the result: %s", strerror(invocation->out.failure));
        return STATUS_FAILED;
    }
    if (!ok)
        return STATUS_FAILED;
    return invocation->signals_changes ? STATUS_CHANGES : STATUS_DONE;
}

enum exit_status invocation_finish(struct invocation *invocation, bool ok)
{
    enum exit_status status = conclude(invocation, ok && json_is_blank(invocation->errors));
    arguments_release(&invocation->arguments);
    page_release(&invocation->out);
    json_decref(invocation->result);
    json_decref(invocation->bare);
    json_decref(invocation->values);
    json_decref(invocation->errors);
    json_decref(invocation->warnings);
    return status;
}

void invocation_add_error(struct invocation *invocation, const struct error *err)
{
    json_array_append_new(invocation->errors, error_to_json(err));
}

void invocation_add_refusal(struct invocation *invocation, enum error_kind kind, const char *hint,
                            const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *message = text_vformat(format, arguments);
    va_end(arguments);

    struct error err;
    error_format(&err, kind, "%s", message);
    if (hint)
        error_format_hint(&err, "%s", hint);
    invocation_add_error(invocation, &err);
}

void invocation_warn(struct invocation *invocation, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *message = text_vformat(format, arguments);
    va_end(arguments);

    AUTO_FREE char *valid = text_mend_utf8(message);
    json_array_append_new(invocation->warnings, json_pack("{s:s}", "message", valid));
}

json_t *invocation_list(struct invocation *invocation, const char *name)
{
    if (!json_object_get(invocation->result, name))
        json_object_set_new(invocation->result, name, json_array());
    return json_object_get(invocation->result, name);
}

void invocation_start_writing(struct invocation *invocation)
{
    invocation_list(invocation, "stacks");
    interrupt_catch(invocation_wants(invocation, "json") ? INTERRUPT_OWES_JSON
                                                         : INTERRUPT_EXPLAINS);
}
