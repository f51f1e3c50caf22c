/* Who manages each object. Our marks and records come first, as the tags of a former manager stay
 * on an object that has been adopted. */
#include "aws/discover/parts.h"

#include <string.h>

/* Controllers in a cluster, other than ACK's, that make AWS objects. */
static const char CLUSTER_TAGS[] =
    "elbv2.k8s.aws/cluster karpenter.sh/nodepool karpenter.k8s.aws/cluster "
    "kubernetes.io/service-name ebs.csi.aws.com/cluster";

struct evidence {
    json_t *by_object; /* records */
    json_t *by_token;
    const json_t *cloudformation;
    json_t *default_vpcs; /* ids */
};

static char *key_of(const json_t *object, const char *region)
{
    const char *api_version = json_text_at(object, "apiVersion");
    return text_format("%.*s %s %s %s", (int)strcspn(api_version, "/"), api_version,
                       json_text_at(object, "kind"), region ?: "",
                       json_text_at(object, "id") ?: "");
}

static void index_records(struct evidence *evidence, const json_t *records, const char *account)
{
    size_t index;
    json_t *record;
    json_array_foreach ((json_t *)records, index, record) {
        if (!text_equal(json_text_at(record, "place.account"), account))
            continue;
        AUTO_FREE char *key = key_of(record, json_text_at(record, "place.region"));
        if (!json_object_get(evidence->by_object, key) || !json_at(record, "isRetained"))
            json_object_set(evidence->by_object, key, record);
        json_object_set(evidence->by_token, json_text_at(record, "token"), record);
    }
}

static const json_t *record_of(const struct evidence *evidence, const json_t *entry)
{
    AUTO_FREE char *key = key_of(entry, json_text_at(entry, "region"));
    const json_t *record = json_object_get(evidence->by_object, key);
    const char *marked = json_text_at(entry, "marks." MARK_STACK);
    if (record && (!marked || mark_is_of(marked, json_text_at(record, "stack"))))
        return record;
    /* A duplicate has its record's token too, so that counts only where the ids cannot agree: for a
     * create that has not ended, and for an object that is recorded as its twin. */
    record = json_object_get(evidence->by_token, json_text_at(entry, "marks." MARK_TOKEN) ?: "");
    bool is_comparable = json_at(record, "id") &&
                         json_same(json_at(record, "apiVersion"), json_at(entry, "apiVersion"));
    return is_comparable ? NULL : record;
}

static bool set_manager(json_t *entry, const char *manager, const char *name)
{
    json_auto_t *text = name ? json_string(name) : NULL;
    json_put(entry, "manager", json_string(manager));
    json_put(entry, "managedBy", TAKE(text));
    return true;
}

static bool assign_to_stack(const struct evidence *evidence, json_t *entry)
{
    const json_t *record = record_of(evidence, entry);
    const json_t *marks = json_at(entry, "marks");
    const char *stack = record ? json_text_at(record, "stack") : json_text_at(marks, MARK_STACK);
    if (!stack)
        return false;
    if (!record)
        json_put(entry, "unrecorded", json_true());
    if (json_at(record, "isRetained") || json_at(marks, MARK_RETAINED)) {
        json_put(entry, "retainedBy", json_string(stack));
        return false;
    }
    json_put(entry, "node", json_share(json_at(record ?: marks, "node")));
    return set_manager(entry, "stack", stack);
}

static bool assign_by_tags(json_t *entry)
{
    const json_t *tags = json_at(entry, "tags");
    if (json_object_get(tags, "services.k8s.aws/controller-version"))
        return set_manager(entry, "ack",
                           json_string_value(json_object_get(tags, "services.k8s.aws/namespace")));
    for (struct words tag = {.rest = CLUSTER_TAGS}; words_next(&tag);)
        if (json_object_get(tags, tag.word))
            return set_manager(entry, "kubernetes", tag.word);
    return false;
}

/* What cannot be tagged, and whose manager we cannot ask, is taken to go with its parent. */
static bool assign_as_parent(json_t *entry)
{
    const json_t *parent = json_at(entry, "parent");
    const char *manager = json_text_at(parent, "manager");
    bool is_out_of_sight = text_is_one_of(manager, "ack kubernetes unknown") ||
                           (text_equal(manager, "stack") && json_at(parent, "unrecorded"));
    return is_out_of_sight && set_manager(entry, manager, json_text_at(parent, "managedBy"));
}

static void assign(const struct evidence *evidence, json_t *entry)
{
    if (json_strings_have(evidence->default_vpcs, json_text_at(entry, "attachedTo")))
        set_manager(entry, "aws", "default");
    if (assign_to_stack(evidence, entry))
        return;
    const char *template = discover_cloudformation_stack(evidence->cloudformation, entry);
    if (template)
        set_manager(entry, "cloudformation", template);
    /* One that we retained may still have the tags of the tool that it came from. */
    else if ((json_at(entry, "retainedBy") || !assign_by_tags(entry)) &&
             !json_at(entry, "manager") && !assign_as_parent(entry))
        set_manager(entry, "nobody", NULL);
}

void discover_assign_managers(json_t *entries, const json_t *records, const json_t *cloudformation,
                              const char *account)
{
    json_auto_t *by_object = json_object();
    json_auto_t *by_token = json_object();
    json_auto_t *default_vpcs = json_array();
    struct evidence evidence = {by_object, by_token, cloudformation, default_vpcs};
    index_records(&evidence, records, account);
    size_t index;
    json_t *entry;
    json_array_foreach (entries, index, entry)
        if (text_equal(json_text_at(entry, "type"), "VPC") &&
            text_equal(json_text_at(entry, "managedBy"), "default"))
            json_array_append(default_vpcs, json_at(entry, "id"));
    json_array_foreach (entries, index, entry) {
        assign(&evidence, entry);
        for (struct words member = {.rest = "marks parent attachedTo"}; words_next(&member);)
            json_object_del(entry, member.word);
    }
}
