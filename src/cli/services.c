#include "cli/services.h"

#include "aws/client.h"
#include "aws/cloudcontrol/cc_driver.h"
#include "aws/cloudformation/template_driver.h"
#include "aws/driver/aws_driver.h"
#include "base/clock.h"
#include "base/text.h"
#include "cli/interrupt.h"
#include "cli/signature.h"
#include "net/http.h"
#include "store/address.h"

#include <sys/resource.h>
#include <unistd.h>

static void trace_request(const char *line, void *context)
{
    page_notice("%s", line);
}

static void observe_change(void *context, const struct change *change)
{
    const struct services *services = context;
    json_auto_t *shown = change_to_json(change);
    if (services->progress)
        progress_report(services->progress, shown);
}

static bool make_eks_token(void *context, const struct eks_target *target, char **ret,
                           struct error *err)
{
    json_auto_t *role = target->role_arn ? json_string(target->role_arn) : NULL;
    const struct aws_scope scope = {.region = target->region, .roles = role};
    return aws_eks_token(context, &scope, target->name, ret, err);
}

/* A run holds a lock for each of its stacks, and three descriptors for each call in flight. */
static void allow_many_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
        return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

struct aws_client *services_new_aws(const struct arguments *arguments)
{
    return aws_client_new(&(struct aws_options){
        .profile = arguments_text(arguments, FLAG_PROFILE),
        .region = arguments_text(arguments, FLAG_REGION),
        .role = arguments_text(arguments, FLAG_ROLE),
    });
}

struct kube *services_new_kube(const struct arguments *arguments)
{
    return kube_new(&(struct kube_options){
        .kubeconfig = arguments_text(arguments, FLAG_KUBECONFIG),
        .context = arguments_text(arguments, FLAG_CONTEXT),
    });
}

void services_prepare_network(const struct arguments *arguments)
{
    if (arguments_has(arguments, FLAG_VERBOSE))
        http_set_trace(trace_request, NULL);
    allow_many_files();
}

static void start_drivers(struct services *services, const struct arguments *arguments,
                          enum route route)
{
    services->aws = services_new_aws(arguments);
    services->kube = services_new_kube(arguments);
    struct driver *direct = aws_driver_new(services->aws, &(struct aws_driver_options){0});
    const struct kube_driver_options options = {
        .direct = direct,
        .eks_token = make_eks_token,
        .context = services->aws,
    };
    registry_init(&services->registry, route, direct, kube_driver_new(services->kube, &options),
                  cc_driver_new(direct, NULL));
    services->registry.drivers[DRIVER_TEMPLATE] = template_driver_new(direct);
}

const struct registry *services_offline_registry(const struct arguments *arguments)
{
    static struct registry registry;
    static struct driver *direct;
    static struct driver *cloud_control;
    static struct driver *template;
    direct = direct ?: aws_driver_new(NULL, &(struct aws_driver_options){0});
    cloud_control = cloud_control ?: cc_driver_new(direct, NULL);
    bool is_for_cluster = arguments && text_equal(arguments_text(arguments, FLAG_AWS), "cluster");
    registry_init(&registry, is_for_cluster ? ROUTE_CLUSTER : ROUTE_DIRECT, direct, NULL,
                  cloud_control);
    registry.drivers[DRIVER_TEMPLATE] = template = template ?: template_driver_new(direct);
    return &registry;
}

bool services_start(struct services *services, struct invocation *invocation)
{
    const struct arguments *arguments = &invocation->arguments;
    services->invocation = invocation;
    if (!services->store_address)
        services->store_address = arguments_text_or(arguments, FLAG_STATE, DEFAULT_STORE_ADDRESS);

    struct error err;
    enum route route;
    if (!route_parse(arguments_text_or(arguments, FLAG_AWS, "direct"), &route, &err))
        return invocation_fail(invocation, &err);
    if (!policies_load(&services->policies, invocation))
        return false;

    /* For compiling, and for opening the store. Each run of the engine then has its own. */
    if (arguments_has(arguments, FLAG_TIMEOUT))
        clock_set_deadline(clock_steady_ms() + arguments_number(arguments, FLAG_TIMEOUT));
    services_prepare_network(arguments);
    start_drivers(services, arguments, route);
    services->engine = (struct engine){
        .registry = &services->registry,
        .reviewer = policy_set_reviewer(services->policies.set),
        .stop = interrupt_flag(),
        .observe = observe_change,
        .context = services,
    };
    return store_open(services->store_address, services->aws, services->kube,
                      &services->engine.store, &err) ||
           invocation_fail(invocation, &err);
}

void services_release(struct services *services)
{
    policies_release(&services->policies);
    json_decref(services->zones);
    if (!services->aws)
        return;
    store_close_at(&services->engine.store);
    kube_driver_free(services->registry.drivers[DRIVER_CLUSTER]);
    template_driver_free(services->registry.drivers[DRIVER_TEMPLATE]);
    cc_driver_free(services->registry.drivers[DRIVER_CLOUD_CONTROL]);
    aws_driver_free(services->registry.drivers[DRIVER_DIRECT]);
    kube_free(services->kube);
    aws_client_free(services->aws);
}

struct session *services_open(struct services *services, const char *stack, enum access access)
{
    AUTO_FREE char *who = NULL;
    if (access == ACCESS_WRITE) {
        AUTO_FREE char *actor = current_actor();
        json_auto_t *now = clock_to_json(clock_wall_ms());
        who = text_format("%s (stackctl %s, pid %d, since %s)", actor,
                          services->invocation->arguments.command->name, getpid(),
                          json_string_value(now));
    }

    struct session *session = NULL;
    struct error err;
    if (!session_open(&services->engine, stack, who, &session, &err))
        invocation_add_error(services->invocation, &err);
    return session;
}

struct run_options services_run_options(const struct services *services)
{
    const struct arguments *arguments = &services->invocation->arguments;
    return (struct run_options){
        .wants_details = true,
        .adopt = arguments_has(arguments, FLAG_ADOPT),
        .retain_all = arguments_has(arguments, FLAG_RETAIN_ALL),
        .allow_replace = arguments->values[FLAG_ALLOW_REPLACE],
        .targets = arguments->values[FLAG_TARGET],
        .replace = arguments->values[FLAG_REPLACE],
        .take_over = arguments->values[FLAG_TAKE_OVER],
        .retain = arguments->values[FLAG_RETAIN],
        .refuses_data_loss = text_equal(arguments_text(arguments, FLAG_DATA_LOSS), "refuse"),
        .allow_data_loss = arguments->values[FLAG_ALLOW_DATA_LOSS],
        .parallelism = (unsigned)arguments_number(arguments, FLAG_PARALLELISM),
        .timeout_ms = arguments_number(arguments, FLAG_TIMEOUT),
        .visibility_ms = arguments_number(arguments, FLAG_VISIBILITY_WINDOW),
    };
}
