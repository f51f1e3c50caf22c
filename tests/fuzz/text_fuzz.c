/* Any text, for the small parsers. */
#include "aws/ini.h"
#include "aws/kinds/ec2/cidr.h"
#include "aws/timestamp.h"
#include "base/digest.h"
#include "base/duration.h"
#include "base/json.h"
#include "base/text.h"
#include "graph/rollout.h"
#include "kube/timestamp.h"
#include "net/url.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_as_ini(const uint8_t *data, size_t size)
{
    int file = memfd_create("config", 0);
    AUTO_FREE char *path = text_format("/proc/self/fd/%d", file);
    json_auto_t *sections = NULL;
    struct error err = {0};
    if (write(file, data, size) < 0 || (!ini_read(path, &sections, &err) && !err.message[0]))
        abort();
    close(file);
}

static void read_as_annotations(const char *text)
{
    static const char *const names[] = {ANNOTATION_ROLLOUT, ANNOTATION_ROLLOUT_ORDER,
                                        ANNOTATION_ROLLOUT_SOAK, ANNOTATION_ROLLOUT_UNDO};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        json_auto_t *definition =
            json_pack("{s{s{ss}}}", "metadata", "annotations", names[i], text);
        struct rollout_settings settings;
        if (!rollout_settings_read(definition, &settings, &(struct error){0}))
            continue;
        rollout_rank(settings.order, json_at(definition, "metadata.annotations"));
        if (settings.step_count &&
            rollout_step_size(settings.steps[settings.step_count - 1], 1000) != 1000)
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = text_copy_part((const char *)data, size);
    read_as_ini(data, size);
    read_as_annotations(text);

    int64_t seconds;
    if (timestamp_parse(text, &seconds))
        free(timestamp_format(seconds, TIMESTAMP_RFC822));
    kube_timestamp_parse(text);
    if (duration_parse_ms(text) < 0 || (cidr_is_block(text) && !cidr_blocks_overlap(text, text)))
        abort();

    AUTO_BUFFER decoded = {0};
    if (base64_decode((const char *)data, size, &decoded) && decoded.length > size)
        abort();
    free(url_unescape(text));
    json_auto_t *root = json_pack("{s[{s{}}]}", "a", "b");
    json_put(root, text, json_true());
    json_at(root, text);
    return 0;
}
