/* Requests to the API server. Arguments are borrowed; what comes back through `ret` is the
 * caller's, and is set only on success. */
#pragma once
#include "kube/kube.h"
#include "net/http.h"

#define KUBE_FIELD_MANAGER "stackctl"

#define KUBE_APPLY_PATCH "application/apply-patch+yaml"
#define KUBE_MERGE_PATCH "application/merge-patch+json"
#define KUBE_JSON_PATCH "application/json-patch+json"

/* What to accept for an object, or a list, of which only the metadata is wanted. */
#define KUBE_AS(kind) "application/json;as=" kind ";g=meta.k8s.io;v=v1,application/json"
#define KUBE_METADATA KUBE_AS("PartialObjectMetadata")
#define KUBE_METADATA_LIST KUBE_AS("PartialObjectMetadataList")

/* Often half of an object, and of use only to the driver. */
#define KUBE_MANAGED_FIELDS "metadata.managedFields"

struct kube_request {
    const char *method;   /* NULL is GET */
    const char *path;     /* escaped */
    const char *query;    /* escaped, without the "?"; may be NULL */
    const char *selector; /* of labels, not escaped; may be NULL */
    const json_t *body;
    const char *content_type; /* NULL is JSON */
    const char *accept;       /* NULL is JSON */
    const char *user;         /* to impersonate; may be NULL */
    bool is_unrepeatable;     /* sent again only if it certainly had no effect */
    bool is_sent_once;        /* the caller has its own way of trying again */
    int64_t timeout_ms;       /* for each try; 0 is 60 seconds */
    json_t **refusal;         /* if set, receives the Status with which the server said no */
};

/* Tries again after throttling, passing faults and rotated credentials. `ret` may be NULL.
 * A refusal has the Status's reason as its code; "NotFound" is only for an object that is named. */
bool kube_call(struct kube *kube, const struct kube_request *request, json_t **ret,
               struct error *err) MUST_CHECK;
/* The same, with the reply's body left as text. */
bool kube_call_raw(struct kube *kube, const struct kube_request *request, struct http_reply *ret,
                   struct error *err) MUST_CHECK;

/* Whether `err` is the server's word that the object does not exist. */
bool kube_is_not_found(const struct error *err);
/* Gives NULL in that case. */
bool kube_get(struct kube *kube, const struct kube_request *request, json_t **ret,
              struct error *err) MUST_CHECK;

/* Hands each page of a list to `visit`, which borrows it. */
bool kube_list_pages(struct kube *kube, const struct kube_request *request,
                     void (*visit)(void *context, json_t *page), void *context, struct error *err)
    MUST_CHECK;
/* The items of every page, each with its apiVersion and kind. */
bool kube_list(struct kube *kube, const struct kube_request *request, json_t **ret,
               struct error *err) MUST_CHECK;

/* Starts a request whose reply is read line by line. */
bool kube_stream_open(struct kube *kube, const struct kube_request *request,
                      struct http_stream **ret, struct error *err) MUST_CHECK;

/* Sets `err` from a Status, which may be NULL. Always false. */
bool kube_refuse(int http_status, const json_t *status, struct error *err);

/* What tells this cluster from every other, however it is reached. Borrowed. */
bool kube_id(struct kube *kube, const char **ret, struct error *err) MUST_CHECK;
