/* Files of certificate authorities, each parsed once for all connections. Private to net/.
 *
 * Left to itself, libcurl would parse the system's hundred and more certificates for each channel.
 */
#pragma once
#include <curl/curl.h>

/* Has the handle trust the server by the authorities in this file and no others; NULL is the
 * system's. `proxy` is the request's. Keeps no pointer to either. A file that cannot be read fails
 * the transfer with CURLE_SSL_CACERT_BADFILE. */
void authorities_trust(CURL *handle, const char *path, const char *proxy);
