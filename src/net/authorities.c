#include "net/authorities.h"

#include "base/lock.h"
#include "base/table.h"
#include "base/text.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <string.h>
#include <sys/stat.h>

/* Kept for the life of the process, which knows of one or two. */
struct bundle {
    char *path;
    X509_STORE *store;       /* NULL until it has been read */
    struct timespec changed; /* the file's, when it was read */
};

static struct {
    pthread_mutex_t lock; /* for the bundles too */
    struct table by_path;
} bundles = {.lock = PTHREAD_MUTEX_INITIALIZER};

static struct bundle *bundle_at(const char *path)
{
    WITH_LOCK(&bundles.lock);
    struct bundle *bundle = table_get(&bundles.by_path, path);
    if (!bundle) {
        bundle = NEW(struct bundle);
        bundle->path = text_copy(path);
        table_put(&bundles.by_path, bundle->path, bundle);
    }
    return bundle;
}

/* A controller outlives changes to the file. */
static bool refresh(struct bundle *bundle)
{
    struct stat file;
    if (stat(bundle->path, &file) != 0)
        return false;
    if (bundle->store && file.st_ctim.tv_sec == bundle->changed.tv_sec &&
        file.st_ctim.tv_nsec == bundle->changed.tv_nsec)
        return true;

    X509_STORE *store = X509_STORE_new();
    if (!store || !X509_STORE_load_file(store, bundle->path)) {
        X509_STORE_free(store);
        ERR_clear_error();
        return false;
    }
    /* As in libcurl, an authority in the file need not be a root. */
    X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN);
    X509_STORE_free(bundle->store);
    bundle->store = store;
    bundle->changed = file.st_ctim;
    return true;
}

static CURLcode on_new_connection(CURL *handle, void *ssl_context, void *context)
{
    struct bundle *bundle = context;
    WITH_LOCK(&bundles.lock);
    return refresh(bundle) && SSL_CTX_set1_verify_cert_store(ssl_context, bundle->store)
               ? CURLE_OK
               : CURLE_SSL_CACERT_BADFILE;
}

/* What curl_version_info() tells, which it rewrites on every call and so not from two threads. */
static struct {
    const char *system_file; /* NULL if it has only a folder, which it reads as needed */
    bool has_our_openssl;
} libcurl;

static void examine_libcurl(void)
{
    const curl_version_info_data *build = curl_version_info(CURLVERSION_NOW);
    AUTO_FREE char *ours = text_format("OpenSSL/%d.", OPENSSL_VERSION_MAJOR);
    libcurl.system_file = build->cainfo;
    libcurl.has_our_openssl = text_starts_with(build->ssl_version, ours);
}

static bool is_tls_url(const char *url)
{
    return url && strncasecmp(url, "https:", strlen("https:")) == 0;
}

static bool may_reach_proxy_by_tls(const char *proxy)
{
    static const char *const variables[] = {"https_proxy", "HTTPS_PROXY", "http_proxy", "all_proxy",
                                            "ALL_PROXY"};
    for (size_t i = 0; !proxy && i < COUNT_OF(variables); i++)
        if (is_tls_url(getenv(variables[i])))
            return true;
    return is_tls_url(proxy);
}

void authorities_trust(CURL *handle, const char *path, const char *proxy)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, examine_libcurl);
    const char *file = path ?: libcurl.system_file;
    if (!file)
        return;

    /* libcurl would call back for the proxy's connection too, which has authorities of its own. */
    bool can_share = libcurl.has_our_openssl && !may_reach_proxy_by_tls(proxy);
    curl_easy_setopt(handle, CURLOPT_CAPATH, NULL);
    curl_easy_setopt(handle, CURLOPT_CAINFO, can_share ? NULL : file);
    if (!can_share)
        return;
    curl_easy_setopt(handle, CURLOPT_SSL_CTX_FUNCTION, on_new_connection);
    curl_easy_setopt(handle, CURLOPT_SSL_CTX_DATA, bundle_at(file));
}
