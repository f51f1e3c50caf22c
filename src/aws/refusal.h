/* What a service's error code means, where it means the same in every service. */
#pragma once
#include "net/retry.h"

/* Gives `err`, which has the code, its kind, and says whether to try again. */
enum setback aws_classify_refusal(int status, struct error *err);
/* Whether a wrong clock can cause it. */
bool aws_code_may_blame_clock(const char *code);
bool aws_code_blames_expiry(const char *code);
/* Whether a refusal that may be final is worth a few more tries first, as AWS's SDKs find. */
bool aws_code_often_passes(const char *code);
