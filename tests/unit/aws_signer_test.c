/* The expected texts are botocore's for the same request. */
#include "aws/signer.h"
#include "base/json.h"
#include "tests/unit/support/check.h"

#define AFTER_PATH                                                                                 \
    "\na=%2F&a=3&a-b=2&flag=&z=1\n"                                                                \
    "host:example.invalid\nmy-header:a b\nx-amz-date:20300102T030405Z\n\n"                         \
    "host;my-header;x-amz-date\n"                                                                  \
    "230d8358dc8e8890b4c58deeb62912ee2f20357ae92a5cc861b98e68fe31acb5"
#define SIGNATURE "6327575c6c15eb7e89e370a0efb76fe652ab78f4dcb5323eb7ce65774c31f6fe"

static const struct aws_credentials keys = {.access_key_id = "AKIDEXAMPLE",
                                            .secret_access_key =
                                                "wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY"};
static const struct aws_signer for_eks = {&keys, "eu-west-1", "eks", 1893553445};
static const struct aws_signer for_s3 = {&keys, "eu-west-1", "s3", 1893553445};

static struct aws_message awkward_message(void)
{
    struct aws_message message = {.method = "PUT"};
    buffer_add_text(&message.path, "/a%20b/c");
    buffer_add_text(&message.query, "z=1&a-b=2&a=3&a=%2F&flag");
    buffer_add_text(&message.body, "body");
    aws_message_set_header(&message, "X-Amz-Date", "20300102T030405Z");
    aws_message_set_header(&message, "My-Header", "  a   b ");
    aws_message_set_header(&message, "Host", "example.invalid");
    return message;
}

static void each_stage_matches(void **state)
{
    AUTO_MESSAGE message = awkward_message();
    AUTO_FREE char *canonical = aws_canonical_request(&for_eks, &message);
    assert_string_equal(canonical, "PUT\n/a%2520b/c" AFTER_PATH);

    AUTO_FREE char *to_sign = aws_string_to_sign(&for_eks, canonical);
    assert_string_equal(to_sign,
                        "AWS4-HMAC-SHA256\n20300102T030405Z\n20300102/eu-west-1/eks/aws4_request\n"
                        "56dee0eb40cd87f6c277d8abc4c5f54940688ab2ab9743c5c9a0cd70d95fb6b2");

    AUTO_FREE char *signature = aws_signature(&for_eks, to_sign);
    assert_string_equal(signature, SIGNATURE);

    aws_sign(&for_eks, &message);
    assert_string_equal(
        json_text_at(message.headers, "authorization"),
        "AWS4-HMAC-SHA256 Credential=AKIDEXAMPLE/20300102/eu-west-1/eks/aws4_request"
        ", SignedHeaders=host;my-header;x-amz-date, Signature=" SIGNATURE);
}

static void s3_has_its_path_escaped_once(void **state)
{
    AUTO_MESSAGE message = awkward_message();
    AUTO_FREE char *canonical = aws_canonical_request(&for_s3, &message);
    assert_string_equal(canonical, "PUT\n/a%20b/c" AFTER_PATH);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_stage_matches),
        cmocka_unit_test(s3_has_its_path_escaped_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
