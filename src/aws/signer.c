#include "aws/signer.h"

#include "aws/timestamp.h"
#include "base/digest.h"
#include "base/json.h"
#include "base/text.h"
#include "base/wipe.h"
#include "net/url.h"

#include <string.h>

#define ALGORITHM "AWS4-HMAC-SHA256"
#define BLANKS " \t"

struct pair {
    const char *name;
    const char *value;
};

struct pairs {
    struct pair *items;
    size_t count;
};

static void pairs_release(struct pairs *pairs)
{
    free(pairs->items);
}

static int compare_pairs(const void *left, const void *right)
{
    const struct pair *first = left;
    const struct pair *second = right;
    int order = strcmp(first->name, second->name);
    return order ? order : strcmp(first->value, second->value);
}

static void pairs_sort(struct pairs *pairs)
{
    if (pairs->count)
        qsort(pairs->items, pairs->count, sizeof *pairs->items, compare_pairs);
}

static struct pairs sorted_headers(const struct aws_message *message)
{
    struct pairs headers = {0};
    const char *name;
    json_t *value;
    json_object_foreach (message->headers, name, value)
        *APPEND(headers.items, headers.count) = (struct pair){name, json_string_value(value)};
    pairs_sort(&headers);
    return headers;
}

static char *signed_header_names(const struct aws_message *message)
{
    CLEANUP(pairs_release) struct pairs headers = sorted_headers(message);
    AUTO_BUFFER names = {0};
    for (size_t i = 0; i < headers.count; i++)
        buffer_printf(&names, "%s%s", i ? ";" : "", headers.items[i].name);
    return buffer_take(&names);
}

static void add_with_single_spaces(struct buffer *out, const char *text)
{
    for (text += strspn(text, BLANKS); *text;) {
        size_t length = strcspn(text, BLANKS);
        buffer_add(out, text, length);
        text += length + strspn(text + length, BLANKS);
        if (*text)
            buffer_add_char(out, ' ');
    }
}

static void add_canonical_headers(struct buffer *out, const struct aws_message *message)
{
    CLEANUP(pairs_release) struct pairs headers = sorted_headers(message);
    for (size_t i = 0; i < headers.count; i++) {
        buffer_printf(out, "%s:", headers.items[i].name);
        add_with_single_spaces(out, headers.items[i].value);
        buffer_add_char(out, '\n');
    }
}

static void add_canonical_query(struct buffer *out, const struct aws_message *message)
{
    CLEANUP(pairs_release) struct pairs parameters = {0};
    AUTO_FREE char *query = text_copy(buffer_text(&message->query));
    for (char *rest = *query ? query : NULL; rest;) {
        char *value = strsep(&rest, "&");
        const char *name = strsep(&value, "=");
        *APPEND(parameters.items, parameters.count) = (struct pair){name, value ? value : ""};
    }
    pairs_sort(&parameters);
    for (size_t i = 0; i < parameters.count; i++)
        buffer_printf(out, "%s%s=%s", i ? "&" : "", parameters.items[i].name,
                      parameters.items[i].value);
}

static bool is_for_s3(const struct aws_signer *signer)
{
    return text_equal(signer->service, "s3");
}

static char *body_hash(const struct aws_message *message)
{
    return digest_sha256_hex(buffer_text(&message->body), message->body.length);
}

char *aws_canonical_request(const struct aws_signer *signer, const struct aws_message *message)
{
    AUTO_BUFFER out = {0};
    buffer_printf(&out, "%s\n", message->method);
    /* Every service but S3 wants the escaped path escaped once more. */
    if (is_for_s3(signer))
        buffer_add_text(&out, buffer_text(&message->path));
    else
        url_add_escaped_path(&out, buffer_text(&message->path));
    buffer_add_char(&out, '\n');
    add_canonical_query(&out, message);
    buffer_add_char(&out, '\n');
    add_canonical_headers(&out, message);

    AUTO_FREE char *names = signed_header_names(message);
    const char *stated_hash = json_text_at(message->headers, "x-amz-content-sha256");
    /* Whoever is given a URL for S3 chooses the body. */
    if (text_equal(signer->service, "s3") &&
        strstr(buffer_text(&message->query), "X-Amz-Credential="))
        stated_hash = "UNSIGNED-PAYLOAD";
    AUTO_FREE char *hash = stated_hash ? text_copy(stated_hash) : body_hash(message);
    buffer_printf(&out, "\n%s\n%s", names, hash);
    return buffer_take(&out);
}

static char *scope_of(const struct aws_signer *signer)
{
    AUTO_FREE char *moment = timestamp_format(signer->seconds, TIMESTAMP_COMPACT);
    return text_format("%.8s/%s/%s/aws4_request", moment, signer->region, signer->service);
}

char *aws_string_to_sign(const struct aws_signer *signer, const char *canonical_request)
{
    AUTO_FREE char *moment = timestamp_format(signer->seconds, TIMESTAMP_COMPACT);
    AUTO_FREE char *scope = scope_of(signer);
    AUTO_FREE char *hash = digest_sha256_hex(canonical_request, strlen(canonical_request));
    return text_format(ALGORITHM "\n%s\n%s\n%s", moment, scope, hash);
}

static void chain_key(uint8_t key[SHA256_SIZE], const char *text)
{
    uint8_t next[SHA256_SIZE];
    digest_hmac_sha256(key, SHA256_SIZE, text, strlen(text), next);
    memcpy(key, next, sizeof next);
    explicit_bzero(next, sizeof next);
}

char *aws_signature(const struct aws_signer *signer, const char *string_to_sign)
{
    AUTO_WIPE char *secret = text_format("AWS4%s", signer->credentials->secret_access_key);
    AUTO_FREE char *scope = scope_of(signer);
    char *rest = scope;
    const char *date = strsep(&rest, "/");

    uint8_t key[SHA256_SIZE];
    digest_hmac_sha256(secret, strlen(secret), date, strlen(date), key);
    while (rest)
        chain_key(key, strsep(&rest, "/"));
    chain_key(key, string_to_sign);
    return hex_encode(key, sizeof key);
}

static char *signature_of(const struct aws_signer *signer, const struct aws_message *message)
{
    AUTO_FREE char *canonical_request = aws_canonical_request(signer, message);
    AUTO_FREE char *string_to_sign = aws_string_to_sign(signer, canonical_request);
    return aws_signature(signer, string_to_sign);
}

static char *credential_of(const struct aws_signer *signer)
{
    AUTO_FREE char *scope = scope_of(signer);
    return text_format("%s/%s", signer->credentials->access_key_id, scope);
}

void aws_sign(const struct aws_signer *signer, struct aws_message *message)
{
    AUTO_FREE char *moment = timestamp_format(signer->seconds, TIMESTAMP_COMPACT);
    aws_message_set_header(message, "x-amz-date", moment);
    if (signer->credentials->session_token)
        aws_message_set_header(message, "x-amz-security-token", signer->credentials->session_token);
    if (is_for_s3(signer)) {
        AUTO_FREE char *hash = body_hash(message);
        aws_message_set_header(message, "x-amz-content-sha256", hash);
    }

    AUTO_FREE char *credential = credential_of(signer);
    AUTO_FREE char *names = signed_header_names(message);
    AUTO_FREE char *signature = signature_of(signer, message);
    AUTO_FREE char *authorization = text_format(
        ALGORITHM " Credential=%s, SignedHeaders=%s, Signature=%s", credential, names, signature);
    aws_message_set_header(message, "authorization", authorization);
}

void aws_presign(const struct aws_signer *signer, struct aws_message *message, int valid_seconds)
{
    AUTO_FREE char *credential = credential_of(signer);
    AUTO_FREE char *moment = timestamp_format(signer->seconds, TIMESTAMP_COMPACT);
    AUTO_FREE char *lifetime = text_format("%d", valid_seconds);
    AUTO_FREE char *names = signed_header_names(message);
    struct buffer *query = &message->query;
    url_add_parameter(query, "X-Amz-Algorithm", ALGORITHM);
    url_add_parameter(query, "X-Amz-Credential", credential);
    url_add_parameter(query, "X-Amz-Date", moment);
    url_add_parameter(query, "X-Amz-Expires", lifetime);
    url_add_parameter(query, "X-Amz-SignedHeaders", names);
    if (signer->credentials->session_token)
        url_add_parameter(query, "X-Amz-Security-Token", signer->credentials->session_token);

    AUTO_FREE char *signature = signature_of(signer, message);
    url_add_parameter(query, "X-Amz-Signature", signature);
}
