#include "cli/named_nodes.h"

#include "base/json.h"
#include "base/text.h"
#include "cli/view/values.h"
#include "graph/expansion.h"

static bool is_named(const json_t *change, const char *given)
{
    const char *node = value_text(change, "node");
    bool stands_for_items = value_is(change, "reason", "unknown") ||
                            value_is(change, "state", "blocked") ||
                            value_is(change, "state", "failed");
    return item_key_is_within(node, given) || (stands_for_items && item_key_is_within(given, node));
}

static bool check_node(struct invocation *invocation, const json_t *changes, enum flag flag,
                       const char *given)
{
    if (text_equal(given, "*"))
        return true;
    struct suggestion suggestion = {.word = given};
    size_t index;
    json_t *change;
    json_array_foreach (changes, index, change) {
        if (is_named(change, given))
            return true;
        suggestion_offer(&suggestion, value_text(change, "node"));
    }

    AUTO_FREE char *hint = suggestion.best ? text_format("did you mean \"%s\"?", suggestion.best)
                                           : text_copy("name one node with each flag, by its id");
    return invocation_refuse(invocation, ERROR_INVALID, hint, "--%s: there is no node \"%s\"",
                             flags[flag].name, given);
}

bool named_nodes_check(struct invocation *invocation, const json_t *plans, const json_t *retained)
{
    json_auto_t *changes = json_array();
    size_t index;
    json_t *entry;
    json_array_foreach (plans, index, entry) {
        json_t *own = json_object_get(entry, "changes");
        if (json_is_blank(own) && !value_is_true(entry, "ok"))
            return true; /* it failed before it knew its nodes */
        json_array_extend(changes, own);
    }
    if (json_is_blank(changes))
        return true; /* a delete that has already finished may be run again */
    json_array_extend(changes, (json_t *)retained);

    static const enum flag naming[] = {FLAG_RETAIN,          FLAG_ALLOW_REPLACE, FLAG_TAKE_OVER,
                                       FLAG_ALLOW_DATA_LOSS, FLAG_REPLACE,       FLAG_TARGET};
    bool ok = true;
    for (size_t i = 0; i < COUNT_OF(naming); i++)
        json_array_foreach (invocation->arguments.values[naming[i]], index, entry)
            if (!check_node(invocation, changes, naming[i], json_string_value(entry)))
                ok = false;
    return ok;
}
