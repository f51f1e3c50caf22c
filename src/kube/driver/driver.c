#include "kube/driver/parts.h"

static const struct driver_ops operations = {
    .name = "kubernetes",
    .has_kind = kube_has_kind,
    .schema = kube_kind_schema,
    .secret_kind = &kube_secret_kind,
    .describe = kube_describe,
    .home = kube_home,
    .locate = kube_locate,
    .prepare = kube_prepare,
    .find = kube_find,
    .read = kube_read,
    .look_up = kube_look_up,
    .compare = kube_compare,
    .conflicts = kube_conflicts,
    .contents = kube_contents,
    .create = kube_create,
    .update = kube_update,
    .mark = kube_mark,
    .destroy = kube_destroy,
};

struct driver *kube_driver_new(struct kube *kube, const struct kube_driver_options *options)
{
    struct kube_driver *driver = NEW(struct kube_driver);
    *driver = (struct kube_driver){.driver.ops = &operations,
                                   .kube = kube,
                                   .options = *options,
                                   .lock = PTHREAD_MUTEX_INITIALIZER};
    return &driver->driver;
}

void kube_driver_free(struct driver *driver)
{
    if (!driver)
        return;
    kube_kinds_release(kube_driver_of(driver));
    kube_remotes_release(kube_driver_of(driver));
    free(driver);
}
