#include "controller/install.h"

#include "base/embed.h"
#include "base/json.h"
#include "base/text.h"
#include "graph/yaml/yaml.h"
#include "kube/metadata.h"

#include <string.h>

EMBED_TEXT(install_crds, "charts/stackctl/crds/crds.yaml");
EMBED_TEXT(install_controller, "src/controller/manifests/controller.yaml");

static void add_documents(json_t *objects, const char *text)
{
    json_auto_t *errors = json_array();
    CLEANUP(yaml_file_free_at)
    struct yaml_file *file = yaml_file_read("install", text, strlen(text), errors);
    for (size_t i = 0; i < file->document_count; i++)
        json_array_append_new(objects, json_deep_copy(file->documents[i].value));
}

static void customise(json_t *object, const struct install_options *options)
{
    static const char *const namespace_paths[] = {"metadata.namespace", "subjects[0].namespace"};
    for (size_t i = 0; i < COUNT_OF(namespace_paths); i++)
        if (json_at(object, namespace_paths[i]))
            json_put(object, namespace_paths[i], json_string(options->namespace));
    if (text_equal(json_text_at(object, "kind"), "Namespace"))
        json_put(object, "metadata.name", json_string(options->namespace));

    json_t *container = json_at(object, "spec.template.spec.containers[0]");
    if (!container)
        return;
    json_t *arguments = json_object_get(container, "args");
    json_object_set_new(container, "image", json_string(options->image));
    json_array_append_new(arguments, json_sprintf("--namespace=%s", options->namespace));
    json_array_extend(arguments, (json_t *)options->arguments);
}

bool install_manifests(const struct install_options *options, json_t **ret, struct error *err)
{
    json_auto_t *objects = json_array();
    add_documents(objects, install_crds);
    if (!options->is_crds_only) {
        if (!kube_is_dns_label(options->namespace))
            return error_set(err, ERROR_INVALID, "\"%s\" is not the name of a namespace",
                             options->namespace);
        add_documents(objects, install_controller);
        for (size_t i = 0; i < json_array_size(objects); i++)
            customise(json_array_get(objects, i), options);
    }
    *ret = TAKE(objects);
    return true;
}

json_t *install_crd(const char *kind)
{
    json_auto_t *crds = json_array();
    add_documents(crds, install_crds);
    for (size_t i = 0; i < json_array_size(crds); i++)
        if (text_equal(json_text_at(json_array_get(crds, i), "spec.names.kind"), kind))
            return json_share(json_array_get(crds, i));
    return NULL;
}
