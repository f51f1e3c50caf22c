/* Connections that are kept for the next request. Private to net/.
 *
 * A channel carries one request at a time, on the thread that waits for it. One libcurl multi
 * handle for all would need a thread to drive it, and it looks at every transfer on every event. */
#pragma once
#include "base/memory.h"

#include <curl/curl.h>
#include <stdbool.h>

struct channel;

/* One that was last used for this `destination`, or else a new one. Its handle has no options. */
struct channel *channel_take(const char *destination) NEVER_NULL;
/* Stops its transfer, and keeps it for a while. */
void channel_give_back(struct channel *channel);

CURL *channel_handle(const struct channel *channel);

/* Starts the transfer that the handle describes, or waits for it to get further. True, with `ret`
 * set, once it has ended. */
bool channel_advance(struct channel *channel, CURLcode *ret);
/* Ends the transfer, if there is one, by hanging up. */
void channel_stop(struct channel *channel);
/* From any thread: makes the present or the next channel_advance() return soon. */
void channel_wake(struct channel *channel);
