/* The one libcurl multi handle, and the thread that drives it. Private to net/. */
#pragma once
#include <curl/curl.h>

/* Stays in place, and its handle untouched, from pool_add until `finished` has been called. */
struct pool_job {
    CURL *handle;
    /* Called once, on the pool's thread, when the handle has left the pool. */
    void (*finished)(struct pool_job *job, CURLcode result);
};

/* Starts libcurl and the pool, if this is their first use. */
CURL *pool_new_handle(void);
void pool_add(struct pool_job *job);
/* Makes the job finish soon. It may have finished already. */
void pool_abort(struct pool_job *job);
