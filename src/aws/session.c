#include "aws/session.h"

#include "aws/timestamp.h"
#include "base/clock.h"
#include "base/lock.h"
#include "base/text.h"

#include <math.h>

/* Far more than a reply takes to arrive, and far less than the five minutes that AWS allows. */
enum { TOLERATED_SKEW_MS = 90000 };

/* AWS publishes no limit, and is known to throttle an account at about 30 requests a second. With
 * this, no more than 25 arrive in any second. */
#define CLOUD_CONTROL_RATE "24"

static bool read_rate(struct aws_session *session, struct error *err)
{
    const char *text = aws_getenv("STACKCTL_CLOUD_CONTROL_RATE") ?: CLOUD_CONTROL_RATE;
    char *end;
    session->cloud_control_rate = strtod(text, &end);
    return (!*end && session->cloud_control_rate >= 1) ||
           error_set(
               err, ERROR_INVALID,
               "STACKCTL_CLOUD_CONTROL_RATE must be a number of requests a second, 1 or more");
}

bool aws_session_open(const struct aws_options *options, struct aws_session **ret,
                      struct error *err)
{
    CLEANUP(aws_session_free_at) struct aws_session *session = NEW(struct aws_session);
    pthread_mutex_init(&session->mutex, NULL);
    session->bucket_regions = json_object();
    if (!aws_settings_load(options, &session->settings, err) || !read_rate(session, err))
        return false;
    *ret = TAKE(session);
    return true;
}

void aws_session_free(struct aws_session *session)
{
    for (size_t i = 0; i < session->pacer_count; i++) {
        free(session->pacers[i].name);
        pacer_free(session->pacers[i].pacer);
    }
    free(session->pacers);
    json_decref(session->bucket_regions);
    aws_settings_release(&session->settings);
    pthread_mutex_destroy(&session->mutex);
    free(session);
}

int64_t aws_session_now_ms(const struct aws_session *session)
{
    return clock_wall_ms() + session->clock_skew_ms;
}

void aws_session_set_clock(struct aws_session *session, const char *date)
{
    int64_t seconds;
    if (timestamp_parse(date, &seconds) &&
        llabs(seconds * 1000 - aws_session_now_ms(session)) > TOLERATED_SKEW_MS)
        session->clock_skew_ms = seconds * 1000 - clock_wall_ms();
}

struct pacer *aws_session_pacer(struct aws_session *session, const char *account,
                                const char *region, const char *service)
{
    AUTO_FREE char *name = text_format("%s/%s/%s", account, region, service);
    WITH_LOCK(&session->mutex);
    for (size_t i = 0; i < session->pacer_count; i++)
        if (text_equal(session->pacers[i].name, name))
            return session->pacers[i].pacer;
    struct named_pacer *added = APPEND(session->pacers, session->pacer_count);
    *added = (struct named_pacer){
        TAKE(name),
        pacer_new(text_equal(service, "cloudcontrol") ? session->cloud_control_rate : INFINITY)};
    return added->pacer;
}

char *aws_session_bucket_region(struct aws_session *session, const char *bucket, const char *usual)
{
    WITH_LOCK(&session->mutex);
    const char *known = json_string_value(json_object_get(session->bucket_regions, bucket));
    return text_copy(known ? known : usual);
}

void aws_session_set_bucket_region(struct aws_session *session, const char *bucket,
                                   const char *region)
{
    WITH_LOCK(&session->mutex);
    json_object_set_new(session->bucket_regions, bucket, json_string(region));
}
