#include "aws/model.h"

#include "base/text.h"

#include <string.h>
#include <strings.h>

const struct aws_service *aws_service_find(const char *name)
{
    for (size_t i = 0; aws_service_at(i); i++)
        if (text_equal(aws_service_at(i)->name, name))
            return aws_service_at(i);
    return NULL;
}

const struct aws_operation *aws_operation_find(const struct aws_service *service, const char *name)
{
    for (size_t i = 0; i < service->operation_count; i++)
        if (text_equal(aws_text_of(service, service->operations[i].name), name))
            return &service->operations[i];
    return NULL;
}

const struct aws_member *aws_member_find(const struct aws_service *service,
                                         const struct aws_shape *shape, const char *name)
{
    const struct aws_member *close = NULL;
    for (size_t i = 0; shape->type == AWS_STRUCTURE && i < shape->member_count; i++) {
        const struct aws_member *member = aws_member_at(service, shape, i);
        const char *candidate = aws_text_of(service, member->name);
        if (strcasecmp(candidate, name) != 0)
            continue;
        if (strcmp(candidate, name) == 0)
            return member;
        close = member;
    }
    return close;
}
