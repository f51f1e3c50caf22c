/* What can be shown without a server. The rest is in tests/e2e/client/. */
#include "net/retry.h"
#include "net/url.h"
#include "tests/unit/support/check.h"

#include <math.h>
#include <sys/param.h>

#define AUTO_PACER CLEANUP(pacer_free_at) struct pacer

static void escaping_is_undone(void **state)
{
    AUTO_BUFFER query = {0};
    url_add_parameter(&query, "a b", "&=/+é~");
    url_add_parameter(&query, "c", "");
    assert_string_equal(query.data, "a%20b=%26%3D%2F%2B%C3%A9~&c=");

    AUTO_FREE char *plain = url_unescape("%26%c3%A9+%00%zz%4");
    assert_string_equal(plain, "&é+%00%zz%4");
}

static void nothing_is_held_back_before_throttling(void **state)
{
    AUTO_PACER *pacer = pacer_new(INFINITY);
    for (int i = 0; i < 1000; i++)
        assert_int_equal(pacer_take_turn(pacer, 5000), 0);
}

static void a_ceiling_holds_in_every_second_even_after_a_pause(void **state)
{
    AUTO_PACER *pacer = pacer_new(25);
    int turns = 0;
    for (int64_t now = 60000; now < 61000; now++)
        turns += pacer_take_turn(pacer, now) == 0;
    assert_int_equal(turns, 25);
}

/* A client that asks every millisecond meets a service that admits 20 requests a second. */
static void the_pace_settles_near_the_limit_and_recovers(void **state)
{
    enum { RATE = 20, SECONDS = 60 };
    AUTO_PACER *pacer = pacer_new(INFINITY);
    double tokens = RATE;
    int admitted = 0;
    int throttled = 0;
    int64_t now = 1000;
    for (; now < 1000 + SECONDS * 1000; now++) {
        tokens = MIN(tokens + RATE / 1000.0, RATE);
        if (pacer_take_turn(pacer, now))
            continue;
        if (tokens >= 1) {
            tokens--;
            admitted++;
        } else {
            pacer_throttled(pacer, now, now);
            throttled++;
        }
    }
    assert_true(admitted > RATE * SECONDS * 9 / 10);
    assert_true(throttled < admitted / 5);

    for (int i = 0; i < 1000; i++)
        assert_int_equal(pacer_take_turn(pacer, now + 61000), 0);
}

static void one_doubtful_try_makes_the_outcome_uncertain(void **state)
{
    struct retry retry = {.is_repeatable = true};
    struct error err = {.kind = ERROR_UNAVAILABLE};
    retry_pace(&retry);
    assert_true(retry_again(&retry, SETBACK_UNCERTAIN, &err));
    retry.sent_ms -= 3600 * 1000;
    assert_false(retry_again(&retry, SETBACK_THROTTLED, &err));
    assert_int_equal(err.kind, ERROR_UNCERTAIN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(escaping_is_undone),
        cmocka_unit_test(nothing_is_held_back_before_throttling),
        cmocka_unit_test(a_ceiling_holds_in_every_second_even_after_a_pause),
        cmocka_unit_test(the_pace_settles_near_the_limit_and_recovers),
        cmocka_unit_test(one_doubtful_try_makes_the_outcome_uncertain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
