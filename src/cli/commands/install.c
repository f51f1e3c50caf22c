#include "controller/install.h"

#include "cli/invocation.h"
#include "cli/version.h"
#include "cli/view/values.h"
#include "controller/controller.h"

#define DEFAULT_IMAGE "stackctl:" STACKCTL_VERSION

static json_t *controller_arguments(const struct arguments *arguments)
{
    json_t *words = json_array();
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++) {
        const json_t *values = flag_is_in(CONTROLLER_FLAGS, flag) ? arguments->values[flag] : NULL;
        for (size_t i = 0; i < json_array_size(values); i++)
            json_array_append_new(words,
                                  json_sprintf("--%s=%s", flags[flag].name,
                                               json_string_value(json_array_get(values, i))));
    }
    return words;
}

static bool run(struct invocation *invocation)
{
    const struct arguments *arguments = &invocation->arguments;
    json_auto_t *words = controller_arguments(arguments);
    const struct install_options options = {
        .namespace = arguments_text_or(arguments, FLAG_NAMESPACE, CONTROLLER_NAMESPACE),
        .image = arguments_text_or(arguments, FLAG_IMAGE, DEFAULT_IMAGE),
        .arguments = words,
        .is_crds_only = arguments_has(arguments, FLAG_CRDS),
    };
    json_t *manifests = NULL;
    struct error err;
    if (!install_manifests(&options, &manifests, &err))
        return invocation_fail(invocation, &err);

    invocation->bare =
        json_pack("{s:s, s:s, s:o}", "apiVersion", "v1", "kind", "List", "items", manifests);
    for (size_t i = 0; i < json_array_size(manifests); i++) {
        page_line(&invocation->out, STYLE_FAINT, "---");
        value_write_yaml(&invocation->out, json_array_get(manifests, i));
    }
    return true;
}

const struct command install_command = {
    .name = "install",
    .summary = "Print the manifests that install the controller",
    .description = "Prints the CRDs, the namespace, the roles and the Deployment, with the "
                   "controller's flags written in. It changes nothing itself. The image defaults "
                   "to " DEFAULT_IMAGE ", which you build and load yourself.",
    .examples = "stackctl install --image registry.example/stackctl:1 --data-loss refuse | kubectl "
                "apply -f -\n"
                "stackctl install --crds",
    .flags = TAKES(IMAGE) | TAKES(CRDS) | CONTROLLER_FLAGS,
    .refused_flags = TAKES(POLICY) | TAKES(STATE) | TAKES(SCOPE),
    .formats = "yaml",
    .run = run,
};
