/* An input is a line "SERVICE OPERATION", header lines "name:value", an empty line, and a body. A
 * name that the tables lack picks one that they have, so that every shape is within reach. */
#include "aws/refusal.h"
#include "aws/wire/wire.h"
#include "base/placeholder.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static size_t number_in(const char *name)
{
    size_t number = 0;
    for (; *name; name++)
        number += (unsigned char)*name;
    return number;
}

static struct wire_call call_named(char *line)
{
    const char *service_name = strsep(&line, " ");
    const char *operation_name = line ? line : "";
    size_t service_count = 1;
    while (aws_service_at(service_count))
        service_count++;

    const struct aws_service *service = aws_service_find(service_name);
    if (!service)
        service = aws_service_at(number_in(service_name) % service_count);
    const struct aws_operation *operation = aws_operation_find(service, operation_name);
    if (!operation)
        operation = &service->operations[number_in(operation_name) % service->operation_count];
    return (struct wire_call){.service = service, .operation = operation};
}

static void add_header(json_t *headers, char *line)
{
    const char *name = strsep(&line, ":");
    json_object_set_new(headers, name, json_string(line));
}

static void check_output(const json_t *output)
{
    AUTO_FREE char *text = json_dumps(output, JSON_COMPACT);
    if (!json_is_object(output) || !text || unknown_within(output) || secret_within(output))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUFFER input = {0};
    buffer_add(&input, data, size);
    char *rest = input.data;
    const struct wire_call call = call_named(strsep(&rest, "\n"));
    AUTO_REPLY reply = {.status = 200, .headers = json_object()};
    while (rest && *rest != '\n')
        add_header(reply.headers, strsep(&rest, "\n"));
    if (rest)
        buffer_add(&reply.body, rest + 1, size - (size_t)(rest + 1 - input.data));

    json_auto_t *output = NULL;
    struct error err;
    if (wire_decode(&call, &reply, &output, &err))
        check_output(output);

    reply.status = 400;
    wire_decode_error(&call, &reply, &err);
    aws_classify_refusal(reply.status, &err);
    if (!err.code[0] || strchr(err.message, '\n'))
        abort();
    return 0;
}
