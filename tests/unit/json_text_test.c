/* jansson is the oracle: the short cuts must change no byte and no verdict. */
#include "base/json_text.h"
#include "tests/unit/support/check.h"

#include <stdbool.h>
#include <string.h>

enum { MUTATIONS = 4000, TOO_DEEP = 5000 };

static const char *const SAMPLES[] = {
    "{\"b\":[1,20,true,false,null,{},[]],\"a\":{\"\":\"x\",\"ab\":0,\"a\":\"{\"}}\n",
    "{\"k:{\\\"name\\\":\\\"web\\\"}\":{\".\":{}}}",
    "{\"tab\\t\":\"\\u00e9\\n\\\\\",\"\xc3\xa9\":\"/\"}",
    "[0,-1,1.5,1e3,999999999999999999,9223372036854775807,\"\\u0000\",\"\\ud83d\\ude00\",\"\x7f\"]",
    "[9223372036854775808]",
    "{\"a\":1,\"b\":2,\"a\":3}",
    "{\"\\u0000\":1}",
    "[100000000000000000,10]",
    " { \"a\" : [ 1 , 2 ] } ",
    "\"alone\"",
    "",
};

static void assert_written_alike(const json_t *value, size_t flags)
{
    AUTO_FREE char *ours = json_text_write(value, flags);
    AUTO_FREE char *theirs = json_dumps(value, flags | JSON_COMPACT | JSON_ENCODE_ANY);
    assert_string_equal(ours ?: "(none)", theirs ?: "(none)");
}

/* Tells whether it was JSON. The text is copied, so that a read past its end is caught. */
static bool assert_read_alike(const char *text, size_t length, size_t flags)
{
    AUTO_FREE char *exact = memcpy(memory_allocate(length, 1), text, length);
    json_auto_t *ours = json_text_read(exact, length, flags);
    json_auto_t *theirs = json_loadb(exact, length, flags | JSON_ALLOW_NUL, NULL);
    AUTO_FREE char *our_text = json_dumps(ours, JSON_ENCODE_ANY);
    AUTO_FREE char *their_text = json_dumps(theirs, JSON_ENCODE_ANY);
    assert_string_equal(our_text ?: "(none)", their_text ?: "(none)");
    assert_written_alike(theirs, 0);
    assert_written_alike(theirs, JSON_SORT_KEYS);
    return theirs != NULL;
}

static void every_beginning_of_a_sample_reads_alike(void **state)
{
    for (size_t i = 0; i < COUNT_OF(SAMPLES); i++)
        for (size_t length = 0; length <= strlen(SAMPLES[i]); length++) {
            assert_read_alike(SAMPLES[i], length, 0);
            assert_read_alike(SAMPLES[i], length, JSON_DECODE_ANY);
        }
}

static void damaged_samples_read_alike(void **state)
{
    static const char DAMAGE[] = "{}[],:\"\\01.-eu \n\x01\xc3\xff";
    unsigned seed = 1;
    size_t valid = 0;
    for (size_t turn = 0; turn < MUTATIONS * COUNT_OF(SAMPLES); turn++) {
        AUTO_BUFFER text = {0};
        buffer_add_text(&text, SAMPLES[turn % COUNT_OF(SAMPLES)]);
        for (int edits = 1 + rand_r(&seed) % 2; text.length && edits > 0; edits--) {
            size_t place = (size_t)rand_r(&seed) % text.length;
            text.data[place] = DAMAGE[(size_t)rand_r(&seed) % sizeof DAMAGE];
        }
        valid += assert_read_alike(text.data, text.length, 0);
    }
    assert_true(valid > MUTATIONS / 4);
}

static void deep_nesting_is_left_to_jansson(void **state)
{
    static const size_t DEPTHS[] = {64, 65, TOO_DEEP};
    for (size_t i = 0; i < COUNT_OF(DEPTHS); i++) {
        AUTO_BUFFER text = {0};
        for (size_t j = 0; j < 2 * DEPTHS[i]; j++)
            buffer_add_char(&text, j < DEPTHS[i] ? '[' : ']');
        assert_int_equal(assert_read_alike(text.data, text.length, 0), DEPTHS[i] < TOO_DEEP);
    }
}

static void a_string_that_is_not_utf8_is_not_written(void **state)
{
    json_auto_t *value = json_pack("{s:[o]}", "key", json_string_nocheck("\xff"));
    assert_null(json_text_write(value, 0));
}

static void skimming_leaves_out_one_path_and_no_more(void **state)
{
    static const char text[] = "{\"a\":[{\"b\":[{\"}\\\",\":\"]\"},2],\"c\":{\"b\":1}},"
                               "{\"bb\":3,\"b\":4}],\"b\":5}";
    json_auto_t *skimmed = json_text_skim(text, strlen(text), "a.b");
    AUTO_FREE char *kept = json_text_write(skimmed, 0);
    assert_string_equal(kept, "{\"a\":[{\"c\":{\"b\":1}},{\"bb\":3}],\"b\":5}");
    for (size_t length = 0; length < strlen(text); length++) {
        AUTO_FREE char *exact = memcpy(memory_allocate(length, 1), text, length);
        assert_null(json_text_skim(exact, length, "a.b"));
    }
}

static void every_byte_at_every_place_in_a_long_string_reads_alike(void **state)
{
    char text[] = "[\"abcdefghijklmnopqrstuvwx\"]";
    for (size_t place = 2; place < sizeof text - 3; place++) {
        for (int byte = 0; byte <= 0xFF; byte++) {
            text[place] = (char)byte;
            assert_read_alike(text, sizeof text - 1, 0);
        }
        text[place] = '~';
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_beginning_of_a_sample_reads_alike),
        cmocka_unit_test(damaged_samples_read_alike),
        cmocka_unit_test(every_byte_at_every_place_in_a_long_string_reads_alike),
        cmocka_unit_test(deep_nesting_is_left_to_jansson),
        cmocka_unit_test(a_string_that_is_not_utf8_is_not_written),
        cmocka_unit_test(skimming_leaves_out_one_path_and_no_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
