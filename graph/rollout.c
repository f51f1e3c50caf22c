#include "graph/rollout.h"

#include "base/duration.h"
#include "base/json.h"
#include "base/text.h"
#include "base/words.h"
#include "graph/manifest.h"

#include <string.h>
#include <sys/param.h>

#define NAMES                                                                                      \
    "rollout rollout-deadline rollout-order rollout-paused rollout-resume rollout-soak "           \
    "rollout-undo approval"

enum { WHOLE = 100, MOST_DIGITS = 9 };

static const char *annotation(const json_t *document, const char *key)
{
    const char *text = json_string_value(manifest_annotation(document, key));
    return text && *text ? text : NULL;
}

/* Gives -1 unless the text is a positive number followed by `ending`. */
static int64_t number_before(const char *text, const char *ending)
{
    size_t digits = strspn(text, "0123456789");
    bool is_number = digits && digits <= MOST_DIGITS && text_equal(text + digits, ending);
    return (is_number ? strtoll(text, NULL, 10) : 0) ?: -1;
}

int64_t revision_parse(const char *text)
{
    return text && *text ? number_before(text, "") : 0;
}

static bool check_names(const json_t *definition, struct error *err)
{
    const char *key;
    json_t *value;
    json_object_foreach (manifest_metadata(definition, "annotations"), key, value) {
        if (!text_starts_with(key, ANNOTATION_PREFIX))
            continue;
        const char *name = key + strlen(ANNOTATION_PREFIX);
        bool is_known = text_is_one_of(name, NAMES);
        AUTO_FREE char *meant = is_known ? NULL : words_nearest(name, NAMES);
        if (is_known && !json_is_string(value) && !json_is_null(value))
            return error_set(err, ERROR_INVALID, "the value of %s must be in quotes", key);
        if (!meant && (is_known || !text_starts_with(name, "rollout")))
            continue;
        error_format(err, ERROR_INVALID, "unknown annotation %s", key);
        return meant && error_hint(err, "did you mean \"" ANNOTATION_PREFIX "%s\"?", meant);
    }
    return true;
}

static bool refuse_steps(const char *step, const char *fault, struct error *err)
{
    error_format(err, ERROR_INVALID, ANNOTATION_ROLLOUT ": \"%s\" %s", step, fault);
    return error_hint(err, "each step says how many have moved by its end, as in \"1,25%%,100%%\"");
}

static bool read_steps(const char *text, struct rollout_settings *settings, struct error *err)
{
    json_auto_t *parts = lifecycle_split(text);
    if (text && (json_is_blank(parts) || json_array_size(parts) > ROLLOUT_STEP_LIMIT))
        return error_set(err, ERROR_INVALID, ANNOTATION_ROLLOUT " takes from 1 to %d steps",
                         ROLLOUT_STEP_LIMIT);
    int64_t highest[2] = {0}; /* of the counts, and of the percentages */
    for (size_t i = 0; i < json_array_size(parts); i++) {
        const char *part = json_string_value(json_array_get(parts, i));
        bool is_percentage = text_ends_with(part, "%");
        int64_t amount = number_before(part, is_percentage ? "%" : "");
        if (amount < 0 || (is_percentage && amount > WHOLE))
            return refuse_steps(part, "is neither a count nor a percentage", err);
        if (amount <= highest[is_percentage] || highest[true] == WHOLE)
            return refuse_steps(part, "is no larger than a step before it", err);
        highest[is_percentage] = amount;
        settings->steps[settings->step_count++] = (struct rollout_step){amount, is_percentage};
    }
    if (text && highest[true] < WHOLE)
        settings->steps[settings->step_count++] = (struct rollout_step){WHOLE, true};
    return true;
}

static bool read_duration(const json_t *definition, const char *key, int64_t *ret,
                          struct error *err)
{
    const char *text = annotation(definition, key);
    if (text)
        *ret = duration_parse_ms(text);
    return !text || *ret ||
           error_set(err, ERROR_INVALID, "%s takes a duration such as 90s or 1h30m, not \"%s\"",
                     key, text);
}

static bool check_order(const char *order, struct error *err)
{
    json_auto_t *entries = lifecycle_split(order);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const char *entry = json_string_value(json_array_get(entries, i));
        const char *sign = strchr(entry, '=');
        if (!sign || sign == entry || strchr(sign + 1, '=') || strpbrk(entry, " !"))
            return error_set(err, ERROR_INVALID,
                             ANNOTATION_ROLLOUT_ORDER " takes labels, as in \"env=dev,env=test\", "
                                                      "not \"%s\"",
                             entry);
    }
    return true;
}

static bool check_choice(const json_t *document, const char *key, const char *choices,
                         struct error *err)
{
    const json_t *value = manifest_annotation(document, key);
    return json_is_blank(value) || text_is_one_of(json_string_value(value), choices) ||
           error_set(err, ERROR_INVALID, "%s must be one of: %s", key, choices);
}

static bool check_revision(const json_t *document, const char *key, struct error *err)
{
    const json_t *value = manifest_annotation(document, key);
    return json_is_blank(value) || revision_parse(json_string_value(value)) > 0 ||
           error_set(err, ERROR_INVALID, "%s takes the number of a revision, such as \"3\"", key);
}

bool rollout_settings_read(const json_t *definition, struct rollout_settings *ret,
                           struct error *err)
{
    *ret = (struct rollout_settings){
        .order = annotation(definition, ANNOTATION_ROLLOUT_ORDER),
        .deadline_ms = ROLLOUT_DEADLINE_MS,
        .rolls_back = text_equal(annotation(definition, ANNOTATION_ON_FAILURE), "rollback"),
        .is_paused = text_equal(annotation(definition, ANNOTATION_ROLLOUT_PAUSED), "true"),
        .resume = annotation(definition, ANNOTATION_ROLLOUT_RESUME),
        .undo = revision_parse(annotation(definition, ANNOTATION_ROLLOUT_UNDO)),
    };
    return check_names(definition, err) &&
           read_steps(annotation(definition, ANNOTATION_ROLLOUT), ret, err) &&
           read_duration(definition, ANNOTATION_ROLLOUT_SOAK, &ret->soak_ms, err) &&
           read_duration(definition, ANNOTATION_ROLLOUT_DEADLINE, &ret->deadline_ms, err) &&
           check_order(ret->order, err) &&
           check_choice(definition, ANNOTATION_ROLLOUT_PAUSED, "true false", err) &&
           check_choice(definition, ANNOTATION_APPROVAL, "manual auto", err) &&
           check_revision(definition, ANNOTATION_ROLLOUT_UNDO, err);
}

bool instance_annotations_check(const json_t *document, struct error *err)
{
    return check_choice(document, ANNOTATION_APPROVAL, "manual auto", err) &&
           check_revision(document, ANNOTATION_REVISION, err);
}

size_t rollout_step_size(struct rollout_step step, size_t total)
{
    size_t amount = (size_t)step.amount;
    return step.is_percentage ? (total * amount + WHOLE - 1) / WHOLE : MIN(amount, total);
}

size_t rollout_rank(const char *order, const json_t *labels)
{
    json_auto_t *entries = lifecycle_split(order);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const char *entry = json_string_value(json_array_get(entries, i));
        size_t length = strcspn(entry, "=");
        if (entry[length] && text_equal(json_string_value(json_object_getn(labels, entry, length)),
                                        entry + length + 1))
            return i;
    }
    return json_array_size(entries);
}
