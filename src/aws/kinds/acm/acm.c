#include "aws/kinds/acm/acm.h"

bool acm_await_issue(struct aws_task *task, const char *arn, struct error *err)
{
    json_auto_t *request = json_pack("{ss}", "certificateARN", arn);
    json_auto_t *reply = NULL;
    struct error unheeded;
    if (!aws_send(task, "acm:DescribeCertificate", request, &reply, &unheeded))
        return false;
    const char *status = json_text_at(reply, "certificate.status");
    if (text_equal(status, "PENDING_VALIDATION"))
        return error_set(err, ERROR_BUSY, "its certificate is not issued yet");
    /* The other service may not have heard yet, which is worth a few more tries. */
    if (text_equal(status, "ISSUED")) {
        err->kind = ERROR_ABSENT;
        err->is_lag = true;
    }
    return false;
}
