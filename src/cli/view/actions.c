#include "cli/view/actions.h"

#include "base/text.h"
#include "cli/view/values.h"

static const struct action_style actions[] = {
    {"create", "creating", "created", STYLE_GREEN, '+', true},
    {"adopt", "adopting", "adopted", STYLE_CYAN, '=', true},
    {"update", "updating", "updated", STYLE_YELLOW, '~', true},
    {"repair", "repairing", "repaired", STYLE_YELLOW, '~', true},
    {"replace", "replacing", "replaced", STYLE_MAGENTA, '!', true},
    {"move", "moving", "moved", STYLE_CYAN, '>', true},
    {"delete", "deleting", "deleted", STYLE_RED, '-', true},
    {"retain", "retaining", "retained", STYLE_CYAN, '.', true},
    {"release", "releasing", "released", STYLE_CYAN, '.', true},
    {"read", "reading", "read", STYLE_FAINT, '<', false},
    {"skip", "skipping", "skipped", STYLE_FAINT, ' ', false},
    {"none", "checking", "unchanged", STYLE_FAINT, ' ', false},
};

const struct action_style *action_of(const json_t *change)
{
    const char *word = value_text(change, "action");
    if (text_equal(word, "update") && value_is(change, "reason", "drift"))
        word = "repair";
    for (size_t i = 0; i < COUNT_OF(actions); i++)
        if (text_equal(actions[i].word, word))
            return &actions[i];
    return &actions[COUNT_OF(actions) - 1];
}

size_t report_count_writes(const json_t *report)
{
    size_t count = 0;
    size_t index;
    json_t *change;
    json_array_foreach (json_object_get(report, "changes"), index, change)
        count += action_of(change)->writes;
    return count;
}

size_t reports_count_writes(const json_t *reports)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(reports); i++)
        count += report_count_writes(json_array_get(reports, i));
    return count;
}

size_t report_count_losses(const json_t *report)
{
    size_t count = 0;
    size_t index;
    json_t *change;
    json_array_foreach (json_object_get(report, "changes"), index, change)
        count += value_is_true(change, "losesData");
    return count;
}

struct tally {
    size_t by_action[COUNT_OF(actions)];
    size_t failed;
    size_t unfinished;
};

static struct tally count_changes(const json_t *reports, bool has_run)
{
    struct tally tally = {0};
    for (size_t i = 0; i < json_array_size(reports); i++) {
        size_t index;
        json_t *change;
        json_array_foreach (json_object_get(json_array_get(reports, i), "changes"), index, change) {
            if (value_is(change, "state", "failed"))
                tally.failed++;
            else if (has_run ? !value_is(change, "state", "done")
                             : value_is(change, "state", "blocked"))
                tally.unfinished++;
            else
                tally.by_action[action_of(change) - actions]++;
        }
    }
    return tally;
}

static void add_total(struct buffer *out, size_t count, const char *prefix, const char *word)
{
    if (count > 0)
        buffer_printf(out, "%s%zu %s%s", out->length ? ", " : "", count, prefix, word);
}

static char *totals(const json_t *reports, bool has_run)
{
    struct tally tally = count_changes(reports, has_run);
    AUTO_BUFFER out = {0};
    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        bool is_ahead = !has_run && actions[i].writes;
        add_total(&out, tally.by_action[i], is_ahead ? "to " : "",
                  is_ahead ? actions[i].word : actions[i].done);
    }
    add_total(&out, tally.failed, "", has_run ? "failed" : "in error");
    add_total(&out, tally.unfinished, "", has_run ? "unfinished" : "blocked");
    return buffer_take(&out);
}

char *reports_planned_totals(const json_t *reports)
{
    return totals(reports, false);
}

char *reports_done_totals(const json_t *reports)
{
    return totals(reports, true);
}
