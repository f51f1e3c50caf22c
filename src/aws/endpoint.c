#include "aws/endpoint.h"

#include "aws/partition.h"
#include "base/text.h"

#include <string.h>

enum { SHORTEST_BUCKET_NAME = 3 };

static const struct aws_global_endpoint *global_endpoint_of(const struct aws_service *service,
                                                            const char *region)
{
    const char *partition = aws_partition_of(region)->name;
    for (size_t i = 0; i < service->global_endpoint_count; i++)
        if (text_equal(aws_text_of(service, service->global_endpoints[i].partition), partition))
            return &service->global_endpoints[i];
    return NULL;
}

bool aws_endpoint_resolve(const struct aws_settings *settings, const struct aws_service *service,
                          const char *region, struct aws_endpoint *ret, struct error *err)
{
    if (!aws_region_check(region, err))
        return false;
    const struct aws_global_endpoint *global = global_endpoint_of(service, region);
    const char *custom = aws_settings_endpoint(settings, service);
    ret->signing_region = global ? aws_text_of(service, global->signing_region) : region;
    ret->is_custom = custom != NULL;

    /* Ignoring the wish would break a rule that the user is bound by. */
    if (!custom && aws_setting_is_true(settings, "AWS_USE_FIPS_ENDPOINT", "use_fips_endpoint")) {
        error_format(err, ERROR_CREDENTIALS, "FIPS endpoints are asked for, but are not built in");
        return error_hint(err, "name this service's in AWS_ENDPOINT_URL_%s", service->id);
    }
    AUTO_FREE char *usual = global ? text_format("https://%s", aws_text_of(service, global->host))
                                   : text_format("https://%s.%s.%s", service->host_prefix, region,
                                                 aws_partition_of(region)->dns_suffix);
    if (!url_parse(custom ? custom : usual, &ret->url)) {
        error_format(err, ERROR_CREDENTIALS, "the AWS endpoint is not an http or https URL");
        return error_hint(err, "check AWS_ENDPOINT_URL, AWS_ENDPOINT_URL_%s and endpoint_url",
                          service->id);
    }
    return true;
}

/* A name with a dot would not match S3's wildcard certificate. */
static bool fits_host_name(const char *bucket)
{
    return aws_is_host_label(bucket) && strlen(bucket) >= SHORTEST_BUCKET_NAME;
}

void aws_endpoint_address(const struct aws_endpoint *endpoint, const char *bucket,
                          struct aws_message *message)
{
    AUTO_FREE char *authority = url_authority(&endpoint->url);
    AUTO_FREE char *path = buffer_take(&message->path);
    if (bucket && !endpoint->is_custom && fits_host_name(bucket)) {
        AUTO_FREE char *host = text_format("%s.%s", bucket, authority);
        const char *rest = path + 1 + strlen(bucket);
        aws_message_set_header(message, "host", host);
        buffer_add_text(&message->path, *rest ? rest : "/");
        return;
    }
    const char *base = endpoint->url.path;
    aws_message_set_header(message, "host", authority);
    buffer_add(&message->path, base, strlen(base) - text_ends_with(base, "/"));
    buffer_add_text(&message->path, path);
}

void aws_endpoint_release(struct aws_endpoint *endpoint)
{
    url_release(&endpoint->url);
}
