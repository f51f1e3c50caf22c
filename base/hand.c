#include "base/hand.h"

#include "base/clock.h"
#include "base/lock.h"
#include "base/thread.h"

#include <sys/queue.h>

enum { LINGER_MS = 1000 };

struct hand {
    enum { HAND_BUSY, HAND_DONE, HAND_SPARE } state;
    void (*run)(void *context);
    void *context;
    pthread_cond_t changed;
    LIST_ENTRY(hand) link;
};

static pthread_mutex_t hands_lock = PTHREAD_MUTEX_INITIALIZER; /* for the hands' members too */
static LIST_HEAD(, hand) spare_hands;

/* False if none came. */
static bool await_next_job(struct hand *hand)
{
    WITH_LOCK(&hands_lock);
    hand->state = HAND_DONE;
    pthread_cond_broadcast(&hand->changed);
    while (hand->state != HAND_BUSY) {
        bool was_woken =
            condition_wait_until(&hand->changed, &hands_lock, clock_steady_ms() + LINGER_MS);
        if (!was_woken && hand->state == HAND_SPARE) {
            LIST_REMOVE(hand, link);
            return false;
        }
    }
    return true;
}

static void hand_free(struct hand *hand)
{
    pthread_cond_destroy(&hand->changed);
    free(hand);
}

static void *serve(void *context)
{
    struct hand *hand = context;
    do
        hand->run(hand->context);
    while (await_next_job(hand));
    hand_free(hand);
    return NULL;
}

static struct hand *employ_spare(void (*run)(void *context), void *context)
{
    WITH_LOCK(&hands_lock);
    struct hand *hand = LIST_FIRST(&spare_hands);
    if (!hand)
        return NULL;
    LIST_REMOVE(hand, link);
    hand->state = HAND_BUSY;
    hand->run = run;
    hand->context = context;
    pthread_cond_signal(&hand->changed);
    return hand;
}

struct hand *hand_start(void (*run)(void *context), void *context)
{
    struct hand *hand = employ_spare(run, context);
    if (hand)
        return hand;

    hand = NEW(struct hand);
    *hand = (struct hand){.run = run, .context = context, .changed = PTHREAD_COND_INITIALIZER};
    pthread_t thread;
    if (pthread_create(&thread, NULL, serve, hand) != 0) {
        hand_free(hand);
        return NULL;
    }
    pthread_detach(thread);
    return hand;
}

void hand_join(struct hand *hand)
{
    if (!hand)
        return;
    thread_will_block();
    WITH_LOCK(&hands_lock);
    while (hand->state == HAND_BUSY)
        pthread_cond_wait(&hand->changed, &hands_lock);
    hand->state = HAND_SPARE;
    LIST_INSERT_HEAD(&spare_hands, hand, link);
}
