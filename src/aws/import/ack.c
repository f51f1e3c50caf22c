#include "aws/import/ack.h"

#include "aws/cloudcontrol/cc_driver.h"
#include "aws/import/parts.h"

#include <strings.h>

/* ACK and Cloud Control spell a name alike but for its capitals. */
static json_t *member_like(const json_t *object, const char *name)
{
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)object, key, value)
        if (strcasecmp(key, name) == 0 && json_string_length(value))
            return value;
    return NULL;
}

static json_t *find_member(const json_t *object, const char *name)
{
    json_t *value =
        member_like(json_at(object, "status"), name) ?: member_like(json_at(object, "spec"), name);
    if (!value && (text_equal(name, "arn") || text_ends_with(name, "Arn")))
        return json_at(object, "status.ackResourceMetadata.arn");
    return value
               ?: text_ends_with(name, "Name") ? member_like(json_at(object, "spec"), "name")
                                               : NULL;
}

/* NULL if the object does not give them all. */
static json_t *fields_of(const json_t *object, const json_t *names)
{
    json_auto_t *fields = json_object();
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        /* Only some records have one. */
        if (json_object_set(fields, name, find_member(object, name)) &&
            !text_equal(name, "setIdentifier"))
            return NULL;
    }
    return TAKE(fields);
}

static void identify(json_t *subject, const json_t *object)
{
    const char *api_version = json_text_at(object, "apiVersion");
    const char *kind = json_text_at(object, "kind");
    const struct aws_table *table = aws_table_for(api_version, kind);
    AUTO_FREE char *twin = table ? NULL : cc_twin_of(api_version, kind);
    const struct kind *known = NULL;
    struct error err;
    if (!table && !(twin && aws_kind_named(twin, &known, &err))) {
        import_leave_out(subject, "stackctl has no kind for it");
        return;
    }
    json_t *fields = fields_of(object, table ? aws_describe(table)->identity_names
                                             : ((const struct cc_type *)known)->identifier);
    const char *arn = json_text_at(subject, "arn");
    json_put(subject, "type", json_string(table ? table->kind : twin));
    json_put(subject, "fields", fields);
    /* A name alone could be that of a stranger's object, which ACK has refused to take. */
    if (!json_at(object, "status.ackResourceMetadata.ownerAccountID") || (!fields && !arn))
        import_leave_out(subject, "ACK has not made or adopted its object");
    else if (!fields)
        json_put(subject, "text", json_sprintf("%s/%s", json_text_at(subject, "type"), arn));
}

static const char *annotation_of(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(json_at(object, "metadata.annotations"), name));
}

json_t *ack_make_subject(const json_t *object, const char *resource)
{
    const char *name = json_text_at(object, "metadata.name") ?: "";
    const char *namespace = json_text_at(object, "metadata.namespace") ?: "";
    json_t *subject =
        json_pack("{so, ss, s{ss, ss, ss}, ss*, ss*}", "origin",
                  json_sprintf("%s %s/%s", json_text_at(object, "kind"), namespace, name), "label",
                  name, "inCluster", "resource", resource, "namespace", namespace, "name", name,
                  "arn", json_text_at(object, "status.ackResourceMetadata.arn"), "region",
                  json_text_at(object, "status.ackResourceMetadata.region"));

    const char *owner = json_text_at(object, "metadata.ownerReferences[0].name");
    const json_t *labels = json_at(object, "metadata.labels");
    if (json_at(object, "metadata.deletionTimestamp"))
        import_leave_out(subject, "it is being deleted");
    else if (text_equal(annotation_of(object, "services.k8s.aws/read-only"), "true"))
        import_leave_out(subject, "ACK only reads it");
    else if (annotation_of(object, ANNOTATION_PREFIX MARK_STACK))
        import_leave_out(subject, "stack %s holds it",
                         annotation_of(object, ANNOTATION_PREFIX MARK_STACK));
    else if (owner || json_object_get(labels, "kro.run/instance-name"))
        import_leave_out(
            subject, "%s owns it, and would make it again",
            owner ?: json_string_value(json_object_get(labels, "kro.run/instance-name")));
    else
        identify(subject, object);
    return subject;
}

static void add_word(struct buffer *script, const char *word)
{
    if (*word && !word[strspn(word, "abcdefghijklmnopqrstuvwxyz0123456789./=_-")]) {
        buffer_printf(script, "%s ", word);
        return;
    }
    buffer_add_char(script, '\'');
    for (; *word; word++)
        if (*word == '\'')
            buffer_add_text(script, "'\\''");
        else
            buffer_add_char(script, *word);
    buffer_add_text(script, "' ");
}

static void add_commands(struct buffer *script, const json_t *subjects, const json_t *kubectl,
                         const char *verb, const char *ending)
{
    size_t index;
    json_t *subject;
    json_array_foreach ((json_t *)subjects, index, subject) {
        if (json_at(subject, "error"))
            continue;
        for (size_t i = 0; i < json_array_size(kubectl); i++)
            add_word(script, json_string_value(json_array_get(kubectl, i)));
        buffer_printf(script, "%s --namespace ", verb);
        for (struct words part = {.rest = "namespace resource name"}; words_next(&part);)
            add_word(script, json_text_at(json_at(subject, "inCluster"), part.word));
        buffer_printf(script, "%s\n", ending);
    }
}

char *ack_release_script(const json_t *subjects, const json_t *kubectl)
{
    AUTO_BUFFER script = {0};
    buffer_add_text(
        &script, "#!/bin/sh\n"
                 "# Has ACK let go of the imported objects, which stay in AWS. First take their\n"
                 "# manifests out of whatever would apply them again, without pruning.\n"
                 "set -e\n\n");
    add_commands(&script, subjects, kubectl, "annotate",
                 "services.k8s.aws/deletion-policy=retain --overwrite");
    buffer_add_char(&script, '\n');
    add_commands(&script, subjects, kubectl, "delete", "--ignore-not-found");
    return buffer_take(&script);
}
