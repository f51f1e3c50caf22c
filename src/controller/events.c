#include "controller/events.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/text.h"
#include "kube/client.h"
#include "kube/metadata.h"

enum { EVENT_MESSAGE_LIMIT = 1024 };

void record_event(const struct controller *controller, const json_t *object, const char *type,
                  const char *reason, const char *message)
{
    static const struct kube_resource events = {"v1", "Event", "events", true};
    char short_message[EVENT_MESSAGE_LIMIT];
    text_copy_into(short_message, sizeof(short_message), message);
    json_auto_t *now = clock_to_json(clock_wall_ms());
    json_auto_t *subject =
        json_pack("{s:O, s:O, s:s*, s:s, s:O}", "apiVersion", json_at(object, "apiVersion"), "kind",
                  json_at(object, "kind"), "namespace", kube_namespace(object), "name",
                  kube_name(object), "uid", json_at(object, "metadata.uid"));
    json_auto_t *event =
        json_pack("{s:{s:s+}, s:O, s:s, s:s, s:s, s:{s:s}, s:O, s:O, s:i}", "metadata",
                  "generateName", kube_name(object), "-", "involvedObject", subject, "type", type,
                  "reason", reason, "message", short_message, "source", "component", "stackctl",
                  "firstTimestamp", now, "lastTimestamp", now, "count", 1);

    AUTO_FREE char *path = kube_path(&events, kube_namespace(object) ?: "default", NULL);
    struct kube_request request = {.method = "POST",
                                   .path = path,
                                   .body = event,
                                   .accept = KUBE_METADATA,
                                   .is_sent_once = true};
    struct error err;
    /* A namespace that is being deleted denies it, and nobody would read it there. */
    if (!kube_call(controller->kube, &request, NULL, &err) && err.kind != ERROR_DENIED)
        log_setback(controller->log, "cannot record an event", kube_name(object), &err);
}
