/*
 * What perfmap-inject reads of a target's limits: cgroups of either version, and seccomp filters.
 */
#include "inject/checks/seccomp_filter.h"
#include "inject/limits/cgroup.h"
#include "lib/base/file.h"
#include "tests/unit/unit.h"

#include <ftw.h>

static char root[] = "/tmp/perfmap-test.XXXXXX";

static void put(const char *folder, const char *name, const char *content)
{
	CLEANUP(text_deinit) struct text path = { 0 };
	AUTO_FCLOSE FILE *file = NULL;

	text_printf(&path, "%s%s", root, folder);
	REQUIRE(file_make_folders(text_string(&path), 0700));
	text_printf(&path, "/%s", name);
	file = fopen(text_string(&path), "we");
	REQUIRE(file);
	fputs(content, file);
}

static enum cgroup_search locate(struct cgroup *group, const char *membership,
				 const char *mount_root, const char *controller)
{
	CLEANUP(text_deinit) struct text mounts = { 0 };

	text_printf(&mounts,
		    "20 1 0:5 / /proc rw - proc proc rw\n"
		    "21 1 0:6 %s %s/v2 rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
		    "22 1 0:7 / %s/v1 rw - cgroup cgroup rw,blkio,memory\n",
		    mount_root, root, root);
	return cgroup_locate(group, span_of(membership), text_span(&mounts), controller);
}

static void the_tightest_ancestor_counts(void)
{
	CLEANUP(cgroup_deinit) struct cgroup group = { 0 };
	uint64_t left;

	put("/v2/pod/app", "memory.max", "max\n");
	put("/v2/pod/app", "memory.current", "300\n");
	put("/v2/pod/app", "pids.max", "12\n");
	put("/v2/pod/app", "pids.current", "11\n");
	put("/v2/pod", "memory.max", "2000\n");
	put("/v2/pod", "memory.high", "1000\n");
	put("/v2/pod", "memory.current", "900\n");
	put("/v2/pod", "memory.stat", "anon 800\ninactive_file 50\n");
	REQUIRE(locate(&group, "0::/pod/app\n", "/", "memory") == CGROUP_FOUND);
	CHECK(cgroup_free_memory(&group, &left) && left == 150);
	REQUIRE(locate(&group, "0::/pod/app\n", "/", "pids") == CGROUP_FOUND);
	CHECK(cgroup_free_pids(&group, &left) && left == 1);
}

static void version_1_goes_first_in_a_mix(void)
{
	CLEANUP(cgroup_deinit) struct cgroup group = { 0 };
	uint64_t left;

	put("/v1", "release_agent", "");
	put("/v1/app", "memory.limit_in_bytes", "500\n");
	put("/v1/app", "memory.usage_in_bytes", "600\n");
	REQUIRE(locate(&group, "0::/pod\n4:blkio,memory:/app\n", "/", "memory") == CGROUP_FOUND);
	CHECK(cgroup_free_memory(&group, &left) && left == 0);
	CHECK(locate(&group, "4:blkio,memory:/app\n", "/", "pids") == CGROUP_NO_CONTROLLER);
}

static void hidden_ancestors_make_the_room_unknown(void)
{
	CLEANUP(cgroup_deinit) struct cgroup group = { 0 };
	uint64_t left;

	CHECK(locate(&group, "0::/../other\n", "/", "memory") == CGROUP_OUT_OF_SIGHT);
	CHECK(locate(&group, "0::/podium\n", "/pod", "memory") == CGROUP_OUT_OF_SIGHT);
	REQUIRE(locate(&group, "0::/gone\n", "/", "memory") == CGROUP_FOUND);
	CHECK(!cgroup_free_memory(&group, &left));
	put("/v2", "cgroup.events", "frozen 0\n");
	REQUIRE(locate(&group, "0::/\n", "/", "memory") == CGROUP_FOUND);
	CHECK(!cgroup_free_memory(&group, &left));
	/* Only a part of the tree is mounted, and its limits still count. */
	REQUIRE(locate(&group, "0::/outer/pod/app\n", "/outer", "memory") == CGROUP_FOUND);
	CHECK(!cgroup_free_memory(&group, &left) && left == 150);
}

/* As container runtimes write theirs: clone is allowed unless it has one of some flags. */
static void a_filter_sees_arguments(void)
{
	static const struct sock_filter program[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, 57, 6, 0),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
		BPF_STMT(BPF_ALU | BPF_AND | BPF_K, 0xf0),
		BPF_STMT(BPF_ST, 3),
		BPF_STMT(BPF_LDX | BPF_MEM, 3),
		BPF_JUMP(BPF_JMP | BPF_JSET | BPF_X, 0, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
	};
	const struct seccomp_data plain = { .nr = 56, .args = { 0x0f } }, high = { .nr = 57 },
				  flagged = { .nr = 56, .args = { 0x10 } };

	CHECK_EQUAL(filter_run(program, ARRAY_SIZE(program), &plain), SECCOMP_RET_ALLOW);
	CHECK_EQUAL(filter_run(program, ARRAY_SIZE(program), &flagged), SECCOMP_RET_TRAP);
	CHECK_EQUAL(filter_run(program, ARRAY_SIZE(program), &high), SECCOMP_RET_TRAP);
	CHECK_EQUAL(filter_run(program, 3, &plain), SECCOMP_RET_KILL_PROCESS);
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *where)
{
	(void)file;
	(void)kind;
	(void)where;
	return remove(path);
}

int main(void)
{
	if (!mkdtemp(root))
		return 1;
	RUN(the_tightest_ancestor_counts);
	RUN(version_1_goes_first_in_a_mix);
	RUN(hidden_ancestors_make_the_room_unknown);
	RUN(a_filter_sees_arguments);
	nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
	return unit_finish();
}
