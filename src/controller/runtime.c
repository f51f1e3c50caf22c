#include "controller/runtime.h"

#include "aws/cloudcontrol/cc_driver.h"
#include "aws/driver/aws_driver.h"
#include "base/text.h"
#include "controller/definition/compiled.h"
#include "controller/metrics.h"
#include "store/kube_store.h"

bool controller_open(struct controller *controller, const struct controller_options *options,
                     const char *identity, struct error *err)
{
    struct queue *queue = queue_new();
    *controller = (struct controller){
        .options = options,
        .kube = options->kube,
        .log = options->log,
        .identity = identity,
        .version_label = options->kro_version ? text_copy(options->kro_version)
                                              : text_format("stackctl-%s", options->version),
        .queue = queue,
        .tracker = tracker_new(options->kube, queue, options->log),
        .documents = documents_new(options->kube, queue, options->log),
        .compiled_set = compiled_set_new(),
        .metrics = metrics_new(),
    };
    struct driver *direct = aws_driver_new(NULL, &(struct aws_driver_options){0});
    registry_init(&controller->registry, options->route, direct,
                  kube_driver_new(options->kube, &(struct kube_driver_options){.has_stacks = true}),
                  cc_driver_new(direct, NULL));
    return kube_store_open_optimistic(options->kube, options->namespace, &controller->store, err);
}

void controller_close(struct controller *controller)
{
    documents_free(controller->documents);
    tracker_free(controller->tracker);
    compiled_set_free(controller->compiled_set);
    metrics_free(controller->metrics);
    queue_free(controller->queue);
    if (controller->store)
        store_close(controller->store);
    kube_driver_free(controller->registry.drivers[DRIVER_CLUSTER]);
    cc_driver_free(controller->registry.drivers[DRIVER_CLOUD_CONTROL]);
    aws_driver_free(controller->registry.drivers[DRIVER_DIRECT]);
    free(controller->version_label);
}
