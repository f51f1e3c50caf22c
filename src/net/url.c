#include "net/url.h"

#include "base/text.h"

#include <ctype.h>
#include <curl/curl.h>
#include <string.h>

#define UNRESERVED "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~"

DEFINE_CLEANUP(CURLU, curl_url_cleanup)

static void add_escaping_all_but(struct buffer *url, const char *text, const char *plain)
{
    while (*text) {
        size_t length = strspn(text, plain);
        buffer_add(url, text, length);
        text += length;
        if (*text)
            buffer_printf(url, "%%%02X", (unsigned char)*text++);
    }
}

void url_add_escaped(struct buffer *url, const char *text)
{
    add_escaping_all_but(url, text, UNRESERVED);
}

void url_add_escaped_path(struct buffer *url, const char *text)
{
    add_escaping_all_but(url, text, UNRESERVED "/");
}

void url_add_parameter(struct buffer *query, const char *name, const char *value)
{
    if (query->length && query->data[query->length - 1] != '?')
        buffer_add_char(query, '&');
    url_add_escaped(query, name);
    buffer_add_char(query, '=');
    url_add_escaped(query, value);
}

/* 0 unless an escape starts here. */
static char escaped_byte(const char *text)
{
    if (text[0] != '%' || !isxdigit((unsigned char)text[1]) || !isxdigit((unsigned char)text[2]))
        return 0;
    return (char)strtol((char[]){text[1], text[2], '\0'}, NULL, 16);
}

char *url_unescape(const char *text)
{
    AUTO_BUFFER plain = {0};
    while (*text) {
        char byte = escaped_byte(text);
        buffer_add(&plain, byte ? &byte : text, 1);
        text += byte ? 3 : 1;
    }
    return buffer_take(&plain);
}

static char *part_of(CURLU *parsed, CURLUPart which)
{
    char *part = NULL;
    if (curl_url_get(parsed, which, &part, CURLU_NO_DEFAULT_PORT) != CURLUE_OK)
        return NULL;
    char *copy = text_copy(part);
    curl_free(part);
    return copy;
}

bool url_parse(const char *text, struct url *ret)
{
    CLEANUP(curl_url_cleanup_at) CURLU *parsed = curl_url();
    if (curl_url_set(parsed, CURLUPART_URL, text, CURLU_PATH_AS_IS) != CURLUE_OK)
        return false;
    *ret = (struct url){
        .scheme = part_of(parsed, CURLUPART_SCHEME),
        .host = part_of(parsed, CURLUPART_HOST),
        .port = part_of(parsed, CURLUPART_PORT),
        .path = part_of(parsed, CURLUPART_PATH),
    };
    return ret->host && ret->path &&
           (text_equal(ret->scheme, "https") || text_equal(ret->scheme, "http"));
}

char *url_authority(const struct url *url)
{
    return url->port ? text_format("%s:%s", url->host, url->port) : text_copy(url->host);
}

void url_release(struct url *url)
{
    free(url->scheme);
    free(url->host);
    free(url->port);
    free(url->path);
    *url = (struct url){0};
}
