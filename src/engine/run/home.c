/* Keeps a stack in the account, region or cluster in which it has its objects. */
#include "base/json.h"
#include "base/text.h"
#include "engine/run/run.h"

static bool holds_objects_of(const struct run *run, const struct driver *driver)
{
    for (size_t i = 0; i < run->state.stored_count; i++) {
        const struct record *record = run->state.records.items[i];
        if (record_is_held(record) && text_equal(record->driver, driver->ops->name))
            return true;
    }
    return false;
}

static bool check_home(struct run *run, struct driver *driver, struct error *err)
{
    json_auto_t *home = NULL;
    if (!UNLOCKED(&run->scheduler, driver->ops->home(driver, &home, err)))
        return false;

    json_t *homes = json_object_get(run->state.header, "homes");
    const char *aspect;
    json_t *recorded;
    json_object_foreach (json_object_get(homes, driver->ops->name), aspect, recorded) {
        const char *now = json_text_at(home, aspect);
        if (text_equal(now, json_string_value(recorded)) || !holds_objects_of(run, driver))
            continue;
        error_format(err, ERROR_REFUSED, "stack %s lives in %s %s, but this run is set for %s %s",
                     run->session->name, aspect, json_string_value(recorded), aspect,
                     now ? now : "(none)");
        return error_hint(err,
                          "switch back; for another environment use its own --state or --scope");
    }

    json_t *updated = homes ? json_copy(homes) : json_object();
    json_object_set(updated, driver->ops->name, home);
    json_put(run->state.header, "homes", updated);
    return true;
}

bool run_guard(struct run *run, struct driver *driver, const json_t *place, struct error *err)
{
    if (json_object_get(place, "via"))
        return true;

    size_t position = 0;
    while (run->engine->registry->drivers[position] != driver)
        position++;
    enum home_check *home = &run->homes[position];
    while (*home == HOME_CHECKING)
        scheduler_await(&run->scheduler);
    if (*home == HOME_UNCHECKED) {
        *home = HOME_CHECKING;
        if (!check_home(run, driver, err))
            run_halt(run, err);
        *home = HOME_CHECKED;
        scheduler_announce(&run->scheduler);
    }
    return run_check_not_halted(run, err);
}
