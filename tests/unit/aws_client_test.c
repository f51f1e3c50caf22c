/* What can be shown without a server. The rest is in tests/e2e/client/. */
#include "aws/credentials/provider.h"
#include "aws/endpoint.h"
#include "aws/timestamp.h"
#include "base/text.h"
#include "tests/unit/support/check.h"

enum { MINUTE_MS = 60 * 1000 };

static void assert_address(const char *service, const char *region, const char *bucket,
                           const char *path, const char *expected)
{
    const struct aws_settings settings = {0};
    AUTO_ENDPOINT endpoint = {0};
    struct error err;
    assert_true(
        aws_endpoint_resolve(&settings, aws_service_find(service), region, &endpoint, &err));
    AUTO_MESSAGE message = {0};
    buffer_add_text(&message.path, path);
    aws_endpoint_address(&endpoint, bucket, &message);

    AUTO_FREE char *url = aws_message_url(&message, endpoint.url.scheme);
    AUTO_FREE char *actual = text_format("%s %s", url, endpoint.signing_region);
    assert_string_equal(actual, expected);
}

static void endpoints_follow_region_and_partition(void **state)
{
    static const char *const cases[][3] = {
        {"ec2", "eu-west-1", "https://ec2.eu-west-1.amazonaws.com/ eu-west-1"},
        {"sts", "eu-west-1", "https://sts.eu-west-1.amazonaws.com/ eu-west-1"},
        {"ecr", "cn-north-1", "https://api.ecr.cn-north-1.amazonaws.com.cn/ cn-north-1"},
        {"sqs", "us-isob-east-1", "https://sqs.us-isob-east-1.sc2s.sgov.gov/ us-isob-east-1"},
        {"iam", "eu-west-1", "https://iam.amazonaws.com/ us-east-1"},
        {"iam", "us-gov-east-1", "https://iam.us-gov.amazonaws.com/ us-gov-west-1"},
        {"route53", "cn-north-1", "https://route53.amazonaws.com.cn/ cn-northwest-1"},
        {"route53", "eusc-de-east-1", "https://route53.amazonaws.eu/ eusc-de-east-1"},
        {"cloudfront", "sa-east-1", "https://cloudfront.amazonaws.com/ us-east-1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_address(cases[i][0], cases[i][1], NULL, "/", cases[i][2]);
}

static void a_bucket_is_in_the_host_only_if_it_fits_there(void **state)
{
    assert_address("s3", "eu-west-1", "site", "/site",
                   "https://site.s3.eu-west-1.amazonaws.com/ eu-west-1");
    assert_address("s3", "eu-west-1", "site", "/site/a/b",
                   "https://site.s3.eu-west-1.amazonaws.com/a/b eu-west-1");
    assert_address("s3", "eu-west-1", "a.b", "/a.b/c",
                   "https://s3.eu-west-1.amazonaws.com/a.b/c eu-west-1");
    assert_address("s3", "eu-west-1", "a/b@", "/a%2Fb%40",
                   "https://s3.eu-west-1.amazonaws.com/a%2Fb%40 eu-west-1");
}

static void a_wish_for_fips_is_not_ignored(void **state)
{
    json_auto_t *sections = parse_json("{'profile p': {'use_fips_endpoint': 'True'}}");
    const struct aws_settings settings = {.sections = sections, .profile_name = "p"};
    AUTO_ENDPOINT endpoint = {0};
    struct error err;
    assert_false(aws_endpoint_resolve(&settings, aws_service_find("sqs"), "a", &endpoint, &err));
    assert_contains(err.hint, "AWS_ENDPOINT_URL_SQS");
}

static void timestamps_are_read_in_every_form(void **state)
{
    static const char *const same[] = {
        "2030-01-02T03:04:05Z",   "2030-01-02T03:04:05.999Z",      "2030-01-02T04:34:05+01:30",
        "2030-01-02T03:04:05UTC", "2030-01-01 22:04:05.1-0500",    "1893553445",
        "1.893553445e9",          "Wed, 02 Jan 2030 03:04:05 GMT",
    };
    static const char *const wrong[] = {"", "soon", "nan", "1e30", "2030-01-02T03:04:05Zulu", NULL};
    int64_t seconds = 0;
    for (size_t i = 0; i < COUNT_OF(same); i++) {
        assert_true(timestamp_parse(same[i], &seconds));
        assert_int_equal(seconds, 1893553445);
    }
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(timestamp_parse(wrong[i], &seconds));
}

static int fetches;
static bool is_source_down;

static bool fetch_for_an_hour(const struct source *source, struct aws_credentials *ret,
                              struct error *err)
{
    fetches++;
    if (is_source_down)
        return error_set(err, ERROR_UNCERTAIN, "down");
    *ret = (struct aws_credentials){
        .access_key_id = text_format("%d", fetches),
        .expires_ms = aws_session_now_ms(source->session) + 60 * MINUTE_MS,
    };
    return true;
}

static void assert_key_at(struct aws_session *session, struct aws_provider *provider, int minute,
                          const char *expected)
{
    session->clock_skew_ms = minute * MINUTE_MS;
    AUTO_CREDENTIALS credentials = {0};
    struct error err;
    bool has_key = aws_provider_get(provider, &credentials, &err);
    assert_string_equal(has_key ? credentials.access_key_id : error_kind_name(err.kind), expected);
}

static void credentials_are_renewed_early_and_kept_while_they_last(void **state)
{
    struct aws_session session = {0};
    const struct source source = {.fetch = fetch_for_an_hour, .session = &session, .region = "r"};
    CLEANUP(aws_provider_free_at) struct aws_provider *provider = aws_provider_new(&source);
    assert_key_at(&session, provider, 0, "1");
    assert_key_at(&session, provider, 40, "1");
    assert_key_at(&session, provider, 50, "2");

    is_source_down = true;
    assert_key_at(&session, provider, 100, "2");
    assert_key_at(&session, provider, 101, "2");
    assert_int_equal(fetches, 3);
    assert_key_at(&session, provider, 110, "unavailable");
    is_source_down = false;
    assert_key_at(&session, provider, 111, "5");
}

static int forget_the_users_settings(void **state)
{
    return clearenv();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(endpoints_follow_region_and_partition),
        cmocka_unit_test(a_bucket_is_in_the_host_only_if_it_fits_there),
        cmocka_unit_test(a_wish_for_fips_is_not_ignored),
        cmocka_unit_test(timestamps_are_read_in_every_form),
        cmocka_unit_test(credentials_are_renewed_early_and_kept_while_they_last),
    };
    return cmocka_run_group_tests(tests, forget_the_users_settings, NULL);
}
