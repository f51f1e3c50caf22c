#include "net/handle.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum {
    DEFAULT_CONNECT_TIMEOUT_MS = 5000,
    KEEPALIVE_SECONDS = 15,
    RECEIVE_BUFFER_SIZE = 4 << 10, /* each request in flight has one, and most replies fit */
    UPLOAD_BUFFER_SIZE = 16 << 10, /* the least that libcurl takes; most bodies are far smaller */
};

static bool is_header_name(const char *name)
{
    for (const char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("!#$%&'*+-.^_`|~", *at))
            return false;
    return *name != '\0';
}

static bool is_header_value(const json_t *value)
{
    const char *text = json_string_value(value);
    for (size_t i = 0; i < json_string_length(value); i++)
        if (iscntrl((unsigned char)text[i]) && text[i] != '\t')
            return false;
    return text != NULL;
}

static bool add_header(struct curl_slist **list, const char *name, const json_t *value,
                       struct error *err)
{
    if (!is_header_name(name) || !is_header_value(value))
        return error_set(err, ERROR_INVALID, "the HTTP header %s cannot hold the text given", name);
    const char *text = json_string_value(value);
    /* To libcurl, "name:" means no such header and "name;" an empty one. */
    AUTO_FREE char *line = *text ? text_format("%s: %s", name, text) : text_format("%s;", name);
    *list = curl_slist_append(*list, line);
    return true;
}

static bool list_headers(const json_t *headers, struct curl_slist **list, struct error *err)
{
    bool has_content_type = false;
    const char *name;
    json_t *values;
    json_object_foreach ((json_t *)headers, name, values) {
        has_content_type |= strcasecmp(name, "content-type") == 0;
        if (!json_is_array(values) && !add_header(list, name, values, err))
            return false;
        for (size_t i = 0; i < json_array_size(values); i++)
            if (!add_header(list, name, json_array_get(values, i), err))
                return false;
    }
    if (!has_content_type)
        *list = curl_slist_append(*list, "Content-Type:");
    *list = curl_slist_append(*list, "Expect:");
    return true;
}

static void set_method_and_body(CURL *handle, const struct http_request *request)
{
    const char *method = request->method ? request->method : "GET";
    if (text_equal(method, "HEAD")) {
        curl_easy_setopt(handle, CURLOPT_NOBODY, 1L);
        return;
    }
    curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, method);
    if (!request->body_length && (text_equal(method, "GET") || text_equal(method, "DELETE")))
        return;
    curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body_length);
    curl_easy_setopt(handle, CURLOPT_UPLOAD_BUFFERSIZE, (long)UPLOAD_BUFFER_SIZE);
    curl_easy_setopt(handle, CURLOPT_COPYPOSTFIELDS, request->body ? request->body : "");
}

static void set_pem(CURL *handle, CURLoption option, const char *pem)
{
    if (!pem)
        return;
    struct curl_blob blob = {.data = (char *)pem, .len = strlen(pem), .flags = CURL_BLOB_COPY};
    curl_easy_setopt(handle, option, &blob);
}

static void set_tls(CURL *handle, const struct http_tls *tls)
{
    /* One set of authorities is trusted: those given, or else the system's file. */
    curl_easy_setopt(handle, CURLOPT_CAPATH, NULL);
    if (tls->ca_pem || tls->skips_verification)
        curl_easy_setopt(handle, CURLOPT_CAINFO, NULL);
    else if (tls->ca_file)
        curl_easy_setopt(handle, CURLOPT_CAINFO, tls->ca_file);
    /* A controller outlives changes to the file, so each new connection reads it. */
    curl_easy_setopt(handle, CURLOPT_CA_CACHE_TIMEOUT, 0L);
    set_pem(handle, CURLOPT_CAINFO_BLOB, tls->ca_pem);
    set_pem(handle, CURLOPT_SSLCERT_BLOB, tls->certificate_pem);
    set_pem(handle, CURLOPT_SSLKEY_BLOB, tls->key_pem);
    /* A resumed session is not verified again, though the authorities may have changed. */
    curl_easy_setopt(handle, CURLOPT_SSL_SESSIONID_CACHE, 0L);
    curl_easy_setopt(handle, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    curl_easy_setopt(handle, CURLOPT_SSL_VERIFYPEER, tls->skips_verification ? 0L : 1L);
    curl_easy_setopt(handle, CURLOPT_SSL_VERIFYHOST, tls->skips_verification ? 0L : 2L);
}

/* libcurl verifies the URL's host, so the name goes there and the connection elsewhere. */
static bool set_server_name(CURL *handle, const struct http_request *request, const struct url *url,
                            struct handle_lists *lists, struct error *err)
{
    CURLU *parsed = curl_url();
    char *renamed = NULL;
    bool is_valid = !curl_url_set(parsed, CURLUPART_URL, request->url, CURLU_PATH_AS_IS) &&
                    !curl_url_set(parsed, CURLUPART_HOST, request->tls.server_name, 0) &&
                    !curl_url_get(parsed, CURLUPART_URL, &renamed, 0);
    curl_url_cleanup(parsed);
    if (!is_valid)
        return error_set(err, ERROR_INVALID, "the TLS server name \"%s\" is not a host name",
                         request->tls.server_name);
    curl_easy_setopt(handle, CURLOPT_URL, renamed);
    curl_free(renamed);

    AUTO_FREE char *route = text_format("::%s:", url->host);
    lists->connect_to = curl_slist_append(NULL, route);
    curl_easy_setopt(handle, CURLOPT_CONNECT_TO, lists->connect_to);

    AUTO_FREE char *authority = url_authority(url);
    AUTO_FREE char *host = text_format("Host: %s", authority);
    lists->headers = curl_slist_append(lists->headers, host);
    return true;
}

static void set_connection(CURL *handle, const struct http_request *request)
{
    int64_t connect_ms = request->connect_timeout_ms;
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT_MS,
                     (long)(connect_ms ? connect_ms : DEFAULT_CONNECT_TIMEOUT_MS));
    curl_easy_setopt(handle, CURLOPT_TIMEOUT_MS, (long)request->timeout_ms);
    curl_easy_setopt(handle, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(handle, CURLOPT_TCP_KEEPIDLE, (long)KEEPALIVE_SECONDS);
    curl_easy_setopt(handle, CURLOPT_TCP_KEEPINTVL, (long)KEEPALIVE_SECONDS);
    curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, (long)RECEIVE_BUFFER_SIZE);
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_PROXY, request->proxy);
    curl_easy_setopt(handle, CURLOPT_NOPROXY, request->no_proxy);
    curl_easy_setopt(handle, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
}

bool handle_configure(CURL *handle, const struct http_request *request, const struct url *url,
                      struct handle_lists *lists, struct error *err)
{
    curl_easy_setopt(handle, CURLOPT_URL, request->url);
    curl_easy_setopt(handle, CURLOPT_PATH_AS_IS, 1L); /* an S3 key may hold /../ */
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "stackctl");
    set_method_and_body(handle, request);
    set_connection(handle, request);
    set_tls(handle, &request->tls);

    if (!list_headers(request->headers, &lists->headers, err))
        return false;
    if (request->tls.server_name && !set_server_name(handle, request, url, lists, err))
        return false;
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, lists->headers);
    return true;
}

void handle_lists_release(struct handle_lists *lists)
{
    curl_slist_free_all(lists->headers);
    curl_slist_free_all(lists->connect_to);
}
