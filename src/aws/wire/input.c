/* Messages here name the member and never show its value, which may be a secret. */
#include "aws/wire/codec.h"
#include "base/digest.h"
#include "base/json.h"
#include "base/placeholder.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

/* 36 digits, as long as the SDKs' UUID. EKS refuses fewer than 33, and EC2 more than 64. */
enum { TOKEN_BYTES = 18 };

#define LARGEST_EXACT_REAL 0x1p53

/* Each function that gives a value gives NULL when it has set `err`. */
struct preparation {
    struct buffer path;
    struct error *err;
};

static json_t *prepared(struct preparation *preparation, const struct slot *slot,
                        const json_t *value);

static json_t *refuse(struct preparation *preparation, const char *complaint)
{
    const char *subject = preparation->path.length ? preparation->path.data : "the input";
    error_format(preparation->err, ERROR_INVALID, "%s %s", subject, complaint);
    return NULL;
}

static bool is_text(const json_t *value)
{
    return json_is_string(value) && strlen(json_string_value(value)) == json_string_length(value);
}

static bool is_whole(const json_t *value)
{
    double number = json_number_value(value);
    return json_is_integer(value) ||
           (json_is_real(value) && number == trunc(number) && fabs(number) <= LARGEST_EXACT_REAL);
}

static bool is_base64(const json_t *value)
{
    AUTO_BUFFER bytes = {0};
    return is_text(value) &&
           base64_decode(json_string_value(value), json_string_length(value), &bytes);
}

/* NULL if the value suits the type. */
static const char *complaint_about(enum aws_type type, const json_t *value)
{
    int64_t seconds;
    switch (type) {
    case AWS_STRUCTURE:
    case AWS_MAP:
        return json_is_object(value) ? NULL : "must be a mapping";
    case AWS_LIST:
        return json_is_array(value) ? NULL : "must be a list";
    case AWS_STRING:
        return is_text(value) ? NULL : "must be a string, without NUL";
    case AWS_BOOLEAN:
        return json_is_boolean(value) ? NULL : "must be true or false";
    case AWS_INTEGER:
        return is_whole(value) ? NULL : "must be a whole number";
    case AWS_DOUBLE:
        return json_is_number(value) ? NULL : "must be a number";
    case AWS_TIMESTAMP:
        return timestamp_parse(json_string_value(value), &seconds)
                   ? NULL
                   : "must be a time such as 2030-01-02T03:04:05Z";
    case AWS_BLOB:
        return is_base64(value) ? NULL : "must be base64";
    default:
        return NULL;
    }
}

static bool add_prepared(struct preparation *preparation, json_t *object, const char *key,
                         const struct slot *slot, const json_t *value)
{
    size_t length = preparation->path.length;
    path_add_key(&preparation->path, key);
    json_t *member =
        value ? prepared(preparation, slot, value) : refuse(preparation, "is required");
    buffer_truncate(&preparation->path, length);
    return member && json_object_set_new(object, key, member) == 0;
}

static const char *first_unknown_member(const struct slot *slot, const json_t *value)
{
    const char *key;
    json_t *given;
    json_object_foreach ((json_t *)value, key, given) {
        const struct aws_member *member = aws_member_find(slot->service, slot->shape, key);
        if (!member || !text_equal(aws_text_of(slot->service, member->name), key))
            return key;
    }
    return NULL;
}

static json_t *prepared_structure(struct preparation *preparation, const struct slot *slot,
                                  const json_t *value)
{
    const char *unknown = first_unknown_member(slot, value);
    if (unknown) {
        path_add_key(&preparation->path, unknown);
        return refuse(preparation, "is not known to the API");
    }

    json_auto_t *object = json_object();
    for (size_t i = 0; i < slot->shape->member_count; i++) {
        struct slot member = slot_member(slot, i);
        const json_t *given = json_object_get(value, member.name);
        if (json_is_null(given))
            given = NULL;
        if (!given && (member.flags & AWS_IDEMPOTENCY_TOKEN)) {
            AUTO_FREE char *token = random_hex(TOKEN_BYTES);
            json_object_set_new(object, member.name, json_string(token));
        } else if ((given || (member.flags & AWS_REQUIRED)) &&
                   !add_prepared(preparation, object, member.name, &member, given)) {
            return NULL;
        }
    }
    return json_incref(object);
}

static json_t *prepared_map(struct preparation *preparation, const struct slot *slot,
                            const json_t *value)
{
    struct slot element = slot_element(slot);
    json_auto_t *object = json_object();
    const char *key;
    json_t *given;
    json_object_foreach ((json_t *)value, key, given)
        if (!json_is_null(given) && !add_prepared(preparation, object, key, &element, given))
            return NULL;
    return json_incref(object);
}

static json_t *prepared_list(struct preparation *preparation, const struct slot *slot,
                             const json_t *value)
{
    struct slot element = slot_element(slot);
    json_auto_t *list = json_array();
    size_t length = preparation->path.length;
    for (size_t i = 0; i < json_array_size(value); i++) {
        path_add_index(&preparation->path, i);
        json_t *item = prepared(preparation, &element, json_array_get(value, i));
        if (!item)
            return NULL;
        json_array_append_new(list, item);
        buffer_truncate(&preparation->path, length);
    }
    return json_incref(list);
}

static json_t *prepared(struct preparation *preparation, const struct slot *slot,
                        const json_t *value)
{
    const char *complaint = complaint_about(slot->shape->type, value);
    if (complaint)
        return refuse(preparation, complaint);
    switch (slot->shape->type) {
    case AWS_STRUCTURE:
        return prepared_structure(preparation, slot, value);
    case AWS_MAP:
        return prepared_map(preparation, slot, value);
    case AWS_LIST:
        return prepared_list(preparation, slot, value);
    case AWS_INTEGER:
        return json_is_real(value) ? json_integer((json_int_t)json_real_value(value))
                                   : json_share(value);
    default:
        return json_share(value);
    }
}

bool wire_prepare_input(const struct wire_call *call, const json_t *input, json_t **ret,
                        struct error *err)
{
    if (unknown_within(input) || secret_within(input))
        return error_set(err, ERROR_INVALID, "the input holds a value that is not known yet");

    struct preparation preparation = {.err = err};
    struct slot root = slot_root(call->service, call->operation->input);
    json_auto_t *nothing = json_object();
    json_t *result = prepared(&preparation, &root, input ? input : nothing);
    buffer_release(&preparation.path);
    if (result)
        *ret = result;
    return result != NULL;
}
