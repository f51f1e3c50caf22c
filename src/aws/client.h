/* Calls AWS. Input and output are JSON in the API's own member names, typed as model.h says.
 *
 * Safe to call from several threads. Arguments are borrowed; what comes back through `ret` is the
 * caller's unless it says otherwise, and is set only on success. */
#pragma once
#include "base/buffer.h"
#include "base/error.h"

#include <stdint.h>

struct aws_client;

/* Each may be NULL, and then follows the AWS CLI's variables and files. They are copied. */
struct aws_options {
    const char *profile;
    const char *region;
    const char *role; /* assumed first, for every request */
};

/* Reads and sends nothing until it is first used, so a stack without AWS needs no settings. */
struct aws_client *aws_client_new(const struct aws_options *options) NEVER_NULL;
void aws_client_free(struct aws_client *client);
DEFINE_CLEANUP(struct aws_client, aws_client_free)

/* Where, and as whom. Zero values mean the default region and the client's own credentials. */
struct aws_scope {
    const char *region;
    const json_t *roles; /* a role's ARN, or an array of them, each assumed from the one before */
};

struct aws_request {
    struct aws_scope scope;
    const char *service;   /* as in model/SERVICE.operations */
    const char *operation; /* "CreateVpc" */
    /* May be NULL, and null members are left out. An unknown or missing member, or a value of the
     * wrong type, is ERROR_INVALID and nothing is sent. */
    const json_t *input;
    /* Set for creates: it is sent again only if it certainly had no effect. */
    bool is_unrepeatable;
    int64_t timeout_ms; /* for each try; 0 is 60 seconds */

    /* For an operation whose body is a blob (an S3 object), these may stand in for that member. */
    const struct buffer *body;
    struct buffer *reply_body; /* replaced on success */
    /* If given, set on success to the time of the reply by AWS's clock, in seconds since 1970. */
    int64_t *reply_time;
    /* If given, set on failure to whether any try, perhaps before the last, may have had its
     * effect. */
    bool *may_have_acted;
};

/* Tries again after throttling and passing faults. `ret` may be NULL.
 *
 * A service's refusal has its code in err->code (for SQS the JSON one, as "QueueDoesNotExist"; for
 * a reply without any, "Http404" and the like), and a kind guessed from that code: ERROR_ABSENT,
 * _EXISTS, _IN_USE, _BUSY, _CONFLICT, _DENIED, _CREDENTIALS, _LIMIT or else _INVALID. Take only a
 * code that you know as proof that an object is gone. When it gives up, ERROR_UNCERTAIN says that a
 * try may have had its effect, and ERROR_UNAVAILABLE that none had. */
bool aws_call(struct aws_client *client, const struct aws_request *request, json_t **ret,
              struct error *err) MUST_CHECK;

/* Follows every page, and gives one array of all the elements found at `items_path` in them
 * ("Vpcs", "DistributionList.Items"). An operation without pages is called once. */
bool aws_call_paged(struct aws_client *client, const struct aws_request *request,
                    const char *items_path, json_t **ret, struct error *err) MUST_CHECK;

/* One of those pages. It replaces *cursor, which is NULL before the first page and after the last.
 */
bool aws_call_page(struct aws_client *client, const struct aws_request *request,
                   const char *items_path, json_t **cursor, json_t **ret, struct error *err)
    MUST_CHECK;

enum { AWS_PAGE_LIMIT = 100000 };

/* Borrowed from the client. Sends nothing; ERROR_CREDENTIALS if no region is set. */
bool aws_default_region(struct aws_client *client, const char **ret, struct error *err) MUST_CHECK;

/* The members are borrowed from the client. */
struct aws_caller {
    const char *account;
    const char *partition;
    const char *arn;
};

/* Asks STS once for each chain of roles. */
bool aws_caller(struct aws_client *client, const struct aws_scope *scope, struct aws_caller *ret,
                struct error *err) MUST_CHECK;

/* A bearer token for the EKS cluster of that name. Making one is cheap. It lasts 15 minutes, or
 * until the credentials behind it expire. */
bool aws_eks_token(struct aws_client *client, const struct aws_scope *scope, const char *cluster,
                   char **ret, struct error *err) MUST_CHECK;

/* A URL at which anyone may put that object in S3, for so long or until the credentials expire.
 * Neither name may need escaping. */
bool aws_presign_put(struct aws_client *client, const struct aws_scope *scope, const char *bucket,
                     const char *key, int seconds, char **ret, struct error *err) MUST_CHECK;
