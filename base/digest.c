#include "base/digest.h"

#include <openssl/evp.h>
#include <openssl/params.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

/* OpenSSL's one-call functions look their algorithm up by name each time, which costs more than
 * hashing a request. They fail only for want of memory: see memory.h. */
static struct {
    pthread_once_t once;
    EVP_MD *sha256;
    EVP_MAC_CTX *hmac; /* with no key yet */
} algorithms = {.once = PTHREAD_ONCE_INIT};

static void fetch_algorithms(void)
{
    algorithms.sha256 = EVP_MD_fetch(NULL, "SHA256", NULL);
    EVP_MAC *hmac = EVP_MAC_fetch(NULL, "HMAC", NULL);
    algorithms.hmac = hmac ? EVP_MAC_CTX_new(hmac) : NULL;
    EVP_MAC_free(hmac);
    const OSSL_PARAM digest[] = {OSSL_PARAM_construct_utf8_string("digest", "SHA256", 0),
                                 OSSL_PARAM_END};
    if (!algorithms.sha256 || !algorithms.hmac || !EVP_MAC_CTX_set_params(algorithms.hmac, digest))
        abort();
}

void digest_sha256(const void *bytes, size_t length, uint8_t ret[SHA256_SIZE])
{
    pthread_once(&algorithms.once, fetch_algorithms);
    if (!EVP_Digest(bytes, length, ret, NULL, algorithms.sha256, NULL))
        abort();
}

void digest_hmac_sha256(const void *key, size_t key_length, const void *bytes, size_t length,
                        uint8_t ret[SHA256_SIZE])
{
    pthread_once(&algorithms.once, fetch_algorithms);
    EVP_MAC_CTX *hmac = EVP_MAC_CTX_dup(algorithms.hmac);
    if (!hmac || !EVP_MAC_init(hmac, key_length ? key : "", key_length, NULL) ||
        !EVP_MAC_update(hmac, bytes, length) || !EVP_MAC_final(hmac, ret, NULL, SHA256_SIZE))
        abort();
    EVP_MAC_CTX_free(hmac);
}

char *digest_sha256_hex(const void *bytes, size_t length)
{
    uint8_t hash[SHA256_SIZE];
    digest_sha256(bytes, length, hash);
    return hex_encode(hash, sizeof hash);
}

/* Ownership rests on these bytes being unique, so there is no weaker source to fall back on. */
static void fill_randomly(void *bytes, size_t length)
{
    if (getentropy(bytes, length) != 0)
        abort();
}

char *random_hex(size_t byte_count)
{
    AUTO_FREE uint8_t *bytes = memory_allocate(byte_count, 1);
    fill_randomly(bytes, byte_count);
    return hex_encode(bytes, byte_count);
}

double random_fraction(void)
{
    uint32_t bits = 0;
    fill_randomly(&bits, sizeof bits);
    return bits / (UINT32_MAX + 1.0);
}

char *hex_encode(const void *bytes, size_t length)
{
    static const char digits[] = "0123456789abcdef";
    char *text = memory_allocate(length * 2 + 1, 1);
    for (size_t i = 0; i < length; i++) {
        uint8_t byte = ((const uint8_t *)bytes)[i];
        text[i * 2] = digits[byte >> 4];
        text[i * 2 + 1] = digits[byte & 0xF];
    }
    return text;
}

char *base64_encode(const void *bytes, size_t length)
{
    char *text = memory_allocate((length + 2) / 3 * 4 + 1, 1);
    EVP_EncodeBlock((unsigned char *)text, bytes, (int)length);
    return text;
}

bool base64_decode(const char *text, size_t length, struct buffer *out)
{
    /* OpenSSL wants whole padded groups, and counts the padding as data. */
    AUTO_BUFFER groups = {0};
    for (size_t i = 0; i < length; i++)
        if (text[i] != '\r' && text[i] != '\n')
            buffer_add_char(&groups, text[i]);

    size_t digits = strcspn(buffer_text(&groups), "= \t");
    size_t padding = strspn(buffer_text(&groups) + digits, "=");
    if (digits + padding != groups.length || digits % 4 == 1 || padding > (4 - digits % 4) % 4)
        return false;
    while (groups.length % 4)
        buffer_add_char(&groups, '=');

    AUTO_FREE unsigned char *bytes = memory_allocate(groups.length, 1);
    if (EVP_DecodeBlock(bytes, (const unsigned char *)buffer_text(&groups), (int)groups.length) < 0)
        return false;
    buffer_add(out, bytes, digits * 3 / 4);
    return true;
}

void base64_make_url_safe(char *text)
{
    text[strcspn(text, "=")] = 0;
    for (char *at = text; (at = strpbrk(at, "+/"));)
        *at = *at == '+' ? '-' : '_';
}
