/* One rule of a StackPolicy. */
#pragma once
#include "base/buffer.h"
#include "graph/cel/cel.h"

enum verdict { VERDICT_ALLOW, VERDICT_PENDING, VERDICT_WARN, VERDICT_DENY };

/* Owns its program, and borrows the rest from the policy's document. */
struct rule {
    const json_t *match;
    struct cel_program *requirement;
    const char *message;
    bool only_warns;
};

/* What a rule sees. `object` is NULL while it is not known. */
struct subject {
    const json_t *change;
    const json_t *object;
    const json_t *old_object;
};

/* Reads the rule found at `path`, appending {path, message, hint?} to `problems`. The rule must be
 * released in any case, and judges nothing if there were any. */
void rule_read(const json_t *source, const char *path, struct rule *ret, json_t *problems);
void rule_release(struct rule *rule);

/* Unless it allows, `message` gets what to tell the user. */
enum verdict rule_judge(const struct rule *rule, const struct subject *subject,
                        struct buffer *message);

/* Policy judges only changes with such an action. */
bool action_is_write(const char *action);
