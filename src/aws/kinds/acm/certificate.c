#include "aws/driver/table.h"
#include "base/digest.h"

#include <string.h>

#define MATERIAL "certificate certificateChain privateKey"
#define TRANSPARENCY "options.certificateTransparencyLoggingPreference"

/* Unless it is told otherwise, ACM lists only certificates with RSA keys of up to 2048 bits. */
#define ALL_KEY_TYPES                                                                              \
    "includes.keyTypes[0]='RSA_1024' includes.keyTypes[1]='RSA_2048' "                             \
    "includes.keyTypes[2]='RSA_3072' includes.keyTypes[3]='RSA_4096' "                             \
    "includes.keyTypes[4]='EC_prime256v1' includes.keyTypes[5]='EC_secp384r1' "                    \
    "includes.keyTypes[6]='EC_secp521r1'"

static bool encode_material(struct aws_task *task, json_t *request, struct error *err)
{
    for (struct words name = {.rest = MATERIAL}; words_next(&name);) {
        const json_t *text = json_at(request, name.word);
        AUTO_FREE char *encoded =
            json_is_string(text) ? base64_encode(json_string_value(text), json_string_length(text))
                                 : NULL;
        json_put(request, name.word, encoded ? json_string(encoded) : NULL);
    }
    return true;
}

static bool request_or_import(struct aws_task *task, json_t *request, json_t **reply,
                              struct error *err)
{
    if (json_at(request, "certificate")) {
        json_auto_t *import = aws_request_for(task, "ImportCertificate", request);
        return encode_material(task, import, err) &&
               aws_send_once(task, "ImportCertificate", import, reply, err);
    }
    if (!json_at(request, "certificateAuthorityARN"))
        json_put(request, "validationMethod", json_string("DNS"));
    return aws_send_once(task, "RequestCertificate", request, reply, err);
}

/* ACM counts the domain itself among the alternative names. */
static bool add_own_name(struct aws_task *task, const struct lifecycle *lifecycle,
                         struct error *err)
{
    json_t *names = json_at(task->spec, "subjectAlternativeNames");
    const char *domain = json_text_at(task->spec, "domainName");
    if (domain && json_is_array(names))
        json_strings_add(names, domain);
    return true;
}

static bool has_validation_records(const json_t *certificate)
{
    const json_t *validations = json_at(certificate, "domainValidationOptions");
    for (size_t i = 0; i < json_array_size(validations); i++) {
        const json_t *validation = json_array_get(validations, i);
        if (!json_at(validation, "resourceRecord") &&
            !text_equal(json_text_at(validation, "validationMethod"), "EMAIL"))
            return false;
    }
    return json_array_size(validations) > 0;
}

/* The records that get it issued may be its own dependents, so it is ready once they are known. */
static bool observe(struct aws_task *task, struct error *err)
{
    if (text_equal(json_text_at(task->raw, "status"), "PENDING_VALIDATION") &&
        has_validation_records(task->raw))
        task->state = OBJECT_READY;

    /* What is asked for as RSA_2048 is reported as RSA-2048. */
    const char *reported = json_text_at(task->raw, "keyAlgorithm");
    if (reported && strchr(reported, '-')) {
        AUTO_FREE char *algorithm = text_copy(reported);
        *strchr(algorithm, '-') = '_';
        json_put(task->observed, "keyAlgorithm", json_string(algorithm));
    }
    return true;
}

static void check(const json_t *spec, json_t *problems)
{
    static const char REQUEST_FIELDS[] =
        "certificateAuthorityARN certificateAuthorityRef domainName domainValidationOptions "
        "keyAlgorithm options subjectAlternativeNames";
    bool is_import = json_at(spec, "certificate") || json_at(spec, "privateKey") ||
                     json_at(spec, "certificateChain");
    if (is_import ? !json_at(spec, "certificate") || !json_at(spec, "privateKey")
                  : !json_at(spec, "domainName"))
        aws_problem(problems, is_import ? "certificate" : "domainName",
                    "give domainName to request a certificate, or certificate and privateKey to "
                    "import one");
    for (struct words field = {.rest = REQUEST_FIELDS}; is_import && words_next(&field);)
        if (json_at(spec, field.word))
            aws_problem(problems, field.word, "an imported certificate cannot have %s", field.word);
}

static const struct aws_field FIELDS[] = {
    FIELD("certificate", .is_selector = true),
    FIELD("certificateARN", .refusal = "name an existing certificate with adoption-fields"),
    FIELD("certificateChain", FIELD_REMOVABLE, .is_selector = true),
    FIELD("domainName", FIELD_ANY_CASE, .is_optional = true),
    FIELD("domainValidationOptions", FIELD_WRITE_ONLY),
    FIELD("exportTo", .refusal = "stackctl writes no private key into a Secret"),
    FIELD(TRANSPARENCY, .default_json = "\"ENABLED\"", .values = "ENABLED DISABLED"),
    FIELD("privateKey", .is_selector = true),
    FIELD("subjectAlternativeNames", FIELD_ANY_CASE),
    {0},
};

static const struct aws_reference REFERENCES[] = {
    REFERENCE("certificateAuthorityRef", "certificateAuthorityARN", "acmpca/CertificateAuthority"),
    {0},
};

static const struct aws_setting SETTINGS[] = {
    {.put = CALL("ImportCertificate", "certificateARN=$arn " MATERIAL, .adjust = encode_material)},
    {.put = CALL("UpdateCertificateOptions", "certificateARN=$arn " TRANSPARENCY)},
    {0},
};

static const struct aws_error ERRORS[] = {
    ERROR_CODE("ConflictException", ERROR_BUSY),
    {0},
};

static const struct aws_tagging TAGGING = {
    .get = CALL("ListTagsForCertificate", "certificateARN=$arn", .at = "tags"),
    .put = CALL("AddTagsToCertificate", "certificateARN=$arn tags=$tags"),
    .drop = CALL("RemoveTagsFromCertificate", "certificateARN=$arn tags=$keys"),
};

static const struct aws_need NEEDS[] = {
    NEED("acm-pca:GetCertificate acm-pca:IssueCertificate", "certificateAuthorityARN"),
    {0},
};

/* An import has no idempotency token, so creation does not count as repeatable. */
const struct aws_table aws_acm_certificate = {
    .service = "acm",
    .kind = "Certificate",
    .traits = KIND_IS_LET_GO_LATE | KIND_BLOCKS_DELETE | KIND_READS_LAG,
    .identity = "arn=certificateARN",
    .arn = "certificateARN",
    .create = CALL("RequestCertificate",
                   "idempotencyToken=$token tags=$tags domainName subjectAlternativeNames "
                   "domainValidationOptions keyAlgorithm certificateAuthorityARN " TRANSPARENCY
                   " " MATERIAL,
                   .run = request_or_import),
    .read = CALL("DescribeCertificate", "certificateARN=$arn", .at = "certificate",
                 .status = "domainValidations=domainValidationOptions",
                 .absent = "ResourceNotFoundException"),
    .list = CALL("ListCertificates", ALL_KEY_TYPES, .at = "certificateSummaryList"),
    .destroy = CALL("DeleteCertificate", "certificateARN=$arn"),
    .tagging = &TAGGING,
    .states = {.path = "status",
               .ready = "ISSUED",
               .unready = "INACTIVE EXPIRED REVOKED",
               .failed = "FAILED VALIDATION_TIMED_OUT",
               .reason = "failureReason"},
    .fields = FIELDS,
    .references = REFERENCES,
    .settings = SETTINGS,
    .errors = ERRORS,
    .underscored = "certificate resourceRecord",
    .check = check,
    .prepare = add_own_name,
    .observe = observe,
    .needs = NEEDS,
};
