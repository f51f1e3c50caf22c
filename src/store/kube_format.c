#include "store/kube_format.h"

#include "base/digest.h"
#include "base/json.h"
#include "base/text.h"
#include "kube/metadata.h"

#include <ctype.h>
#include <string.h>

#define FORMAT_VERSION "1"
#define SECRET_TYPE "stackctl.dev/state"

enum { HASH_LENGTH = 32, SLUG_LIMIT = 100 };

char *state_stack_hash(const char *stack)
{
    char *hash = digest_sha256_hex(stack, strlen(stack));
    hash[HASH_LENGTH] = '\0';
    return hash;
}

/* The slug is for people; the hash tells stacks apart. */
char *state_head_name(const char *stack)
{
    AUTO_FREE char *slug = text_copy_part(stack, strnlen(stack, SLUG_LIMIT));
    for (char *at = slug; *at; at++)
        *at = isascii(*at) && isalnum(*at) ? (char)tolower(*at) : '-';
    AUTO_FREE char *hash = state_stack_hash(stack);
    return text_format("stack-%s-%s", slug, hash);
}

char *state_part_name(const char *stack, const char *snapshot, size_t index)
{
    AUTO_FREE char *head_name = state_head_name(stack);
    return text_format("%s.%s-%zu", head_name, snapshot, index);
}

static json_t *secret_named(const char *name)
{
    return json_pack("{s:s, s:s, s:s, s:{s:s}}", "apiVersion", "v1", "kind", "Secret", "type",
                     SECRET_TYPE, "metadata", "name", name);
}

json_t *state_head_new(const char *stack)
{
    AUTO_FREE char *name = state_head_name(stack);
    json_t *head = secret_named(name);
    kube_set_metadata(head, "labels", STATE_HEAD_LABEL, json_string("true"));
    kube_set_metadata(head, "annotations", STATE_FORMAT, json_string(FORMAT_VERSION));
    kube_set_metadata(head, "annotations", STATE_STACK, json_string(stack));

    json_auto_t *nothing = json_object();
    AUTO_BUFFER content = {0};
    entries_compress(nothing, &content);
    state_set_content(head, content.data, content.length);
    state_head_index(head, nothing);
    return head;
}

void state_head_index(json_t *head, const json_t *entries)
{
    json_t *labels = json_at(head, "metadata.labels");
    const char *label;
    json_t *value;
    void *next;
    json_object_foreach_safe (labels, next, label, value)
        if (text_starts_with(label, STATE_READS_LABEL))
            json_object_del(labels, label);

    json_auto_t *reads = entries_reads(entries);
    for (size_t i = 0; i < json_array_size(reads); i++) {
        AUTO_FREE char *hash = state_stack_hash(json_string_value(json_array_get(reads, i)));
        AUTO_FREE char *name = text_format(STATE_READS_LABEL "%s", hash);
        kube_set_metadata(head, "labels", name, json_string("true"));
    }
    const char *stack = kube_annotation(head, STATE_STACK) ?: "";
    const char *slash = strrchr(stack, '/');
    AUTO_FREE char *hash = state_stack_hash(slash ? slash + 1 : stack);
    kube_set_metadata(head, "labels", STATE_NAME_LABEL, json_string(hash));
    kube_set_metadata(head, "labels", STATE_INDEXED_LABEL, json_string("true"));
}

json_t *state_part_new(const char *stack, const char *snapshot, size_t index, const char *bytes,
                       size_t length)
{
    AUTO_FREE char *name = state_part_name(stack, snapshot, index);
    AUTO_FREE char *hash = state_stack_hash(stack);
    json_t *part = secret_named(name);
    kube_set_metadata(part, "labels", STATE_PART_LABEL, json_string(hash));
    kube_set_metadata(part, "labels", STATE_SNAPSHOT_LABEL,
                      json_stringn(snapshot, strcspn(snapshot, "-")));
    json_object_set_new(part, "immutable", json_true());
    state_set_content(part, bytes, length);
    return part;
}

bool state_head_check(const json_t *head, const char *stack, struct error *err)
{
    const char *format = kube_annotation(head, STATE_FORMAT);
    if (format && !text_equal(format, FORMAT_VERSION)) {
        error_format(err, ERROR_STATE, "it is in format %s, and this stackctl knows only format %s",
                     format, FORMAT_VERSION);
        return error_hint(err, "use a newer stackctl");
    }
    if (!format || !text_equal(kube_annotation(head, STATE_STACK), stack))
        return error_set(err, ERROR_STATE, "the Secret %s is not this stack's state",
                         kube_name(head));
    return true;
}

int64_t state_number(const json_t *head, const char *annotation)
{
    return strtoll(kube_annotation(head, annotation) ?: "", NULL, 10);
}

void state_set_content(json_t *secret, const char *bytes, size_t length)
{
    AUTO_FREE char *encoded = base64_encode(bytes, length);
    json_object_set_new(secret, "data", json_pack("{s:s}", "content", encoded));
}

bool state_add_content(const json_t *secret, struct buffer *out, struct error *err)
{
    const char *encoded = json_text_at(secret, "data.content");
    return (encoded && base64_decode(encoded, strlen(encoded), out)) ||
           error_set(err, ERROR_STATE, "the Secret %s has no content", kube_name(secret));
}
