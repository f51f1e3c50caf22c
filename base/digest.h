/* Hashes, random ids and the text encodings of bytes. A returned `char *` is the caller's. */
#pragma once
#include "base/buffer.h"

#include <stdbool.h>
#include <stdint.h>

enum { SHA256_SIZE = 32 };

void digest_sha256(const void *bytes, size_t length, uint8_t ret[SHA256_SIZE]);
void digest_hmac_sha256(const void *key, size_t key_length, const void *bytes, size_t length,
                        uint8_t ret[SHA256_SIZE]);
char *digest_sha256_hex(const void *bytes, size_t length) NEVER_NULL;

/* `byte_count` random bytes (at most 256) in hexadecimal. */
char *random_hex(size_t byte_count) NEVER_NULL;
/* A number in [0, 1), for jitter. */
double random_fraction(void);

char *hex_encode(const void *bytes, size_t length) NEVER_NULL;
char *base64_encode(const void *bytes, size_t length) NEVER_NULL;
/* Changes base64 in place to the alphabet of URLs, without padding. */
void base64_make_url_safe(char *text);
char *digest_sha256_base64url(const void *bytes, size_t length) NEVER_NULL;
/* Appends to `out`. Padding is optional and line breaks are skipped; false if it is not base64. */
bool base64_decode(const char *text, size_t length, struct buffer *out) MUST_CHECK;
