#include "net/pacer.h"

#include "base/lock.h"

#include <math.h>

enum {
    SECOND_MS = 1000,
    DOUBLING_MS = 3000, /* of the rate, while nothing is throttled */
    SETTLING_MS = 500,  /* a cut gets this long to show its effect */
    RECOVERY_MS = 60000,
    BURST_MS = 100, /* turns not taken are kept this long, so that late waking loses none */
};

#define CUT_FACTOR 0.7
#define SLOWEST_RATE 4.0

/* Rates are in requests a second. */
struct pacer {
    pthread_mutex_t mutex;
    double ceiling;
    double rate_after_cut; /* 0 until the first throttling */
    int64_t cut_ms;
    double next_turn_ms;

    int64_t second;
    unsigned turns_this_second;
    unsigned turns_last_second;
};

struct pacer *pacer_new(double ceiling)
{
    struct pacer *pacer = NEW(struct pacer);
    pacer->ceiling = ceiling;
    pthread_mutex_init(&pacer->mutex, NULL);
    return pacer;
}

void pacer_free(struct pacer *pacer)
{
    pthread_mutex_destroy(&pacer->mutex);
    free(pacer);
}

static double allowed_rate(const struct pacer *pacer, int64_t now_ms)
{
    int64_t calm_ms = now_ms - pacer->cut_ms;
    if (pacer->rate_after_cut == 0 || calm_ms > RECOVERY_MS)
        return pacer->ceiling;
    return fmin(pacer->ceiling, pacer->rate_after_cut * exp2((double)calm_ms / DOUBLING_MS));
}

static void advance_second(struct pacer *pacer, int64_t now_ms)
{
    int64_t second = now_ms / SECOND_MS;
    if (second <= pacer->second)
        return;
    pacer->turns_last_second = second == pacer->second + 1 ? pacer->turns_this_second : 0;
    pacer->turns_this_second = 0;
    pacer->second = second;
}

static double measured_rate(struct pacer *pacer, int64_t now_ms)
{
    advance_second(pacer, now_ms);
    double overlap = 1 - (double)(now_ms % SECOND_MS) / SECOND_MS;
    return pacer->turns_this_second + pacer->turns_last_second * overlap;
}

int64_t pacer_take_turn(struct pacer *pacer, int64_t now_ms)
{
    WITH_LOCK(&pacer->mutex);
    double now = (double)now_ms;
    double rate = allowed_rate(pacer, now_ms);
    if (isfinite(rate) && now < pacer->next_turn_ms)
        return (int64_t)ceil(pacer->next_turn_ms - now);

    double earliest = isfinite(pacer->ceiling) ? now : now - BURST_MS;
    pacer->next_turn_ms = fmax(pacer->next_turn_ms, earliest) + SECOND_MS / rate;
    advance_second(pacer, now_ms);
    pacer->turns_this_second++;
    return 0;
}

void pacer_throttled(struct pacer *pacer, int64_t sent_ms, int64_t now_ms)
{
    WITH_LOCK(&pacer->mutex);
    if (pacer->rate_after_cut > 0 && sent_ms < pacer->cut_ms + SETTLING_MS)
        return;
    double rate = fmin(allowed_rate(pacer, now_ms), measured_rate(pacer, now_ms));
    pacer->rate_after_cut = fmax(rate * CUT_FACTOR, SLOWEST_RATE);
    pacer->cut_ms = now_ms;
    pacer->next_turn_ms = (double)now_ms;
}
