#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "store/database.h"
#include "store/sqlite.h"
#include "tests/unit/support/check.h"

#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define STACK "default/site"
#define AUTO_STORE CLEANUP(store_close_at) struct store

static char root[64];
static char directory[96];
static char database[128];

static int make_root(void **state)
{
    text_copy_into(root, sizeof root, "/tmp/stackctl-store-XXXXXX");
    assert_non_null(mkdtemp(root));
    (void)snprintf(directory, sizeof directory, "%s/deep/state", root);
    (void)snprintf(database, sizeof database, "%s/state.db", directory);
    return 0;
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    return remove(path);
}

static int remove_root(void **state)
{
    return nftw(root, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

static struct store_lock *take_lock(struct store *store, const char *stack, const char *who)
{
    struct store_lock *lock = NULL;
    struct error err;
    if (!store->ops->lock(store, stack, who, &lock, &err))
        fail_msg("%s", err.message);
    return lock;
}

static void commit(const char *stack, const char *changes)
{
    AUTO_STORE *store = sqlite_store_new(directory);
    struct store_lock *lock = take_lock(store, stack, "test");
    json_auto_t *parsed = parse_json(changes);
    struct error err;
    assert_true(store->ops->commit(lock, parsed, &err));
    store->ops->unlock(lock);
}

static bool load(json_t **ret, struct error *err)
{
    AUTO_STORE *store = sqlite_store_new(directory);
    return store->ops->load(store, STACK, ret, err);
}

static void assert_entries(const char *expected)
{
    json_auto_t *entries = NULL;
    struct error err;
    if (!load(&entries, &err))
        fail_msg("%s", err.message);
    assert_json(entries, expected);
}

static void assert_stacks(const char *expected)
{
    AUTO_STORE *store = sqlite_store_new(directory);
    json_auto_t *names = NULL;
    struct error err;
    assert_true(store->ops->list(store, &names, &err));
    assert_json(names, expected);
}

static void assert_unreadable(const char *cause)
{
    json_auto_t *entries = NULL;
    struct error err;
    assert_false(load(&entries, &err));
    assert_int_equal(err.kind, ERROR_STATE);
    assert_contains(err.message, cause);
}

static void run_sql(const char *sql)
{
    sqlite3 *raw = NULL;
    assert_int_equal(sqlite3_open(database, &raw), SQLITE_OK);
    assert_int_equal(sqlite3_exec(raw, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(raw);
}

static struct buffer read_file(const char *path)
{
    struct buffer bytes = {0};
    struct error err;
    assert_true(file_read(path, SIZE_MAX - 1, &bytes, &err));
    return bytes;
}

static void write_database(const char *bytes, size_t length)
{
    FILE *file = fopen(database, "we");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, length, file), length);
    assert_int_equal(fclose(file), 0);
}

static void reading_creates_nothing(void **state)
{
    assert_entries("{}");
    assert_stacks("[]");
    assert_int_not_equal(access(directory, F_OK), 0);
}

static struct store *store_that_has_locked(void)
{
    struct store *store = sqlite_store_new(directory);
    store->ops->unlock(take_lock(store, STACK, "first"));
    return store;
}

static void a_directory_that_got_no_entry_goes_again(void **state)
{
    store_close(store_that_has_locked());
    assert_int_not_equal(access(directory, F_OK), 0);

    struct error err;
    assert_true(directory_create(directory, &err));
    store_close(store_that_has_locked());
    assert_int_equal(access(directory, F_OK), 0); /* it was the user's own */
}

static void a_directory_stays_for_another_who_has_written(void **state)
{
    struct store *maker = store_that_has_locked();
    commit(STACK, "{'a': 1}");
    store_close(maker);
    assert_entries("{'a': 1}");
}

static void a_directory_stays_for_another_who_is_about_to_write(void **state)
{
    struct store *maker = store_that_has_locked();
    AUTO_STORE *store = sqlite_store_new(directory);
    struct store_lock *lock = take_lock(store, STACK, "second");
    store_close(maker);

    json_auto_t *changes = parse_json("{'a': 1}");
    struct error err;
    assert_true(store->ops->commit(lock, changes, &err));
    store->ops->unlock(lock);
    assert_entries("{'a': 1}");
}

static void a_scripts_own_lock_on_the_directory_is_no_obstacle(void **state)
{
    commit(STACK, "{'a': 1}");
    int descriptor = open(directory, O_RDONLY | O_CLOEXEC);
    assert_int_equal(flock(descriptor, LOCK_EX), 0);
    assert_entries("{'a': 1}");
    close(descriptor);
}

static void commits_set_and_remove_entries(void **state)
{
    commit(STACK, "{'a': {'x': [1, 2.5, 'é\\u00e9']}, 'b': 'text', 'c': 3}");
    commit("default/other", "{'a': 1}");
    commit(STACK, "{'b': null, 'c': 4, 'never': null}");
    assert_entries("{'a': {'x': [1, 2.5, 'éé']}, 'c': 4}");
    assert_stacks("['default/other', 'default/site']");

    commit(STACK, "{'a': null, 'c': null}");
    assert_entries("{}");
    assert_stacks("['default/other']");
}

static int assert_private(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    assert_int_equal(status->st_mode & (S_IRWXG | S_IRWXO), 0);
    return 0;
}

static void files_are_private_whatever_the_umask(void **state)
{
    mode_t before = umask(0);
    commit(STACK, "{'a': 1}");
    umask(before);
    assert_int_equal(nftw(root, assert_private, 8, FTW_PHYS), 0);
}

static void a_live_holder_is_named_and_a_dead_one_forgotten(void **state)
{
    int ready[2];
    assert_int_equal(pipe(ready), 0);
    pid_t holder = fork();
    if (holder == 0) {
        take_lock(sqlite_store_new(directory), STACK, "ada@laptop");
        if (write(ready[1], "!", 1) == 1)
            pause();
        _exit(1);
    }
    char byte = 0;
    close(ready[1]);
    assert_int_equal(read(ready[0], &byte, 1), 1);
    close(ready[0]);

    AUTO_STORE *store = sqlite_store_new(directory);
    struct store_lock *lock = NULL;
    struct error err;
    bool was_taken = store->ops->lock(store, STACK, "second", &lock, &err);
    store->ops->unlock(take_lock(store, "default/other", "second"));
    kill(holder, SIGKILL);
    waitpid(holder, NULL, 0);

    assert_false(was_taken);
    assert_int_equal(err.kind, ERROR_LOCKED);
    assert_string_equal(err.message, STACK " is locked by ada@laptop");
    store->ops->unlock(take_lock(store, STACK, "second"));
}

static void a_broken_lock_can_no_longer_commit(void **state)
{
    AUTO_STORE *store = sqlite_store_new(directory);
    struct store_lock *lock = take_lock(store, STACK, "first");
    struct error err;
    assert_true(store->ops->check(lock, &err));
    assert_true(store->ops->break_lock(store, STACK, &err));
    commit(STACK, "{'a': 'second'}");

    json_auto_t *late = parse_json("{'a': 'first'}");
    assert_false(store->ops->check(lock, &err));
    assert_false(store->ops->commit(lock, late, &err));
    assert_int_equal(err.kind, ERROR_LOCKED);
    store->ops->unlock(lock);
    assert_entries("{'a': 'second'}");
}

static void a_file_cut_anywhere_is_an_error(void **state)
{
    commit(STACK, "{'a': 1}");
    AUTO_BUFFER whole = read_file(database);
    for (size_t length = 0; length < whole.length; length += 509) {
        write_database(whole.data, length);
        assert_unreadable("damaged");
    }
}

static void a_changed_byte_is_an_error_or_harmless(void **state)
{
    static const char entries[] = "{'node/a': {'id': 'vpc-123'}, 'node/b': {'id': 'vpc-456'}}";
    commit(STACK, entries);
    AUTO_BUFFER whole = read_file(database);

    size_t noticed = 0;
    for (size_t at = 0; at < whole.length; at++) {
        if (!whole.data[at])
            continue;
        whole.data[at] ^= 1;
        write_database(whole.data, whole.length);
        whole.data[at] ^= 1;

        json_auto_t *loaded = NULL;
        struct error err;
        if (load(&loaded, &err))
            assert_json(loaded, entries);
        else
            noticed++;
    }
    assert_true(noticed > strlen(entries));
}

static void lost_rows_are_an_error(void **state)
{
    commit(STACK, "{'a': 1, 'b': 2}");
    run_sql("DELETE FROM entries");
    assert_unreadable("checksum");
    assert_stacks("['default/site']");
}

static void a_newer_format_is_refused_and_left_alone(void **state)
{
    commit(STACK, "{'a': 1}");
    run_sql("PRAGMA user_version = 2");
    assert_unreadable("has format 2");

    AUTO_STORE *store = sqlite_store_new(directory);
    struct store_lock *lock = NULL;
    struct error err;
    assert_false(store->ops->lock(store, STACK, "test", &lock, &err));
    assert_contains(err.hint, "newer stackctl");
}

static void a_full_disk_loses_nothing(void **state)
{
    commit(STACK, "{'a': 1}");
    AUTO_STORE *store = sqlite_store_new(directory);
    struct store_lock *lock = take_lock(store, STACK, "test");
    json_auto_t *changes = json_pack("{s:n, s:o}", "a", "big", json_sprintf("%200000d", 0));

    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    (void)signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){.rlim_cur = 65536, .rlim_max = before.rlim_max});
    struct error err;
    bool was_stored = store->ops->commit(lock, changes, &err);
    setrlimit(RLIMIT_FSIZE, &before);

    assert_false(was_stored);
    assert_int_equal(err.kind, ERROR_STATE);
    assert_entries("{'a': 1}");
    assert_true(store->ops->commit(lock, changes, &err));
    store->ops->unlock(lock);
}

static void format_1_still_opens(void **state)
{
    AUTO_BUFFER fixture = read_file("tests/fixtures/formats/sqlite-1.db");
    struct error err;
    assert_true(directory_create(directory, &err));
    write_database(fixture.data, fixture.length);

    assert_entries("{'a': {'x': [1, 2.5, 'é']}, 'b': 'text'}");
    commit(STACK, "{'a': null}");
    assert_entries("{'b': 'text'}");
}

static void assert_readers(const char *expected)
{
    AUTO_STORE *store = sqlite_store_new(directory);
    json_auto_t *candidates = NULL;
    json_auto_t *unreadable = NULL;
    struct error err;
    assert_true(store->ops->readers(store, STACK, &candidates, &unreadable, &err));
    assert_json(candidates, expected);
}

static void an_older_database_has_readers_and_gets_the_index(void **state)
{
    commit("default/app", "{'stack': {'exists': true, 'reads': ['" STACK "']}}");
    commit("default/web", "{'stack': {'exists': true, 'reads': [], 'outputs': ['" STACK "']}}");
    run_sql("DROP INDEX readers");
    assert_readers("['default/app']");

    commit(STACK, "{'a': 1}");
    /* SQLite refuses this unless the index can answer it. */
    run_sql("SELECT stack FROM entries INDEXED BY readers WHERE " DATABASE_IS_READER);
    assert_readers("['default/app']");
}

#define STORE_TEST(name) cmocka_unit_test_setup_teardown(name, make_root, remove_root)

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(reading_creates_nothing),
        STORE_TEST(a_directory_that_got_no_entry_goes_again),
        STORE_TEST(a_directory_stays_for_another_who_has_written),
        STORE_TEST(a_directory_stays_for_another_who_is_about_to_write),
        STORE_TEST(a_scripts_own_lock_on_the_directory_is_no_obstacle),
        STORE_TEST(commits_set_and_remove_entries),
        STORE_TEST(files_are_private_whatever_the_umask),
        STORE_TEST(a_live_holder_is_named_and_a_dead_one_forgotten),
        STORE_TEST(a_broken_lock_can_no_longer_commit),
        STORE_TEST(a_file_cut_anywhere_is_an_error),
        STORE_TEST(a_changed_byte_is_an_error_or_harmless),
        STORE_TEST(lost_rows_are_an_error),
        STORE_TEST(a_newer_format_is_refused_and_left_alone),
        STORE_TEST(a_full_disk_loses_nothing),
        STORE_TEST(format_1_still_opens),
        STORE_TEST(an_older_database_has_readers_and_gets_the_index),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
