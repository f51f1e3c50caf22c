/* Any bytes as a Terraform state. */
#include "aws/import/terraform/terraform.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(terraform_import_release) struct terraform_import terraform = {0};
    struct error err = {0};
    if (terraform_read("state", (const char *)data, size, &terraform, &err))
        free(terraform_settle(&terraform));
    else if (!err.message[0])
        abort();
    return 0;
}
