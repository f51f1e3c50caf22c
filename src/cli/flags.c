#include "cli/flags.h"

#include <string.h>

_Static_assert(FLAG_COUNT <= 128, "a flag_set has one bit for each flag");

const struct flag_description flags[FLAG_COUNT] = {
    [FLAG_FILE] = {"file", 'f', TYPE_PATH, "PATH",
                   .summary = "a file, a directory, or - for standard input; repeatable"},
    [FLAG_RECURSIVE] = {"recursive", 'R', .summary = "read the subdirectories of a directory too"},
    [FLAG_VALUES] = {"values", 0, TYPE_PATH, "FILE",
                     .summary =
                         "an environment's parameters, scope, region, role and state; repeatable"},
    [FLAG_SUMMARY] = {"summary", .summary = "show a line for each node, without its fields"},
    [FLAG_TARGET] = {"target", 0, TYPE_TEXT, "NODE",
                     .summary = "only this node and what it depends on; repeatable"},
    [FLAG_REPLACE] = {"replace", 0, TYPE_TEXT, "NODE",
                      .summary = "replace this node's object, changed or not; repeatable"},
    [FLAG_ON_FAILURE] = {"on-failure", 0, TYPE_TEXT, "ACTION",
                         .summary = "what a failed apply does", .choices = "stop rollback"},
    [FLAG_KEEP_TAGS] = {"keep-tags",
                        .summary = "change only the state, for an object that cannot be reached"},
    [FLAG_ROLE] = {"role", 0, TYPE_TEXT, "ARN", .summary = "an AWS role to assume for everything"},
    [FLAG_CONTEXT_NAMESPACE] =
        {"context-namespace",
         .summary = "use the namespace of the kubeconfig's context, unless -n is given"},
    [FLAG_NAME] = {"name", 0, TYPE_TEXT, "NAME",
                   .summary = "name the stack of plain manifests, a template or an import"},
    [FLAG_SET] = {"set", 0, TYPE_SETTING, "PATH=VALUE",
                  .summary = "set a parameter or an instance's field; repeatable"},
    [FLAG_SET_SECRET] = {"set-secret", 0, TYPE_SETTING, "PATH=VALUE",
                         .summary = "as --set, and never show or store the value"},
    [FLAG_SET_SECRET_FILE] = {"set-secret-file", 0, TYPE_SETTING, "PATH=FILE",
                              .summary = "as --set-secret, with the value read from a file"},
    [FLAG_PARAMETERS] = {"parameters", 0, TYPE_PATH, "FILE",
                         .summary =
                             "a template's parameters, as the AWS CLI takes them; repeatable"},
    [FLAG_POLICY] = {"policy", 0, TYPE_PATH, "FILE",
                     .summary = "check every change against a StackPolicy; repeatable"},
    [FLAG_PLAN] = {"plan", 0, TYPE_PATH, "FILE",
                   .summary = "do exactly this saved plan, or refuse"},
    [FLAG_OUT] = {"out", 0, TYPE_PATH, "FILE",
                  .summary = "save the result there; apply --plan reads a plan"},
    [FLAG_DETAILED_EXITCODE] =
        {"detailed-exitcode",
         .summary = "exit with status 2 when there are changes, or something is not ready"},
    [FLAG_INSTANCES] = {"instances", .summary = "plan a definition's instances in the cluster"},
    [FLAG_YES] = {"yes", 'y', .summary = "do not ask; needed without a terminal"},
    [FLAG_ADOPT] = {"adopt", .summary = "adopt existing objects that no other stack holds"},
    [FLAG_FROM_CLOUDFORMATION] = {"from-cloudformation", 0, TYPE_TEXT, "STACK",
                                  .summary =
                                      "adopt this CloudFormation stack's resources, and retire it"},
    [FLAG_ALLOW_REPLACE] = {"allow-replace", 0, TYPE_TEXT, "NODE",
                            .summary = "consent to replacing this node's object; repeatable"},
    [FLAG_TAKE_OVER] = {"take-over", 0, TYPE_TEXT, "NODE",
                        .summary = "take this node's object from its owner; repeatable"},
    [FLAG_DATA_LOSS] = {"data-loss", 0, TYPE_TEXT, "MODE",
                        .summary = "whether an edit may destroy data", .choices = "allow refuse"},
    [FLAG_ALLOW_DATA_LOSS] = {"allow-data-loss", 0, TYPE_TEXT, "NODE",
                              .summary = "consent to losing this node's data; repeatable"},
    [FLAG_RETAIN] = {"retain", 0, TYPE_TEXT, "NODE",
                     .summary = "keep this node's object and what it needs; repeatable"},
    [FLAG_RETAIN_ALL] = {"retain-all", .summary = "keep every object"},
    [FLAG_DRY_RUN] = {"dry-run", .summary = "show the plan and stop"},
    [FLAG_READ_ONLY] = {"read-only", .summary = "only what plan, status and drift need"},
    [FLAG_ALL] = {"all", .summary = "include the types of AWS Cloud Control"},
    [FLAG_UNMANAGED] = {"unmanaged", .summary = "only objects that nobody is known to manage"},
    [FLAG_KIND] = {"kind", 0, TYPE_TEXT, "KIND",
                   .summary = "only this kind, or type of Cloud Control; repeatable"},
    [FLAG_TAG] = {"tag", 0, TYPE_TEXT, "KEY[=VALUE]",
                  .summary = "only objects with this tag; repeatable"},
    [FLAG_ALL_KINDS] = {"all-kinds", .summary = "list every type of Cloud Control, which is slow"},
    [FLAG_RELATED] = {"related", .summary = "also what lies in the named objects, or uses them"},
    [FLAG_FROM_TERRAFORM] = {"from-terraform", 0, TYPE_PATH, "FILE",
                             .summary =
                                 "the objects of this Terraform state, or - for standard input"},
    [FLAG_FROM_ACK] = {"from-ack", .summary = "the objects that ACK manages in the cluster"},
    [FLAG_RELEASE] = {"release", 0, TYPE_PATH, "FILE",
                      .summary =
                          "for the steps that make the old tool let go (removed.tf, release.sh)"},
    [FLAG_FETCH] = {"fetch", 0, TYPE_TEXT, "TYPE",
                    .summary = "get this type's schema from AWS, and keep it; repeatable"},
    [FLAG_STACK] = {"stack", 0, TYPE_TEXT, "NAME",
                    .summary = "a stack of a cloud assembly; for eval, an applied stack"},
    [FLAG_TO] = {"to", 0, TYPE_PATH, "STATE", .summary = "the store to move to, as for --state"},
    [FLAG_RESYNC] = {"resync", 0, TYPE_DURATION, "DURATION",
                     .summary = "how often to look for drift in AWS (default 5m)"},
    [FLAG_SELECTOR] = {"selector", 0, TYPE_TEXT, "LABELS",
                       .summary = "serve only the stacks with these labels: one shard"},
    [FLAG_AWS_NAMESPACES] =
        {"aws-namespaces", 0, TYPE_TEXT, "LIST",
         .summary = "namespaces that may use the controller's own AWS credentials; * for all"},
    [FLAG_CLOUD_CONTROL] = {"cloud-control",
                            .summary = "let stacks use every type of AWS Cloud Control"},
    [FLAG_AS_KRO] = {"as-kro",
                     .summary = "use kro's names and rules, so that kro can take over again"},
    [FLAG_KRO_VERSION] = {"kro-version", 0, TYPE_TEXT, "VERSION",
                          .summary = "label new objects as this version of kro would"},
    [FLAG_ALLOW_CRD_DELETION] = {"allow-crd-deletion",
                                 .summary = "delete a definition's CRD along with it"},
    [FLAG_KEEP_REVISIONS] = {"keep-revisions", 0, TYPE_NUMBER, "N",
                             .summary = "revisions to keep of each definition (default 20)"},
    [FLAG_WORKERS] = {"workers", 0, TYPE_NUMBER, "N",
                      .summary = "stacks to work on at once (default 16)"},
    [FLAG_LISTEN] = {"listen", 0, TYPE_TEXT, "ADDRESS",
                     .summary = "serve health and metrics at HOST:PORT"},
    [FLAG_LEADER_ELECT] = {"leader-elect", .summary = "work only while holding the Lease"},
    [FLAG_IMAGE] = {"image", 0, TYPE_TEXT, "IMAGE",
                    .summary = "the container image that holds stackctl"},
    [FLAG_CRDS] = {"crds", .summary = "print only the CustomResourceDefinitions"},
    [FLAG_PARALLELISM] = {"parallelism", 0, TYPE_NUMBER, "N",
                          .summary = "calls in flight at once (default 32)"},
    [FLAG_TIMEOUT] = {"timeout", 0, TYPE_DURATION, "DURATION",
                      .summary = "give up on a stack after this long (default 1h)"},
    [FLAG_VISIBILITY_WINDOW] = {"visibility-window", 0, TYPE_DURATION, "DURATION",
                                .summary = "how long a write may stay unseen (default 20s)"},
    [FLAG_OUTPUT] = {"output", 'o', TYPE_TEXT, "FORMAT", .summary = "the format of the result"},
    [FLAG_NAMESPACE] = {"namespace", 'n', TYPE_TEXT, "NAME",
                        .summary = "the namespace of stacks that name none"},
    [FLAG_SCOPE] = {"scope", 0, TYPE_TEXT, "NAME",
                    .summary = "prefix stack names, for environments in one account"},
    [FLAG_STATE] = {"state", 0, TYPE_PATH, "STATE",
                    .summary = "a directory (.stackctl), s3://BUCKET/PREFIX or kube://NAMESPACE",
                    .variable = "STACKCTL_STATE"},
    [FLAG_AWS] = {"aws", 0, TYPE_TEXT, "ROUTE", .summary = "how new AWS objects are made",
                  .choices = "direct cluster auto"},
    [FLAG_REGION] = {"region", 0, TYPE_TEXT, "NAME",
                     .summary = "the default AWS region; discover takes several"},
    [FLAG_PROFILE] = {"profile", 0, TYPE_TEXT, "NAME", .summary = "the AWS profile"},
    [FLAG_KUBECONFIG] = {"kubeconfig", 0, TYPE_PATH, "FILE", .summary = "the kubeconfig to use"},
    [FLAG_CONTEXT] = {"context", 0, TYPE_TEXT, "NAME", .summary = "the kubeconfig's context"},
    [FLAG_VERBOSE] = {"verbose", 'v', .summary = "show each request, and unchanged nodes"},
    [FLAG_HELP] = {"help", 'h', .summary = "show help"},
    [FLAG_VERSION] = {"version", .summary = "show the version"},
};

static bool matches_name(const char *text, const char *name, const char **value)
{
    size_t length = strlen(name);
    if (strncmp(text, name, length) != 0 || (text[length] && text[length] != '='))
        return false;
    *value = text[length] ? text + length + 1 : NULL;
    return true;
}

static bool matches_letter(const char *text, const struct flag_description *flag,
                           const char **value)
{
    if (!flag->letter || text[0] != flag->letter)
        return false;
    if (text[1] == '=')
        *value = text + 2;
    else if (text[1])
        *value = text + 1;
    return true;
}

enum flag flag_find(const char *word, const char **value)
{
    *value = NULL;
    if (word[0] != '-')
        return FLAG_COUNT;
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++)
        if (word[1] == '-' ? matches_name(word + 2, flags[flag].name, value)
                           : matches_letter(word + 1, &flags[flag], value))
            return flag;
    return FLAG_COUNT;
}

json_t *flag_set_names(flag_set set)
{
    json_t *names = json_array();
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++)
        if (flag_is_in(set, flag))
            json_array_append_new(names, json_sprintf("--%s", flags[flag].name));
    return names;
}
