#include "driver/driver.h"

void desired_release(struct desired *desired)
{
    json_decref(desired->fields);
    json_decref(desired->key);
    free(desired->id);
    json_decref(desired->secret_paths);
    json_decref(desired->delete_options);
    *desired = (struct desired){0};
}

void receipt_release(struct receipt *receipt)
{
    json_decref(receipt->handle);
    object_free(receipt->object);
}
