#include "aws/client.h"
#include "aws/model.h"
#include "base/json.h"
#include "base/text.h"

#include <string.h>

/* Always false. */
static bool refuse_endless(const struct aws_request *request, struct error *err)
{
    return error_set(err, ERROR_FAILED, "%s %s: the pages never end", request->service,
                     request->operation);
}

/* The input members that ask for the page after this one, nulls among them; NULL after the last. */
static json_t *next_page_of(const struct aws_service *service,
                            const struct aws_operation *operation, const json_t *page)
{
    const char *more = aws_text_of(service, operation->page_more);
    if (!operation->page_inputs || (*more && json_is_false(json_at(page, more))))
        return NULL;

    AUTO_FREE char *inputs = text_copy(aws_text_of(service, operation->page_inputs));
    AUTO_FREE char *outputs = text_copy(aws_text_of(service, operation->page_outputs));
    json_auto_t *tokens = json_object();
    bool has_token = false;
    for (char *input = inputs, *output = outputs; input && output;) {
        json_t *token = json_at(page, strsep(&output, ","));
        has_token |= !json_is_blank(token);
        json_object_set(tokens, strsep(&input, ","), json_is_blank(token) ? json_null() : token);
    }
    return has_token ? json_incref(tokens) : NULL;
}

bool aws_call_page(struct aws_client *client, const struct aws_request *request,
                   const char *items_path, json_t **cursor, json_t **ret, struct error *err)
{
    json_auto_t *tokens = TAKE(*cursor) ?: json_object();
    json_auto_t *input = json_overlay(request->input, tokens);
    struct aws_request page_request = *request;
    page_request.input = input;
    json_auto_t *page = NULL;
    if (!aws_call(client, &page_request, &page, err))
        return false;

    const struct aws_service *service = aws_service_find(request->service);
    json_auto_t *next =
        next_page_of(service, aws_operation_find(service, request->operation), page);
    if (json_equal(next, tokens))
        return refuse_endless(request, err);
    *cursor = TAKE(next);
    *ret = json_share(json_at(page, items_path)) ?: json_array();
    return true;
}

bool aws_call_paged(struct aws_client *client, const struct aws_request *request,
                    const char *items_path, json_t **ret, struct error *err)
{
    json_auto_t *items = json_array();
    json_auto_t *cursor = NULL;
    for (size_t count = 0; count < AWS_PAGE_LIMIT; count++) {
        json_auto_t *page = NULL;
        if (!aws_call_page(client, request, items_path, &cursor, &page, err))
            return false;
        json_array_extend(items, page);
        if (!cursor) {
            *ret = TAKE(items);
            return true;
        }
    }
    return refuse_endless(request, err);
}
