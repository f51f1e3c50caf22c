#include "cli/view/change.h"

#include "base/json.h"
#include "base/text.h"
#include "cli/view/actions.h"
#include "cli/view/values.h"
#include "review/diff.h"

#include <string.h>
#include <sys/param.h>

/* One long name does not push every line to the right. */
enum { WIDEST_ALIGNED = 48 };
enum { DEEPEST = 16 }; /* indent of a diff's line */

bool change_is_notable(const json_t *change)
{
    return !value_is(change, "action", "none") || value_is(change, "state", "failed") ||
           value_is(change, "state", "blocked") || *value_text(change, "waitingFor") ||
           !json_is_blank(json_object_get(change, "notes")) ||
           !json_is_blank(json_object_get(change, "policy"));
}

static void add_part(struct buffer *out, const char *prefix, const char *text)
{
    if (*text)
        buffer_printf(out, "%s%s%s", out->length ? ", " : "", prefix, text);
}

char *change_summary(const json_t *change)
{
    AUTO_BUFFER out = {0};
    const char *id = value_text(change, "id");
    const char *old_id = value_text(change, "oldID");
    if (*id && *old_id && !text_equal(id, old_id))
        buffer_printf(&out, "%s -> %s", old_id, id);
    else
        add_part(&out, "", *id ? id : old_id);

    add_part(&out, "", value_text(change, "detail"));
    add_part(&out, value_is(change, "state", "blocked") ? "" : "waiting: ",
             value_text(change, "waitingFor"));
    return buffer_take(&out);
}

PRINTF_LIKE(3, 4)
static void add_line(json_t *lines, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = text_vformat(format, arguments);
    va_end(arguments);
    json_array_append_new(lines, json_pack("{s:s, s:i}", "text", text, "style", style));
}

static char *field_remarks(const json_t *field)
{
    AUTO_BUFFER remarks = {0};
    if (value_is_true(field, "replaces"))
        add_part(&remarks, "", "forces replacement");
    if (value_is_true(field, "drift"))
        add_part(&remarks, "", "drift");
    if (value_is_true(field, "unknown"))
        add_part(&remarks, "", "known after apply");
    AUTO_FREE char *origins = json_strings_join(json_object_get(field, "comesFrom"), ", ");
    add_part(&remarks, "from ", origins);
    return remarks.length ? text_format("  (%s)", remarks.data) : text_copy("");
}

static char *side_text(const json_t *value, bool is_unknown)
{
    if (!value || json_is_null(value))
        return text_copy("(unset)");
    return is_unknown ? value_bare(value) : value_quoted(value);
}

static void add_diff_line(json_t *lines, const json_t *line)
{
    static const struct {
        const char *op;
        const char *sign;
        enum style style;
    } looks[] = {{"add", "+", STYLE_GREEN},
                 {"remove", "-", STYLE_RED},
                 {"change", "~", STYLE_YELLOW},
                 {"keep", " ", STYLE_FAINT},
                 {"fold", "=", STYLE_FAINT}};
    int indent = 2 + 2 * (int)MIN((size_t)json_integer_value(json_at(line, "depth")), DEEPEST);
    for (size_t i = 0; i < COUNT_OF(looks); i++)
        if (value_is(line, "op", looks[i].op))
            add_line(lines, looks[i].style, "%*s%s %s", indent, "", looks[i].sign,
                     value_text(line, "text"));
}

static void add_field(json_t *lines, const json_t *field, bool is_new)
{
    const char *path = value_text(field, "path");
    enum style style = value_is_true(field, "replaces") ? STYLE_MAGENTA : STYLE_PLAIN;
    AUTO_FREE char *remarks = field_remarks(field);
    /* A plan that an earlier release saved has none. */
    json_auto_t *diff = json_share(json_object_get(field, "diff"))
                            ?: diff_of(&(struct diff_request){.from = json_at(field, "from"),
                                                              .to = json_at(field, "to")});
    if (is_new && json_array_size(diff) == 1) {
        bool is_list = json_is_array(json_at(field, "to"));
        add_line(lines, style, "%s: %s%s%s%s", path, is_list ? "[" : "",
                 json_text_at(diff, "[0].text"), is_list ? "]" : "", remarks);
        return;
    }
    if (json_array_size(diff)) {
        add_line(lines, style, "%s:%s", path, remarks);
        for (size_t i = 0; i < json_array_size(diff); i++)
            add_diff_line(lines, json_array_get(diff, i));
        return;
    }
    AUTO_FREE char *from = side_text(json_object_get(field, "from"), false);
    AUTO_FREE char *to = side_text(json_object_get(field, "to"), value_is_true(field, "unknown"));
    add_line(lines, style, "%s: %s%s%s%s", path, is_new ? "" : from, is_new ? "" : " -> ", to,
             remarks);
}

static void add_note(json_t *lines, const json_t *note)
{
    const char *text = value_text(note, "note");
    if (text_equal(text, "unverified"))
        text = "was sent, but the service does not show it";
    else if (text_equal(text, "rewritten"))
        text = "was accepted, but the service shows another value";
    else if (text_equal(text, "ahead"))
        text = "is ahead of the manifest, and left alone";
    else if (text_equal(text, "fixed"))
        text = "differs but cannot change in place, and is left alone";
    else if (text_equal(text, "kept"))
        text = "keeps its value";
    add_line(lines, STYLE_FAINT, "%s %s", value_text(note, "path"), text);
}

static void add_finding(json_t *lines, const json_t *finding)
{
    const char *policy = value_text(finding, "policy");
    const char *message = value_text(finding, "message");
    if (value_is(finding, "result", "pending"))
        add_line(lines, STYLE_YELLOW, "policy %s is pending, and checked before the write: %s",
                 policy, message);
    else if (value_is(finding, "result", "warn"))
        add_line(lines, STYLE_YELLOW, "policy %s warns: %s", policy, message);
    else
        add_line(lines, STYLE_RED, "policy %s denies this: %s", policy, message);
}

json_t *change_details(const json_t *change, bool has_fields)
{
    json_t *lines = json_array();
    size_t index;
    json_t *entry;
    if (*value_text(change, "constructPath"))
        add_line(lines, STYLE_FAINT, "%s", value_text(change, "constructPath"));
    if (value_is_true(change, "hasUnseenEffects"))
        add_line(lines, STYLE_YELLOW, "its handler will run, and no plan can show what that does");
    bool is_new = value_is(change, "action", "create");
    const json_t *fields = json_object_get(change, "fields");
    if (json_is_blank(fields) && json_object_get(change, "newFields")) {
        fields = json_object_get(change, "newFields");
        is_new = true;
    }
    json_array_foreach (has_fields ? fields : NULL, index, entry)
        add_field(lines, entry, is_new);
    static const char loss[] = "its data is lost";
    /* The detail of a replacement may have said it already. */
    if (value_is_true(change, "losesData") && !text_ends_with(value_text(change, "detail"), loss))
        add_line(lines, STYLE_RED, "%s", loss);
    if (value_is_true(change, "downtime"))
        add_line(lines, STYLE_YELLOW, "this causes downtime");
    json_array_foreach (json_object_get(change, "notes"), index, entry)
        add_note(lines, entry);
    json_array_foreach (json_object_get(change, "policy"), index, entry)
        add_finding(lines, entry);
    return lines;
}

size_t changes_column_width(const json_t *changes, const char *key)
{
    size_t widest = 0;
    for (size_t i = 0; i < json_array_size(changes); i++) {
        size_t width = page_width(value_text(json_array_get(changes, i), key));
        if (width > widest && width <= WIDEST_ALIGNED)
            widest = width;
    }
    return widest + PAGE_GAP;
}

char *plan_conclusion(const json_t *reports, const json_t *errors)
{
    bool ok = json_is_blank(errors);
    bool is_partial = false;
    size_t losses = 0;
    for (size_t i = 0; i < json_array_size(reports); i++) {
        ok = ok && value_is_true(json_array_get(reports, i), "ok");
        is_partial |= value_is_true(json_array_get(reports, i), "partial");
        losses += report_count_losses(json_array_get(reports, i));
    }

    const char *verdict = "Plan";
    if (!ok)
        verdict = "This plan cannot be applied";
    else if (reports_count_writes(reports) == 0)
        verdict = "No changes";
    AUTO_FREE char *totals = reports_planned_totals(reports);
    AUTO_FREE char *warning =
        text_format(" The data of %zu object%s would be lost.", losses, plural(losses));
    return text_format(
        "%s%s%s.%s%s", verdict, *totals ? ": " : "", totals, losses ? warning : "",
        is_partial ? " This is partial: only the targets, and what they depend on, were looked at."
                   : "");
}

char *place_wording(const json_t *place)
{
    AUTO_BUFFER out = {0};
    add_part(&out, "account ", value_text(place, "account"));
    add_part(&out, "region ", value_text(place, "region"));
    add_part(&out, "cluster ", json_text_at(place, "context") ?: value_text(place, "cluster"));
    if (json_text_at(place, "server"))
        buffer_printf(&out, " (%s)", value_text(place, "server"));
    return buffer_take(&out);
}

json_t *report_places(const json_t *report)
{
    json_t *places = json_array();
    size_t index;
    json_t *change;
    json_array_foreach (json_object_get(report, "changes"), index, change) {
        AUTO_FREE char *place = place_wording(json_object_get(change, "place"));
        if (*place)
            json_strings_add(places, place);
    }
    /* A global object, such as a role, has an account and no region. */
    for (size_t i = json_array_size(places); i-- > 0;) {
        AUTO_FREE char *prefix = text_format("%s, ", json_string_value(json_array_get(places, i)));
        for (size_t j = 0; j < json_array_size(places); j++)
            if (text_starts_with(json_string_value(json_array_get(places, j)), prefix)) {
                json_array_remove(places, i);
                break;
            }
    }
    return places;
}
