#include "base/duration.h"

#include "base/text.h"

#include <string.h>

static double take_unit_ms(const char **text)
{
    static const struct {
        const char *name;
        double milliseconds;
    } units[] = {{"ms", 1}, {"s", 1e3}, {"m", 60e3}, {"h", 3600e3}};

    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (text_starts_with(*text, units[i].name)) {
            *text += strlen(units[i].name);
            return units[i].milliseconds;
        }
    return 0;
}

int64_t duration_parse_ms(const char *text)
{
    const double year_ms = 365 * 24 * 3600e3;
    double total = 0;
    while (*text) {
        char *end = NULL;
        double amount = strtod(text, &end);
        if (end == text || end != text + strspn(text, "0123456789."))
            return 0;
        text = end;
        double unit = take_unit_ms(&text);
        if (unit == 0)
            return 0;
        total += amount * unit;
    }
    return total <= year_ms ? (int64_t)total : 0;
}
