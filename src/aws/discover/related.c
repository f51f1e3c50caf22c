/* What lies in an object: whatever names it or is listed under it, and so on from those. */
#include "aws/discover/parts.h"

struct search {
    const json_t *objects;
    json_t *users;     /* {an id or ARN: the indexes of the objects that name it} */
    json_t *addresses; /* {the id of an elastic IP address: its index} */
    json_t *vpcs;      /* those of the seeds */
    bool *is_chosen;
    json_t *queue; /* objects whose users are yet to be chosen */
};

static void add_user(struct search *search, const char *name, size_t index)
{
    if (!name)
        return;
    if (!json_object_get(search->users, name))
        json_object_set_new(search->users, name, json_array());
    json_array_append_new(json_object_get(search->users, name), json_integer((json_int_t)index));
}

static void index_object(struct search *search, const json_t *object, size_t index)
{
    const json_t *mentions = json_at(object, "links.mentions");
    for (size_t i = 0; i < json_array_size(mentions); i++)
        add_user(search, json_string_value(json_array_get(mentions, i)), index);
    add_user(search, json_text_at(object, "links.parent"), index);
    if (text_equal(json_text_at(object, "type"), "ElasticIPAddress"))
        json_object_set_new(search->addresses, json_text_at(object, "id"),
                            json_integer((json_int_t)index));
}

static void choose(struct search *search, size_t index)
{
    json_t *object = json_array_get(search->objects, index);
    const char *vpc = json_text_at(object, "links.vpc");
    /* A rule or a route of a peer names what is in this VPC, but does not lie in it. */
    if (search->is_chosen[index] ||
        (vpc && !json_is_blank(search->vpcs) && !json_strings_have(search->vpcs, vpc)))
        return;
    search->is_chosen[index] = true;
    json_array_append(search->queue, object);
}

static void choose_users(struct search *search, const json_t *object)
{
    for (struct words name = {.rest = "id arn"}; words_next(&name);) {
        const json_t *users = json_object_get(search->users, json_text_at(object, name.word) ?: "");
        for (size_t i = 0; i < json_array_size(users); i++)
            choose(search, (size_t)json_integer_value(json_array_get(users, i)));
    }
    /* An address belongs with the gateway that has it, but does not name it. */
    const json_t *mentions = json_at(object, "links.mentions");
    for (size_t i = 0; i < json_array_size(mentions); i++) {
        const json_t *address =
            json_object_get(search->addresses, json_string_value(json_array_get(mentions, i)));
        if (address)
            choose(search, (size_t)json_integer_value(address));
    }
}

json_t *discover_related(const json_t *objects, const json_t *seeds)
{
    json_auto_t *users = json_object();
    json_auto_t *addresses = json_object();
    json_auto_t *vpcs = json_array();
    json_auto_t *queue = json_copy((json_t *)seeds);
    json_auto_t *seed_ids = json_object();
    AUTO_FREE bool *is_chosen = memory_allocate(json_array_size(objects) + 1, sizeof *is_chosen);
    struct search search = {objects, users, addresses, vpcs, is_chosen, queue};
    size_t index;
    json_t *object;
    json_array_foreach (queue, index, object)
        json_object_set(seed_ids, json_text_at(object, "id"), object);
    json_array_foreach ((json_t *)objects, index, object) {
        index_object(&search, object, index);
        if (json_object_get(seed_ids, json_text_at(object, "id")) && json_at(object, "links.vpc"))
            json_strings_add(vpcs, json_text_at(object, "links.vpc"));
    }
    for (size_t i = 0; i < json_array_size(queue); i++)
        choose_users(&search, json_array_get(queue, i));

    json_t *related = json_array();
    json_array_foreach ((json_t *)objects, index, object)
        if (is_chosen[index])
            json_array_append(related, object);
    return related;
}
