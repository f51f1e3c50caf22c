/* Says a request in libcurl's options. Private to net/. */
#pragma once
#include "net/http.h"
#include "net/url.h"

#include <curl/curl.h>

/* What a handle points at without copying. Release it after the handle. */
struct handle_lists {
    struct curl_slist *headers;
    struct curl_slist *connect_to;
};

/* `url` is the request's, parsed. Keeps no pointer into either. */
bool handle_configure(CURL *handle, const struct http_request *request, const struct url *url,
                      struct handle_lists *lists, struct error *err) MUST_CHECK;
void handle_lists_release(struct handle_lists *lists);
