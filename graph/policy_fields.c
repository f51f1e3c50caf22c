#include "graph/policy_fields.h"

#include "base/json.h"
#include "base/placeholder.h"
#include "base/text.h"
#include "base/words.h"
#include "graph/manifest.h"
#include "graph/schema/schema.h"

bool field_takes_policy(const char *name)
{
    return text_is_one_of(name, "policy policyDocument assumeRolePolicyDocument inlinePolicies "
                                "resourcePolicy redrivePolicy redriveAllowPolicy lifecyclePolicy "
                                "filterPolicy deliveryPolicy dataProtectionPolicy");
}

static json_t *as_text(const json_t *mapping)
{
    bool is_unknown = unknown_within(mapping);
    json_auto_t *plain = is_unknown ? placeholder_display(mapping) : secret_reveal(mapping);
    AUTO_FREE char *dumped = json_dumps(plain, JSON_COMPACT);
    json_auto_t *text = json_string(dumped);
    return is_unknown               ? unknown_new(dumped)
           : secret_within(mapping) ? secret_new(text)
                                    : TAKE(text);
}

/* NULL if it stays as it is. */
static json_t *converted(const json_t *value, const json_t *schema)
{
    if (!json_is_object(value) || unknown_source(value))
        return NULL;
    if (schema_has_type(schema, "string"))
        return !secret_content(value) || json_is_object(secret_content(value)) ? as_text(value)
                                                                               : NULL;
    json_t *copy = NULL;
    const char *name;
    json_t *member;
    json_object_foreach (secret_content(value) ? NULL : (json_t *)value, name, member) {
        const json_t *entries = json_object_get(schema, "additionalProperties");
        json_t *text = schema_has_type(entries, "string") ? converted(member, entries) : NULL;
        copy = copy ?: text ? json_copy((json_t *)value) : NULL;
        json_object_set_new(copy, name, text);
    }
    return copy;
}

json_t *manifest_with_policy_texts(const json_t *manifest, const json_t *schema)
{
    const char *api_version = json_text_at(manifest, "apiVersion");
    json_t *spec = json_object_get(manifest, "spec");
    json_auto_t *changed = NULL;
    const char *name;
    json_t *member;
    json_object_foreach (api_is_aws(api_version) ? spec : NULL, name, member) {
        json_t *text = json_is_object(member) && field_takes_policy(name)
                           ? converted(member, schema_member(schema_member(schema, "spec"), name))
                           : NULL;
        changed = changed ?: text ? json_copy(spec) : NULL;
        json_object_set_new(changed, name, text);
    }
    json_t *result = changed ? json_copy((json_t *)manifest) : json_share(manifest);
    json_object_set(result, "spec", changed);
    return result;
}
