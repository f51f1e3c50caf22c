/* The inside of an expansion.
 *
 * A frame is one stack, the outermost or a nested one. It has a slot for each node of its
 * blueprint. Once the slots that it reads are finished, a slot expands into members: one, or one
 * for each element of a collection. A member is an object, an external, or a nested stack with a
 * frame of its own. */
#pragma once
#include "graph/compile/internal.h"
#include "graph/expansion.h"

enum expansion_mode {
    EXPANSION_LIVE,
    EXPANSION_PREVIEW, /* assumes what is not known, and settles each item with its manifest */
    EXPANSION_SURVEY,  /* a preview that follows only expressions, and finds the other edges */
};

enum slot_state {
    SLOT_WAITING,
    SLOT_EXPANDED,
    SLOT_BROKEN,
    /* From here on it is finished, and holds nothing back. */
    SLOT_DONE,
    SLOT_SKIPPED,
    SLOT_DEFERRED,
};

enum member_state { MEMBER_HELD, MEMBER_RELEASED, MEMBER_SETTLED };

/* An edge that no expression shows, to one member or else to a whole slot. */
struct link {
    struct member *member;
    struct slot *slot;
    const char *cause; /* a constant */
    char *path;        /* owned */
    bool may_be_late;  /* the field can be set after creation */
    bool is_guess;     /* it gives way rather than close a cycle */
    enum { LINK_KEPT, LINK_LATE, LINK_DROPPED } fate;
};

struct members {
    struct member **items;
    size_t count;
};

struct member {
    struct item item; /* first, so that an item leads to its member */
    struct slot *slot;
    size_t index;
    size_t serial; /* its place in expansion.members */
    char *key;
    enum member_state state;
    json_t *view;
    struct frame *inner;

    struct link *links;
    size_t link_count;
    const struct member *twin; /* itself in the survey; may be NULL */
    size_t links_passed;       /* of its own, then its twin's */
    json_t *linked_keys;       /* a set */
    struct members waiters;
};

struct slot {
    struct frame *frame;
    const struct node *node;
    char *key;
    size_t serial;
    enum slot_state state;
    size_t unmet_needs;
    const struct slot *skipped_need;
    const struct slot *doubtful_need;
    bool is_skipped_early; /* without waiting for its needs, but for `skipped_need` */
    bool is_doubtful;      /* whether it exists is not known */
    bool is_open_ended;    /* in a preview: its one member stands for any number */
    bool is_provisional;

    struct member *members;
    size_t member_count;
    size_t unsettled_count;
    json_t *dependencies; /* keys that its members rest on by expressions */
    json_t *keys;         /* that its readers rest on */
    json_t *value;
    struct members waiters;
};

struct frame {
    struct expansion *expansion;
    const struct blueprint *blueprint;
    struct member *owner; /* NULL for the outermost */
    const struct frame *twin;
    char *prefix; /* of its keys */
    json_t *instance;
    json_t *namespace;
    json_t *aws;          /* what its expressions see under that name; may be NULL */
    json_t *former_keys;  /* of its owner, from moved-from */
    struct slot *cluster; /* that the stack's own annotation names */
    struct slot *slots;
    size_t slot_count;
    size_t unfinished_count;
};

/* An item that is no member's: it says that something is skipped, deferred or broken. */
struct notice {
    struct item item;
    struct error problem;
};

/* Exactly one is set. */
struct step {
    struct slot *slot;
    struct member *member;
};

struct expansion {
    const struct graph *graph;
    enum expansion_mode mode;
    json_t *aws;

    struct frame **frames; /* the outermost first */
    size_t frame_count;
    size_t slot_count;
    struct members members; /* in the order in which they were rendered */
    struct item **notices;
    size_t notice_count;

    struct step *steps;
    size_t step_count;
    size_t steps_taken;
    struct item **items;
    size_t item_count;
    size_t items_taken;

    json_t *aliases;      /* alias -> serials of members */
    json_t *identities;   /* of an object -> its key */
    json_t *derived_uids; /* a set */
    size_t *order;        /* in a survey: serials of members, each after those it rests on */
    size_t spent_items;
    size_t spent_dependencies;
    size_t spent_bytes;
    size_t spent_steps;
    bool has_met_limit;
};

static inline bool slot_is_finished(const struct slot *slot)
{
    return slot->state >= SLOT_DONE;
}

static inline void expansion_schedule(struct expansion *expansion, struct step step)
{
    *APPEND(expansion->steps, expansion->step_count) = step;
}

/* frame.c */

struct expansion *expansion_start(const struct graph *graph, enum expansion_mode mode,
                                  const json_t *aws) NEVER_NULL;
/* Takes `instance`, and schedules the slots that can start. The expansion owns the frame. */
struct frame *frame_open(struct expansion *expansion, const struct blueprint *blueprint,
                         struct member *owner, json_t *instance) NEVER_NULL;
/* Whether it may not exist as it was rendered, as a preview assumed something. */
bool slot_is_assumed(const struct slot *slot);
/* Whether it is a member of the slot, or of a stack nested there. */
bool member_is_inside(const struct member *member, const struct slot *slot);

/* walk.c */

/* Takes steps until none is left. */
void expansion_run(struct expansion *expansion);
/* Shares `view`; NULL is one that is not known. */
void member_settle(struct member *member, const json_t *view, bool is_provisional);

/* notices.c. Both borrow `key`, which is the slot's or a member's. */

/* `why` is the problem of a broken item, and the reason of any other. */
void slot_announce(const struct slot *slot, const char *key, enum item_type type,
                   const struct error *why);
void slot_announce_failure(const struct slot *slot, const char *key, const struct error *err);

/* origins.c: for what a field of its template has come to. */
void member_note_origins(struct member *member, const struct template_field *field,
                         const json_t *value);

/* For each unknown in `made` that stands for a mapping of `written`. */
void member_inherit_origins(struct member *member, const json_t *written, const json_t *made);

/* waits.c */

/* False if it has to wait; it is then woken when that may have changed. */
bool member_pass_links(struct member *member) MUST_CHECK;
/* A set of keys is a JSON object that maps each to itself. */
void key_set_add(json_t *set, const json_t *keys);
json_t *key_set_list(const json_t *set) NEVER_NULL;

/* scope.c */

/* What the expressions of a frame see. Only `frame` must be set. */
struct scope {
    const struct frame *frame;
    const struct node *collection; /* whose iterators are in scope */
    const json_t **iterators;      /* their values; NULL leaves them unknown */
    bool has_provisional_iterators;
    const struct slot *trial; /* seen as `trial_value`, whatever its state */
    const json_t *trial_value;
    const json_t *each;
    const json_t *instance; /* in place of the frame's */
    bool hides_unfinished;  /* a slot that is not finished is absent rather than unknown */
    bool *has_read_mask;    /* as in `struct cel_scope` */
};

enum cel_outcome scope_evaluate(const struct scope *scope, const struct template_field *field,
                                json_t **ret, struct error *err) MUST_CHECK;
/* A node that the field names but that is absent from the scope; or NULL. */
const struct slot *scope_absent_node(const struct scope *scope, const struct template_field *field);

enum verdict { VERDICT_TRUE, VERDICT_FALSE, VERDICT_UNKNOWN, VERDICT_MISSING, VERDICT_ERROR };

/* Whether all the conditions hold. For any verdict but true, *culprit is the one that gave it. */
enum verdict scope_judge(const struct scope *scope, const struct template *conditions,
                         const struct template_field **culprit, struct error *err) MUST_CHECK;

/* render.c */

enum rendering { RENDERED, RENDER_DEFERRED, RENDER_FAILED };

/* Gives the slot its members, with their keys and manifests. If it is deferred, *err says why. */
enum rendering slot_render(struct slot *slot, struct error *err) MUST_CHECK;

/* budget.c. Each counts against a limit on one stack, and fails beyond it. */

bool expansion_spend_bytes(struct expansion *expansion, const json_t *value, struct error *err)
    MUST_CHECK;
bool expansion_spend_items(struct expansion *expansion, size_t count, struct error *err) MUST_CHECK;
bool expansion_spend_dependencies(struct expansion *expansion, size_t count, struct error *err)
    MUST_CHECK;

/* annotations.c */

/* What a node with the annotations `own` inherits from its stack. The caller owns it. */
json_t *frame_defaults(const struct frame *frame, const json_t *own) NEVER_NULL;

/* finish.c */

/* Turns a rendered template into the member's manifest, and notes the links of its annotations. */
bool member_finish(struct member *member, const json_t *rendered, struct error *err) MUST_CHECK;

/* links.c */

void member_add_link(struct member *member, struct link link, const char *path);
void member_register(struct member *member);
/* Adds a link to each registered member that its manifest names. */
void member_find_links(struct member *member);

/* identity.c */

/* Refuses a member that is the same object as an earlier one. */
bool slot_claim_identities(const struct slot *slot, struct error *err) MUST_CHECK;

/* order.c */

/* Sets survey->order and the fate of each link, or else reports the cycles. */
void survey_order_members(struct expansion *survey, struct diagnostics *diagnostics);

/* outputs.c */

/* What a nested stack's parent sees of it. The caller owns it. */
json_t *frame_view(struct scope scope, json_t *errors) NEVER_NULL;

/* readiness.c */

/* By its own readyWhen; a condition that hangs on an unknown holds nothing back. */
bool member_is_ready(const struct member *member, const json_t *view, struct error *err) MUST_CHECK;
/* A consumer's view with any Secret data wrapped. The caller owns it. */
json_t *view_guarded(const struct member *member, const json_t *view);
