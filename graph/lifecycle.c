#include "graph/lifecycle.h"

#include "base/json.h"
#include "base/placeholder.h"
#include "base/text.h"
#include "base/words.h"

#include <string.h>

#define ACK_PREFIX "services.k8s.aws/"
#define RDS_PREFIX "rds.services.k8s.aws/"
#define MARKS "stack node holder token generation retained"
#define FLAG "true false"

struct annotation;
typedef bool annotation_reader(const struct annotation *annotation, const char *value,
                               struct lifecycle *lifecycle, struct error *err);

struct annotation {
    const char *key;
    const char *ack_key;
    const char *choices; /* NULL allows any value */
    annotation_reader *read;
    size_t member; /* the offset of what it sets in struct lifecycle */
    bool is_inherited;
};

#define MEMBER(type, lifecycle, annotation) (*(type *)((char *)(lifecycle) + (annotation)->member))

/* Set by the first of its choices. */
static bool read_flag(const struct annotation *annotation, const char *value,
                      struct lifecycle *lifecycle, struct error *err)
{
    MEMBER(bool, lifecycle, annotation) = text_starts_with(annotation->choices, value);
    return true;
}

static bool read_text(const struct annotation *annotation, const char *value,
                      struct lifecycle *lifecycle, struct error *err)
{
    MEMBER(const char *, lifecycle, annotation) = value;
    return true;
}

static bool read_adoption(const struct annotation *annotation, const char *value,
                          struct lifecycle *lifecycle, struct error *err)
{
    lifecycle->adoption = text_equal(value, "adopt") ? ADOPTION_ADOPT : ADOPTION_ADOPT_OR_CREATE;
    return true;
}

static bool read_replace(const struct annotation *annotation, const char *value,
                         struct lifecycle *lifecycle, struct error *err)
{
    if (!text_equal(value, "auto"))
        lifecycle->replace = text_equal(value, "allow") ? REPLACE_ALLOW : REPLACE_NEVER;
    return true;
}

static bool read_fields(const struct annotation *annotation, const char *value,
                        struct lifecycle *lifecycle, struct error *err)
{
    lifecycle->adoption_fields = json_loads(value, JSON_REJECT_DUPLICATES, NULL);
    if (json_is_object(lifecycle->adoption_fields))
        return true;
    error_format(err, ERROR_INVALID, "must be a JSON object");
    return error_hint(err, "for example '{\"name\": \"my-bucket\"}'");
}

static bool read_region(const struct annotation *annotation, const char *value,
                        struct lifecycle *lifecycle, struct error *err)
{
    if (!strchr(value, '-') || value[strspn(value, "abcdefghijklmnopqrstuvwxyz0123456789-")])
        return error_set(err, ERROR_INVALID, "\"%s\" is not a region, such as eu-west-1", value);
    return read_text(annotation, value, lifecycle, err);
}

static bool read_role(const struct annotation *annotation, const char *value,
                      struct lifecycle *lifecycle, struct error *err)
{
    if (!text_starts_with(value, "arn:") || !strstr(value, ":role/"))
        return error_set(err, ERROR_INVALID, "\"%s\" is not the ARN of an IAM role", value);
    return read_text(annotation, value, lifecycle, err);
}

static bool read_ids(const struct annotation *annotation, const char *value,
                     struct lifecycle *lifecycle, struct error *err)
{
    MEMBER(json_t *, lifecycle, annotation) = lifecycle_split(value);
    return true;
}

static void ignore_drift_at(struct lifecycle *lifecycle, const char *path)
{
    if (!lifecycle->ignore_drift)
        lifecycle->ignore_drift = json_array();
    json_strings_add(lifecycle->ignore_drift, path);
}

static bool read_paths(const struct annotation *annotation, const char *value,
                       struct lifecycle *lifecycle, struct error *err)
{
    json_auto_t *paths = lifecycle_split(value);
    for (size_t i = 0; i < json_array_size(paths); i++) {
        const char *path = json_string_value(json_array_get(paths, i));
        ignore_drift_at(lifecycle, path + (*path == '.'));
    }
    return true;
}

static bool read_scaler(const struct annotation *annotation, const char *value,
                        struct lifecycle *lifecycle, struct error *err)
{
    if (text_equal(value, "external-autoscaler"))
        ignore_drift_at(lifecycle, "spec.scalingConfig.desiredSize");
    return true;
}

#define OURS(name) ANNOTATION_PREFIX name
#define AT(member) offsetof(struct lifecycle, member)

static const struct annotation annotations[] = {
    {OURS("adoption-policy"), ACK_PREFIX "adoption-policy", "adopt adopt-or-create", read_adoption,
     0, true},
    {OURS("adoption-fields"), ACK_PREFIX "adoption-fields", NULL, read_fields, 0, false},
    {OURS("deletion-policy"), ACK_PREFIX "deletion-policy", "retain delete", read_flag, AT(retain),
     true},
    {OURS("retain-dependencies"), NULL, "false true", read_flag, AT(retains_alone), true},
    {OURS("read-only"), ACK_PREFIX "read-only", FLAG, read_flag, AT(read_only), true},
    {OURS("ignore-drift"), ACK_PREFIX "ignore-field-drift", NULL, read_paths, 0, true},
    {ANNOTATION_REGION, ACK_PREFIX "region", NULL, read_region, AT(region), true},
    {ANNOTATION_ROLE_ARN, NULL, NULL, read_role, AT(role_arn), true},
    {OURS("replace-policy"), NULL, "auto allow never", read_replace, 0, true},
    {OURS("protect"), NULL, FLAG, read_flag, AT(protect), true},
    {ANNOTATION_DATA_LOSS, NULL, "refuse allow", read_flag, AT(refuses_data_loss), true},
    {OURS("empty-on-delete"), NULL, FLAG, read_flag, AT(empty_on_delete), true},
    {ANNOTATION_DEPENDS_ON, NULL, NULL, read_ids, AT(depends_on), false},
    {ANNOTATION_MOVED_FROM, NULL, NULL, read_ids, AT(moved_from), false},
    {OURS("take-over"), NULL, NULL, read_text, AT(take_over), true},
    {OURS("power-state"), NULL, "stopped running", read_flag, AT(stopped), true},
    {ANNOTATION_CLUSTER, NULL, NULL, read_text, AT(cluster), true},
    {NULL, "eks.services.k8s.aws/desired-size-managed-by", "external-autoscaler ack-eks-controller",
     read_scaler, 0, true},
    {NULL, "eks.services.k8s.aws/force-upgrade", FLAG, read_flag, AT(forces_upgrade), true},
    {NULL, "eks.services.k8s.aws/force-update-version", FLAG, read_flag, AT(forces_node_update),
     true},
    {NULL, RDS_PREFIX "skip-final-snapshot", FLAG, read_flag, AT(skip_final_snapshot), true},
    {NULL, RDS_PREFIX "final-db-snapshot-identifier", NULL, read_text, AT(final_snapshot_name),
     false},
};

static const struct annotation *annotation_for(const char *key)
{
    for (size_t i = 0; i < COUNT_OF(annotations); i++)
        if (text_equal(annotations[i].key, key) || text_equal(annotations[i].ack_key, key))
            return &annotations[i];
    return NULL;
}

bool lifecycle_is_mark(const char *key)
{
    return text_starts_with(key, ANNOTATION_PREFIX) &&
           text_is_one_of(key + strlen(ANNOTATION_PREFIX), MARKS);
}

/* Others' annotations pass, but for a near miss of ACK's: `retain` must not be lost to a slip. */
static bool check_foreign(const char *key, struct error *err)
{
    enum { SLIP = 2 };
    bool is_ours = text_starts_with(key, ANNOTATION_PREFIX);
    if (!is_ours && !text_starts_with(key, ACK_PREFIX))
        return true;
    if (lifecycle_is_mark(key))
        return error_set(err, ERROR_INVALID, "%s is an ownership tag, which only stackctl may set",
                         key);
    if (text_is_one_of(key, ANNOTATION_ALLOW_DATA_LOSS " " ANNOTATION_ON_FAILURE))
        return error_set(err, ERROR_INVALID, "%s belongs on the stack, not on a node", key);

    struct suggestion suggestion = {.word = strchr(key, '/') + 1};
    for (size_t i = 0; i < COUNT_OF(annotations); i++) {
        const char *known = is_ours ? annotations[i].key : annotations[i].ack_key;
        if (known && annotations[i].key)
            suggestion_offer(&suggestion, strchr(known, '/') + 1);
    }
    if (!is_ours && (!suggestion.best || suggestion.distance > SLIP))
        return true;
    error_format(err, ERROR_INVALID, "unknown annotation %s", key);
    return suggestion.best ? error_hint(err, "did you mean \"%s%s\"?",
                                        is_ours ? ANNOTATION_PREFIX : ACK_PREFIX, suggestion.best)
                           : false;
}

static bool check_choice(const struct annotation *annotation, const char *value, struct error *err)
{
    if (!annotation->choices || text_is_one_of(value, annotation->choices))
        return true;
    AUTO_FREE char *nearest = words_nearest(value, annotation->choices);
    error_format(err, ERROR_INVALID, "\"%s\" is not one of: %s", value, annotation->choices);
    return nearest ? error_hint(err, "did you mean \"%s\"?", nearest) : false;
}

static bool read_value(const struct annotation *annotation, const json_t *value,
                       struct lifecycle *lifecycle, struct error *err)
{
    if (secret_within(value))
        return error_set(err, ERROR_INVALID, "cannot be computed from a secret");
    if (!json_is_string(value)) {
        error_format(err, ERROR_INVALID, "must be a string");
        return error_hint(err, "put the value in quotes");
    }
    const char *text = json_string_value(value);
    return check_choice(annotation, text, err) &&
           annotation->read(annotation, text, lifecycle, err);
}

/* An expression leaves an annotation unset by giving "" or null. */
static bool is_given(const json_t *value)
{
    return value && !json_is_null(value) && !text_equal(json_string_value(value), "");
}

static bool read_annotation(const json_t *all, const char *key, struct lifecycle *lifecycle,
                            struct error *err)
{
    const struct annotation *annotation = annotation_for(key);
    const json_t *value = json_object_get(all, key);
    if (!annotation)
        return check_foreign(key, err);
    if (unknown_source(value)) {
        lifecycle->is_incomplete = true;
        return true;
    }
    if (!is_given(value))
        return true;

    const json_t *ours = annotation->key ? json_object_get(all, annotation->key) : NULL;
    if (text_equal(key, annotation->ack_key) && is_given(ours))
        return unknown_source(ours) || json_equal(ours, value) ||
               error_set(err, ERROR_INVALID, "%s and %s disagree", annotation->key, key);
    return read_value(annotation, value, lifecycle, err) || error_wrap(err, "%s", key);
}

bool lifecycle_check(const json_t *all, const char *key, struct error *err)
{
    AUTO_LIFECYCLE scratch = {0};
    return read_annotation(all, key, &scratch, err);
}

bool lifecycle_read(const json_t *manifest, struct lifecycle *ret, struct error *err)
{
    const json_t *metadata = json_object_get(manifest, "metadata");
    json_t *all = json_object_get(metadata, "annotations");
    if (secret_content(all))
        return error_set(err, ERROR_INVALID, "annotations as a whole cannot be a secret");

    AUTO_LIFECYCLE lifecycle = {.is_incomplete = unknown_source(metadata) || unknown_source(all)};
    const char *key;
    json_t *value;
    json_object_foreach (all, key, value)
        if (!read_annotation(all, key, &lifecycle, err))
            return false;
    *ret = lifecycle;
    lifecycle = (struct lifecycle){0};
    return true;
}

void lifecycle_release(struct lifecycle *lifecycle)
{
    json_decref(lifecycle->adoption_fields);
    json_decref(lifecycle->ignore_drift);
    json_decref(lifecycle->depends_on);
    json_decref(lifecycle->moved_from);
    *lifecycle = (struct lifecycle){0};
}

unsigned lifecycle_safeguards(const struct lifecycle *lifecycle)
{
    return (lifecycle->retain ? SAFEGUARD_RETAIN : 0) |
           (lifecycle->protect ? SAFEGUARD_PROTECT : 0) |
           (lifecycle->replace == REPLACE_NEVER ? SAFEGUARD_NEVER_REPLACE : 0) |
           (lifecycle->refuses_data_loss ? SAFEGUARD_KEEP_DATA : 0);
}

char *safeguards_describe_change(unsigned before, unsigned after)
{
    static const char *const names[] = {"deletion-policy: retain", "protect",
                                        "replace-policy: never", "data-loss: refuse"};
    AUTO_BUFFER out = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if ((before ^ after) >> i & 1)
            buffer_printf(&out, "%s%s %s", out.length ? ", " : "",
                          after >> i & 1 ? "gains" : "loses", names[i]);
    return buffer_take(&out);
}

unsigned lifecycle_known_safeguards(const json_t *all, const char *foreign)
{
    unsigned safeguards = 0;
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)all, key, value) {
        AUTO_LIFECYCLE one = {0};
        const struct annotation *annotation = annotation_for(key);
        struct error ignored;
        if (annotation && !(foreign && strstr(key, foreign)) &&
            read_annotation(all, key, &one, &ignored))
            safeguards |= lifecycle_safeguards(&one);
    }
    return safeguards;
}

bool lifecycle_is_inherited(const char *key)
{
    const struct annotation *annotation = annotation_for(key);
    return annotation && annotation->is_inherited;
}

const json_t *lifecycle_value(const json_t *all, const char *key)
{
    const struct annotation *annotation = json_object_size(all) ? annotation_for(key) : NULL;
    if (!annotation)
        return NULL;
    const json_t *ours = json_object_get(all, annotation->key);
    const json_t *acks = json_object_get(all, annotation->ack_key);
    return is_given(ours) ? ours : is_given(acks) ? acks : NULL;
}

json_t *lifecycle_split(const char *list)
{
    json_t *parts = json_array();
    while (list && *list) {
        list += strspn(list, ", \t\n");
        size_t length = strcspn(list, ", \t\n");
        if (length)
            json_array_append_new(parts, json_stringn(list, length));
        list += length;
    }
    return parts;
}
