#include "aws/refusal.h"

#include <fnmatch.h>

enum { REQUEST_TIMEOUT = 408, TOO_MANY_REQUESTS = 429, SERVER_ERROR = 500, NOT_IMPLEMENTED = 501 };

#define PATTERNS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The first match counts. */
static const struct meaning {
    enum error_kind kind;
    const char *const *codes;
} meanings[] = {
    {ERROR_UNAVAILABLE,
     PATTERNS("*Throttl*", "TooManyRequestsException", "RequestLimitExceeded", "SlowDown",
              "PriorRequestNotComplete", "ProvisionedThroughputExceededException",
              "BandwidthLimitExceeded")},
    {ERROR_UNCERTAIN, PATTERNS("RequestTimeout", "RequestTimeoutException")},
    {ERROR_CREDENTIALS,
     PATTERNS("ExpiredToken*", "InvalidClientTokenId", "InvalidAccessKeyId", "InvalidToken",
              "UnrecognizedClientException", "SignatureDoesNotMatch", "InvalidSignatureException",
              "IncompleteSignature*", "MissingAuthenticationToken*", "AuthFailure",
              "RequestExpired", "RequestTimeTooSkewed", "TokenRefreshRequired", "Http401")},
    {ERROR_DENIED, PATTERNS("AccessDenied*", "Unauthorized*", "AuthorizationError*", "Forbidden*",
                            "AllAccessDisabled", "OptInRequired", "Http403")},
    {ERROR_CONFLICT,
     PATTERNS("PreconditionFailed*", "ConditionalRequestConflict", "ConditionalCheckFailed*",
              "InvalidIfMatchVersion", "Resource.AlreadyAssociated")},
    {ERROR_ABSENT, PATTERNS("*NotFound*", "NoSuch*", "*DoesNotExist*", "*NonExistent*")},
    {ERROR_EXISTS, PATTERNS("*Exists*", "*.Duplicate", "Duplicate*Name", "DuplicateListener",
                            "BucketAlreadyOwnedByYou")},
    {ERROR_IN_USE, PATTERNS("*InUse*", "DependencyViolation", "DeleteConflict", "*NotEmpty*")},
    {ERROR_BUSY,
     PATTERNS("ConcurrentModification*", "OperationAborted*", "Incorrect*State", "InvalidDB*State*",
              "QueueDeletedRecently", "*NotReady*", "*InProgress*", "DistributionNotDisabled")},
    {ERROR_LIMIT,
     PATTERNS("*LimitExceeded*", "*QuotaExceeded*", "TooMany*", "Insufficient*Capacity*")},
};

static bool matches_any(const char *code, const char *const *patterns)
{
    for (; *patterns; patterns++)
        if (fnmatch(*patterns, code, 0) == 0)
            return true;
    return false;
}

static enum error_kind kind_of_code(const char *code)
{
    for (size_t i = 0; i < COUNT_OF(meanings); i++)
        if (matches_any(code, meanings[i].codes))
            return meanings[i].kind;
    return matches_any(code, PATTERNS("Http[0-9]*")) ? ERROR_FAILED : ERROR_INVALID;
}

static enum error_kind kind_of(int status, const char *code)
{
    enum error_kind kind = kind_of_code(code);
    if (status == TOO_MANY_REQUESTS)
        return ERROR_UNAVAILABLE;
    /* EC2 reports a lack of capacity as its own fault, but has then done nothing. */
    bool is_definite =
        kind == ERROR_UNAVAILABLE || kind == ERROR_LIMIT || status == NOT_IMPLEMENTED;
    if (status == REQUEST_TIMEOUT || (status >= SERVER_ERROR && !is_definite))
        return ERROR_UNCERTAIN;
    return kind;
}

enum setback aws_classify_refusal(int status, struct error *err)
{
    err->kind = kind_of(status, err->code);
    if (err->kind == ERROR_CREDENTIALS)
        error_format_hint(err, "check that the credentials are current, and valid in this region");
    return err->kind == ERROR_UNAVAILABLE ? SETBACK_THROTTLED : setback_of(err);
}

bool aws_code_may_blame_clock(const char *code)
{
    return matches_any(code, PATTERNS("RequestTimeTooSkewed", "RequestExpired",
                                      "RequestInTheFuture", "SignatureDoesNotMatch",
                                      "InvalidSignatureException", "AuthFailure", "Http403"));
}

bool aws_code_blames_expiry(const char *code)
{
    return matches_any(code, PATTERNS("ExpiredToken*", "RequestExpired", "TokenRefreshRequired"));
}

bool aws_code_often_passes(const char *code)
{
    return matches_any(
        code, PATTERNS("LimitExceededException", "IDPCommunicationError", "InvalidIdentityToken"));
}
