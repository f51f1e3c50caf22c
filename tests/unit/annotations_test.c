#include "graph/lifecycle.h"
#include "tests/unit/support/compiled.h"

static json_t *annotated(const char *annotations)
{
    return json_pack("{s:{s:o}}", "metadata", "annotations", parse_json(annotations));
}

static void expect_error(const json_t *manifest, const char *part)
{
    AUTO_LIFECYCLE lifecycle = {0};
    struct error err;
    assert_false(lifecycle_read(manifest, &lifecycle, &err));
    AUTO_FREE char *told = text_format("%s (%s)", err.message, err.hint);
    assert_contains(told, part);
}

static void expect_refusal(const char *annotations, const char *part)
{
    json_auto_t *manifest = annotated(annotations);
    expect_error(manifest, part);
}

static void both_spellings_are_read(void **state)
{
    json_auto_t *manifest = annotated(
        "{'services.k8s.aws/deletion-policy': 'retain', 'stackctl.dev/deletion-policy': 'retain',"
        " 'services.k8s.aws/adoption-policy': 'adopt-or-create', 'stackctl.dev/protect': 'false',"
        " 'services.k8s.aws/adoption-fields': '{\\\"id\\\": \\\"vpc-1\\\"}',"
        " 'stackctl.dev/ignore-drift': 'spec.a, .spec.b', 'stackctl.dev/power-state': 'stopped',"
        " 'eks.services.k8s.aws/desired-size-managed-by': 'external-autoscaler',"
        " 'stackctl.dev/replace-policy': 'never', 'stackctl.dev/depends-on': 'a, b',"
        " 'stackctl.dev/region': '', 'services.k8s.aws/region': 'eu-west-1', 'other/key': 'x'}");
    AUTO_LIFECYCLE lifecycle = {0};
    struct error err;
    assert_true(lifecycle_read(manifest, &lifecycle, &err));
    assert_true(lifecycle.retain && lifecycle.stopped);
    assert_false(lifecycle.protect || lifecycle.is_incomplete);
    assert_int_equal(lifecycle.adoption, ADOPTION_ADOPT_OR_CREATE);
    assert_int_equal(lifecycle.replace, REPLACE_NEVER);
    assert_string_equal(lifecycle.region, "eu-west-1");
    assert_json(lifecycle.adoption_fields, "{'id': 'vpc-1'}");
    assert_json(lifecycle.depends_on, "['a', 'b']");
    assert_json(lifecycle.ignore_drift, "['spec.a', 'spec.b', 'spec.scalingConfig.desiredSize']");
}

static void a_slip_never_passes_for_the_default(void **state)
{
    expect_refusal("{'stackctl.dev/deletion-policy': 'Retain'}", "did you mean \"retain\"?");
    expect_refusal("{'stackctl.dev/protected': 'true'}", "did you mean \"stackctl.dev/protect\"?");
    expect_refusal("{'services.k8s.aws/deletion-polcy': 'retain'}", "deletion-policy\"?");
    expect_refusal("{'stackctl.dev/protect': true}", "must be a string");
    expect_refusal("{'stackctl.dev/holder': 'x'}", "is an ownership tag");
    expect_refusal("{'stackctl.dev/adoption-fields': '[1]'}", "must be a JSON object");
    expect_refusal("{'stackctl.dev/region': 'evil.example/'}", "is not a region");
    expect_refusal("{'stackctl.dev/read-only': 'true', 'services.k8s.aws/read-only': 'false'}",
                   "disagree");
}

static void placeholders_are_passed_over_or_refused(void **state)
{
    json_auto_t *manifest = annotated("{}"), *word = json_string("retain");
    const char *path = "metadata.annotations[\"stackctl.dev/deletion-policy\"]";
    AUTO_LIFECYCLE lifecycle = {0};
    struct error err;

    json_put(manifest, path, unknown_new("${a.status.policy}"));
    assert_true(lifecycle_read(manifest, &lifecycle, &err));
    assert_true(lifecycle.is_incomplete);
    json_put(manifest, path, secret_new(word));
    expect_error(manifest, "cannot be computed from a secret");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_spellings_are_read),
        cmocka_unit_test(a_slip_never_passes_for_the_default),
        cmocka_unit_test(placeholders_are_passed_over_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
