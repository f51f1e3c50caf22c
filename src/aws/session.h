/* What all the calls of one client share, whoever they act as. Safe on several threads. */
#pragma once
#include "aws/settings.h"
#include "net/pacer.h"

#include <pthread.h>
#include <stdatomic.h>

struct named_pacer {
    char *name;
    struct pacer *pacer;
};

/* Owns its members. */
struct aws_session {
    struct aws_settings settings;
    double cloud_control_rate;     /* requests a second, for each account and region */
    _Atomic int64_t clock_skew_ms; /* how far AWS's clock is ahead of ours */

    pthread_mutex_t mutex; /* guards the rest */
    struct named_pacer *pacers;
    size_t pacer_count;
    json_t *bucket_regions;
};

bool aws_session_open(const struct aws_options *options, struct aws_session **ret,
                      struct error *err) MUST_CHECK;
void aws_session_free(struct aws_session *session);
DEFINE_CLEANUP(struct aws_session, aws_session_free)

/* Since the Unix epoch, by AWS's clock. */
int64_t aws_session_now_ms(const struct aws_session *session);
/* Follows the Date header of a reply, which may be NULL, if it is far from what we reckon. */
void aws_session_set_clock(struct aws_session *session, const char *date);

/* Borrowed from the session. */
struct pacer *aws_session_pacer(struct aws_session *session, const char *account,
                                const char *region, const char *service);

/* Where S3 last said that the bucket is, or else `usual`. The caller frees the result. */
char *aws_session_bucket_region(struct aws_session *session, const char *bucket, const char *usual)
    NEVER_NULL;
void aws_session_set_bucket_region(struct aws_session *session, const char *bucket,
                                   const char *region);
