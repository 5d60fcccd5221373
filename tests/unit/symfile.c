/* Symbol files are read back with libdw, and the build-id cache through its own links. */
#include "lib/elf/symfile.h"
#include "lib/base/file.h"
#include "tests/unit/unit.h"

#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <ftw.h>

static char folder[] = "/tmp/perfmap-test.XXXXXX";
static struct error err;

struct reader {
	Dwfl *dwfl;
	Dwfl_Module *module;
};

static void symfile_release(struct symfile **symfile)
{
	symfile_free(*symfile);
}

static void reader_deinit(struct reader *reader)
{
	dwfl_end(reader->dwfl);
}

static bool write_at(const struct symfile *symfile, const char *path)
{
	AUTO_CLOSE int fd = -1;

	unlink(path);
	fd = open(path, O_RDWR | O_CREAT, 0600);
	return symfile_write_to(symfile, fd, path, &err);
}

static bool write_and_open(const struct symfile *symfile, struct reader *reader)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = dwfl_standard_find_debuginfo };
	const char *path = "js.so";

	if (!write_at(symfile, path))
		return false;
	reader->dwfl = dwfl_begin(&callbacks);
	reader->module = dwfl_report_elf(reader->dwfl, "js", path, -1, 0, false);
	return reader->module && dwfl_report_end(reader->dwfl, NULL, NULL) == 0;
}

static void check_place(const struct reader *reader, uint64_t offset, const char *name,
			const char *file, uint32_t line)
{
	Dwfl_Line *row = dwfl_module_getsrc(reader->module, offset);
	const char *symbol = dwfl_module_addrname(reader->module, offset);
	int got_line = 0;

	REQUIRE(symbol && row);
	CHECK_TEXT(span_of(symbol), name);
	CHECK_TEXT(span_of(dwfl_lineinfo(row, NULL, &got_line, NULL, NULL, NULL)), file);
	CHECK_EQUAL((uint64_t)got_line, line);
}

static uint32_t add(struct symfile *symfile, const char *name, const char *file, uint32_t line)
{
	uint32_t function = 0;

	CHECK(symfile_add(symfile, name, file, line, &function, &err));
	return function;
}

static void lines_asked_for_in_any_order_keep_their_offsets(void)
{
	static const char *const names[] = { "JS:a", "JS:b", "JS:c" };
	static const char *const files[] = { "/a.js", "/b.js", "/c.js" };
	CLEANUP(symfile_release) struct symfile *symfile = symfile_new();
	CLEANUP(reader_deinit) struct reader reader = { 0 };
	struct {
		uint32_t function, file, line;
		uint64_t offset;
	} asked[600];
	uint64_t seed = 7;

	for (size_t i = 0; i < ARRAY_SIZE(asked); i++) {
		uint32_t which = (uint32_t)unit_random(&seed, 3);

		asked[i].function = which;
		asked[i].file = unit_random(&seed, 4) ? which : (uint32_t)unit_random(&seed, 3);
		asked[i].line = 1 + (uint32_t)unit_random(&seed, 1200);
		asked[i].offset =
			symfile_offset(symfile, add(symfile, names[which], files[which], 90),
				       files[asked[i].file], asked[i].line);
	}
	CHECK_EQUAL(symfile_count(symfile), 3);
	REQUIRE(write_and_open(symfile, &reader));
	for (size_t i = 0; i < ARRAY_SIZE(asked); i++) {
		const char *name = names[asked[i].function], *file = files[asked[i].file];

		check_place(&reader, asked[i].offset, name, file, asked[i].line);
		CHECK_EQUAL(
			symfile_offset(symfile, add(symfile, name, NULL, 0), file, asked[i].line),
			asked[i].offset);
	}
}

static void a_line_without_room_counts_for_the_definition(void)
{
	CLEANUP(symfile_release) struct symfile *symfile = symfile_new();
	CLEANUP(reader_deinit) struct reader reader = { 0 };
	uint32_t huge = add(symfile, "JS:huge", "/a.js", 5),
		 next = add(symfile, "JS:next", "/a.js", 9);
	uint64_t last = 0;

	for (uint32_t line = 1; line < 5000; line++)
		last = symfile_offset(symfile, huge, "/inlined.js", line);
	REQUIRE(write_and_open(symfile, &reader));
	check_place(&reader, last, "JS:huge", "/a.js", 5);
	check_place(&reader, symfile_offset(symfile, next, NULL, 0), "JS:next", "/a.js", 9);
}

static void names_cannot_break_the_lines_that_perf_reads(void)
{
	CLEANUP(symfile_release) struct symfile *symfile = symfile_new();
	CLEANUP(reader_deinit) struct reader reader = { 0 };
	uint32_t odd = add(symfile, "JS:a\nb", "node:a\nb", 3),
		 bare = add(symfile, "stub", NULL, 0);

	REQUIRE(write_and_open(symfile, &reader));
	check_place(&reader, symfile_offset(symfile, odd, NULL, 0), "JS:a\\x0ab", "node/a\\x0ab",
		    3);
	check_place(&reader, symfile_offset(symfile, bare, "/a.js", 7), "stub", "??", 0);
}

static void two_hundred_thousand_functions_fit(void)
{
	CLEANUP(symfile_release) struct symfile *symfile = symfile_new();
	CLEANUP(reader_deinit) struct reader reader = { 0 };
	uint64_t offset = 0;
	char name[32];

	for (uint32_t i = 1; i <= 200000; i++) {
		snprintf(name, sizeof(name), "JS:f%u", i);
		offset = symfile_offset(symfile, add(symfile, name, "/a.js", i), NULL, i + 1);
	}
	REQUIRE(write_and_open(symfile, &reader));
	check_place(&reader, offset, "JS:f200000", "/a.js", 200001);
}

static void an_outlined_function_ends_with_its_last_line(void)
{
	static const char source[] =
		"function a(\r\n\tb,\r\n) {\r\n\tif (b) {\r\n\r\n\t}\r\n}\r\n"
		"class C {\n  d() { e }\n}\n"
		"local function f()\n  g()\nend\n"
		"const h = () =>\n  i;\n\nj();";
	static const uint32_t spans[][2] = {
		{ 1, 7 }, { 9, 9 }, { 11, 13 }, { 14, 15 }, { 99, 99 }
	};
	AUTO_CLOSE int fd = open("a.js", O_WRONLY | O_CREAT, 0600), root = open(".", O_PATH);

	REQUIRE(file_write_all(fd, source, strlen(source)));
	for (size_t i = 0; i < ARRAY_SIZE(spans); i++) {
		CLEANUP(symfile_release) struct symfile *symfile = symfile_new();
		CLEANUP(reader_deinit) struct reader reader = { 0 };
		uint64_t start =
			symfile_offset(symfile, add(symfile, "f", "/a.js", spans[i][0]), NULL, 0);
		GElf_Sym symbol;

		symfile_outline(symfile, 0, root);
		REQUIRE(write_and_open(symfile, &reader) &&
			dwfl_module_addrsym(reader.module, start, &symbol, NULL));
		check_place(&reader, start, "f", "/a.js", spans[i][0]);
		check_place(&reader, start + symbol.st_size - 1, "f", "/a.js", spans[i][1]);
	}
}

static struct build_id id_of(const char *name, uint32_t line)
{
	CLEANUP(symfile_release) struct symfile *symfile = symfile_new();
	struct build_id id;

	symfile_offset(symfile, add(symfile, name, "/a.js", 5), NULL, line);
	symfile_build_id(symfile, &id);
	return id;
}

static void the_build_id_follows_the_content(void)
{
	struct build_id ids[] = { id_of("a", 6), id_of("a", 6), id_of("b", 6), id_of("a", 7),
				  id_of("a", 2) };

	CHECK(build_id_equal(&ids[0], &ids[1]));
	for (size_t i = 2; i < ARRAY_SIZE(ids); i++)
		CHECK(!build_id_equal(&ids[0], &ids[i]));
}

static void the_cache_gives_back_what_was_added_and_keeps_it_inside(void)
{
	CLEANUP(symfile_release) struct symfile *symfile = symfile_new();
	const char *path = "cached.so";
	AUTO_CLOSE int fd = -1;
	struct build_id id, found;

	add(symfile, "JS:cached", "/a.js", 1);
	REQUIRE(write_at(symfile, path));
	symfile_build_id(symfile, &id);
	CHECK(buildid_cache_open("cache", &id) < 0);
	CHECK(buildid_cache_add("cache", &id, path, "/../escaped/js.so", &err));
	CHECK(buildid_cache_add("cache", &id, path, "/another/js.so", &err));
	unlink(path);
	fd = buildid_cache_open("cache", &id);
	CHECK(build_id_read(fd, &found) && build_id_equal(&id, &found));
	CHECK(access("cache/escaped/js.so", F_OK) == 0 && access("escaped", F_OK) != 0);
}

static void check_configured_folder(const char *config, const char *want)
{
	AUTO_CLOSE int fd = open(".perfconfig", O_WRONLY | O_CREAT | O_TRUNC, 0600);
	AUTO_FREE char *got = NULL;

	REQUIRE(file_write_all(fd, config, strlen(config)));
	got = buildid_cache_folder();
	CHECK_TEXT(span_of(got ? got : "none"), want);
}

static void the_cache_is_where_perf_is_told_to_keep_it(void)
{
	setenv("HOME", ".", 1);
	setenv("PERF_CONFIG_NOSYSTEM", "1", 1);
	unsetenv("PERF_CONFIG");
	check_configured_folder("[report]\n\tdir = /no\n[buildid]\n# dir = /no\n", "./.debug");
	check_configured_folder("[BuildId]\r\n\tDir = /var/cache # shared\r\n", "/var/cache");
	check_configured_folder("[buildid] dir=\"/a #b \"", "/a #b ");
	check_configured_folder("[buildid]\ndir = /dev/null\n", "none");
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *walk)
{
	(void)info, (void)type, (void)walk;
	return remove(path);
}

int main(void)
{
	if (!mkdtemp(folder) || chdir(folder) != 0)
		return 1;
	RUN(lines_asked_for_in_any_order_keep_their_offsets);
	RUN(a_line_without_room_counts_for_the_definition);
	RUN(names_cannot_break_the_lines_that_perf_reads);
	RUN(two_hundred_thousand_functions_fit);
	RUN(an_outlined_function_ends_with_its_last_line);
	RUN(the_build_id_follows_the_content);
	RUN(the_cache_gives_back_what_was_added_and_keeps_it_inside);
	RUN(the_cache_is_where_perf_is_told_to_keep_it);
	nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
	return unit_finish();
}
