#include "aws/kinds/iam/iam.h"

#include <string.h>

#define PROVIDER "openIDConnectProviderARN=$arn"

/* IAM takes the URL with its scheme, and from then on shows it without. */
static bool drop_scheme(struct aws_task *task, const char *url, json_t **ret, struct error *err)
{
    *ret = json_string(text_starts_with(url, "https://") ? url + strlen("https://") : url);
    return true;
}

static void check(const json_t *spec, json_t *problems)
{
    if (text_starts_with(json_text_at(spec, "url"), "http://"))
        aws_problem(problems, "url", "the URL of a provider must begin with https://");
}

static const struct aws_field FIELDS[] = {
    FIELD("url", .normalise = drop_scheme, .type = "string", .is_required = true),
    FIELD("thumbprints", FIELD_ANY_CASE),
    {0},
};

static const struct aws_setting SETTINGS[] = {
    {.put = CALL("UpdateOpenIDConnectProviderThumbprint", PROVIDER " thumbprintList=thumbprints")},
    {.each = "clientIDs",
     .put = CALL("AddClientIDToOpenIDConnectProvider", PROVIDER " clientID=$item"),
     .remove = CALL("RemoveClientIDFromOpenIDConnectProvider", PROVIDER " clientID=$item"),
     .puts_first = true},
    {0},
};

static const struct aws_tagging TAGGING = IAM_TAGGING("OpenIDConnectProvider", PROVIDER);

const struct aws_table aws_iam_open_id_connect_provider = {
    .service = "iam",
    .kind = "OpenIDConnectProvider",
    .traits = KIND_CREATE_IS_REPEATABLE | KIND_READS_LAG,
    .is_global = true,
    .key = "url",
    .identity = "arn=$arn",
    .incarnation = "createDate",
    .locate = "arn='arn:{$partition}:iam::{$account}:oidc-provider/{url}'",
    .create = CALL("CreateOpenIDConnectProvider",
                   "url='https://{url}' clientIDList=clientIDs thumbprintList=thumbprints "
                   "tags=$tags",
                   .gives = "arn=openIDConnectProviderARN"),
    .read = CALL("GetOpenIDConnectProvider", PROVIDER,
                 .gives = "clientIDs=clientIDList thumbprints=thumbprintList",
                 .absent = "NoSuchEntity"),
    .list = CALL("ListOpenIDConnectProviders", .at = "openIDConnectProviderList", .gives = "arn"),
    .destroy = CALL("DeleteOpenIDConnectProvider", PROVIDER),
    .tagging = &TAGGING,
    .fields = FIELDS,
    .settings = SETTINGS,
    .check = check,
};
