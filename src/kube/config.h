/* Finds the cluster and the user, as kubectl does. */
#pragma once
#include "kube/kube.h"

/* Gives {cluster, user, context?, namespace?}, which the caller owns, in the kubeconfig's own
 * member names. The files of certificates and keys have been read into `caPEM`, `certificatePEM`
 * and `keyPEM`, and other paths no longer depend on where the kubeconfig lies. Having no
 * configuration at all is ERROR_CREDENTIALS with the code KUBE_UNCONFIGURED. */
bool kube_config_load(const struct kube_options *options, json_t **ret, struct error *err)
    MUST_CHECK;

#define KUBE_UNCONFIGURED "Unconfigured"

enum { KUBE_FILE_LIMIT = 16 << 20 };
