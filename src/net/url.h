/* Text inside URLs. */
#pragma once
#include "base/buffer.h"

#include <stdbool.h>

/* Percent-encodes all but letters, digits and -._~ */
void url_add_escaped(struct buffer *url, const char *text);
/* The same, but slashes stay. */
void url_add_escaped_path(struct buffer *url, const char *text);
/* Adds `name=value`, both escaped, after a `&` unless `query` is empty or ends in `?`. */
void url_add_parameter(struct buffer *query, const char *name, const char *value);
/* Undoes percent-encoding; a malformed escape, or one for NUL, stays. The caller frees it. */
char *url_unescape(const char *text) NEVER_NULL;

/* Owns its members. The path is as written, still escaped. */
struct url {
    char *scheme;
    char *host; /* an IPv6 address has its brackets */
    char *port; /* NULL if it is the scheme's own */
    char *path;
};

#define AUTO_URL CLEANUP(url_release) struct url

/* False unless it is an http or https URL. Release `ret` either way. */
bool url_parse(const char *text, struct url *ret) MUST_CHECK;
/* The host, with the port if it has one. The caller frees it. */
char *url_authority(const struct url *url) NEVER_NULL;
void url_release(struct url *url);
