/* The labels and annotations that stackctl keeps on objects, and those that kro left there. A
 * returned value is the caller's. */
#pragma once
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#define ACK_PREFIX "services.k8s.aws/"
#define KRO_PREFIX "kro.run/"
#define KRO_INSTANCE_ID_LABEL KRO_PREFIX "instance-id"
#define KRO_FIELD_MANAGER KRO_PREFIX "applyset"
#define KRO_VERSION_LABEL KRO_PREFIX "kro-version"
#define KRO_WAVE_ANNOTATION "internal." KRO_PREFIX "apply-order"
#define APPLYSET_PREFIX "applyset.kubernetes.io/"
#define APPLYSET_MEMBER_LABEL APPLYSET_PREFIX "part-of"
#define MANAGED_BY_LABEL "app.kubernetes.io/managed-by"
#define KUBE_LAST_APPLIED "kubectl.kubernetes.io/last-applied-configuration"

/* Borrowed; NULL if absent. */
const char *kube_label(const json_t *object, const char *name);
const char *kube_annotation(const json_t *object, const char *name);
const char *kube_name(const json_t *object);
const char *kube_namespace(const json_t *object);
/* The resourceVersion, which grows with each write to objects of one kind; 0 if it has none. */
uint64_t kube_version(const json_t *object);

/* A copy that shares its values, but whose metadata, labels and annotations may be changed. */
json_t *kube_copy(const json_t *object);
/* Takes the reference to `value`. NULL removes the member, and the map if it is left empty. `map`
 * is "labels" or "annotations". */
void kube_set_metadata(json_t *object, const char *map, const char *name, json_t *value);

json_t *kube_marks(const json_t *object);
/* {stack, holder} of the instance that kro's labels name; empty if the object lacks them. */
json_t *kube_marks_from_labels(const json_t *object);
void kube_remove_marks(json_t *object);
/* Adds an annotation for each mark, and with `fills_with_null` a null for every other. */
void kube_add_marks(json_t *object, const json_t *marks, bool fills_with_null);

/* Whether a label or an annotation is one that stackctl or kro adds to what a manifest says. */
bool kube_is_bookkeeping(const char *name, const json_t *value);

/* Whether `text` is a DNS label, as the name of a namespace must be. */
bool kube_is_dns_label(const char *text);
bool kube_is_label_value(const char *text);
