#include "cli/import_sources.h"

#include "aws/import/ack.h"
#include "aws/import/terraform/terraform.h"
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "cli/discovery.h"
#include "cli/view/values.h"
#include "graph/limits.h"
#include "graph/manifest.h"
#include "kube/client.h"
#include "kube/resource.h"
#include <string.h>

void import_run_release(struct import_run *run)
{
    import_free_at(&run->import);
    json_decref(run->subjects);
    json_decref(run->secrets);
    free(run->release);
}

static bool read_subjects(struct import_run *run, json_t *subjects)
{
    struct invocation *invocation = run->services->invocation;
    json_auto_t *regions = discovery_regions(&invocation->arguments);
    if (!run->import)
        run->import = import_new(&(struct import_options){
            .drivers = discovery_drivers(run->services),
            .pins_regions = json_array_size(regions) > 1,
            .secrets = run->secrets,
            .parallelism = (unsigned)arguments_number(&invocation->arguments, FLAG_PARALLELISM),
            .progress = tally_show,
            .context = &run->tally,
        });
    struct error err;
    bool ok = import_read(run->import, subjects, &err);
    tally_stop(&run->tally);
    return ok || invocation_fail(invocation, &err);
}

/* One that is named and cannot be read is likely a slip, so it stops the import. */
static bool read_operands(struct import_run *run)
{
    struct invocation *invocation = run->services->invocation;
    size_t index;
    json_t *each;
    json_array_foreach (invocation->arguments.operands, index, each)
        json_array_append_new(run->subjects, json_pack("{sO}", "text", each));
    if (!read_subjects(run, run->subjects))
        return false;
    json_array_foreach (run->subjects, index, each)
        json_array_append(invocation->errors, json_at(each, "error"));
    return json_is_blank(invocation->errors);
}

static json_t *subject_for(const json_t *object)
{
    json_t *subject =
        json_pack("{so, sO, sO*, sO*, sO, sO*}", "origin",
                  json_sprintf("%s %s", value_text(object, "type"), value_text(object, "id")),
                  "type", json_at(object, "type"), "fields", json_at(object, "identity"), "region",
                  json_at(object, "region"), "manager", json_at(object, "manager"), "managedBy",
                  json_at(object, "managedBy"));
    if (value_is(object, "manager", "unknown"))
        import_leave_out(subject, "it could not be read");
    return subject;
}

/* What lies in an object may be of any kind, so with --related, --kind only selects. */
static bool is_of_chosen_kind(struct invocation *invocation, const json_t *object, bool *ret)
{
    const json_t *names = invocation->arguments.values[FLAG_KIND];
    *ret = !names;
    for (size_t i = 0; i < json_array_size(names); i++) {
        const struct kind *kind;
        struct error err;
        if (!aws_kind_named(json_string_value(json_array_get(names, i)), &kind, &err))
            return invocation_fail(invocation, &err);
        *ret |= value_is(object, "type", aws_name_of_kind(kind));
    }
    return true;
}

static json_t *find_objects(struct import_run *run)
{
    const struct arguments *arguments = &run->services->invocation->arguments;
    json_auto_t *regions = discovery_regions(arguments);
    if (!arguments_has(arguments, FLAG_RELATED))
        return discovery_run(run->services, regions, arguments->values[FLAG_KIND], false);

    size_t index;
    json_t *subject;
    json_array_foreach (run->subjects, index, subject)
        if (json_text_at(subject, "region"))
            json_strings_add(regions, json_text_at(subject, "region"));
    json_auto_t *objects = discovery_run(run->services, regions, NULL, true);
    return objects ? discover_related(objects, run->subjects) : NULL;
}

bool import_from_account(struct import_run *run)
{
    struct invocation *invocation = run->services->invocation;
    const struct arguments *arguments = &invocation->arguments;
    if (!read_operands(run))
        return false;
    struct error is_given;
    if (arguments_exclude(arguments, FILTER_FLAGS | TAKES(RELATED), "", &is_given))
        return true;
    json_auto_t *objects = find_objects(run);
    if (!objects)
        return false;

    json_auto_t *subjects = json_array();
    size_t index;
    json_t *object;
    json_array_foreach (objects, index, object) {
        bool is_chosen = true;
        if (arguments_has(arguments, FLAG_RELATED) &&
            !is_of_chosen_kind(invocation, object, &is_chosen))
            return false;
        if (is_chosen && value_is_true(object, "isEdited") && !arguments_has(arguments, FLAG_TAG))
            invocation_warn(
                invocation,
                "%s %s is AWS's own, so the file lacks the rules or routes that were added to it",
                value_text(object, "type"), value_text(object, "id"));
        if (is_chosen && discovery_selects(arguments, object) &&
            !value_is(object, "manager", "aws"))
            json_array_append_new(subjects, subject_for(object));
    }
    json_decref(TAKE(objects));
    json_array_extend(run->subjects, subjects);
    return read_subjects(run, subjects);
}

bool import_from_terraform(struct import_run *run)
{
    struct invocation *invocation = run->services->invocation;
    const char *path = arguments_text(&invocation->arguments, FLAG_FROM_TERRAFORM);
    bool is_piped = text_equal(path, "-");
    CLEANUP(terraform_import_release) struct terraform_import terraform = {0};
    AUTO_BUFFER bytes = {0};
    struct error err;
    if (!file_read(is_piped ? "/dev/stdin" : path, LIMIT_FILE_BYTES, &bytes, &err) ||
        !terraform_read(is_piped ? "standard input" : path, buffer_text(&bytes), bytes.length,
                        &terraform, &err))
        return invocation_fail(invocation, &err);
    run->secrets = json_incref(terraform.secrets);
    json_array_extend(run->subjects, terraform.subjects);
    if (!read_subjects(run, terraform.objects))
        return false;
    run->release = terraform_settle(&terraform);
    return true;
}

/* Subresources have a slash, and the kinds of ACK's own runtime have no group of a service. */
static bool add_ack_group(struct import_run *run, const char *api_version, struct error *err)
{
    struct kube *kube = run->services->kube;
    const char *namespace = arguments_text(&run->services->invocation->arguments, FLAG_NAMESPACE);
    AUTO_FREE char *group = kube_group_of(api_version);
    AUTO_FREE char *group_path = kube_api_path(api_version);
    json_auto_t *served = NULL;
    if (!text_ends_with(group, ACK_GROUP_SUFFIX))
        return true;
    if (!kube_call(kube, &(struct kube_request){.path = group_path}, &served, err))
        return false;
    size_t index;
    json_t *entry;
    json_array_foreach (json_at(served, "resources"), index, entry) {
        const struct kube_resource resource = {api_version, value_text(entry, "kind"),
                                               value_text(entry, "name"), true};
        if (strchr(resource.plural, '/'))
            continue;
        AUTO_FREE char *path = kube_path(&resource, namespace, NULL);
        AUTO_FREE char *name = text_format("%s.%s", resource.plural, group);
        json_auto_t *objects = NULL;
        if (!kube_list(kube, &(struct kube_request){.path = path}, &objects, err)) {
            if (err->kind != ERROR_DENIED)
                return false;
            invocation_warn(run->services->invocation, "not allowed to list %s: %s", name,
                            err->message);
        }
        for (size_t i = 0; i < json_array_size(objects); i++)
            json_array_append_new(run->subjects,
                                  ack_make_subject(json_array_get(objects, i), name));
    }
    return true;
}

bool import_from_ack(struct import_run *run)
{
    struct invocation *invocation = run->services->invocation;
    json_auto_t *groups = NULL;
    struct error err;
    if (!kube_call(run->services->kube, &(struct kube_request){.path = "/apis"}, &groups, &err))
        return invocation_fail(invocation, &err);
    size_t index;
    json_t *group;
    json_array_foreach (json_at(groups, "groups"), index, group)
        if (!add_ack_group(run, json_text_at(group, "preferredVersion.groupVersion") ?: "", &err))
            return invocation_fail(invocation, &err);
    if (!read_subjects(run, run->subjects))
        return false;

    json_auto_t *kubectl = json_pack("[s]", "kubectl");
    const enum flag passed_on[] = {FLAG_KUBECONFIG, FLAG_CONTEXT};
    for (size_t i = 0; i < COUNT_OF(passed_on); i++)
        if (arguments_has(&invocation->arguments, passed_on[i]))
            json_array_append_new(
                kubectl, json_sprintf("--%s=%s", flags[passed_on[i]].name,
                                      arguments_text(&invocation->arguments, passed_on[i])));
    run->release = ack_release_script(run->subjects, kubectl);
    return true;
}
