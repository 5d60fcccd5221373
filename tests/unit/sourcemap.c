/* Scripts and maps in a folder that stands for a process's root. */
#include "lib/sourcemap/sourcemap.h"
#include "lib/base/file.h"
#include "lib/sourcemap/compare.h"
#include "lib/sourcemap/strip.h"
#include "tests/unit/unit.h"

#include <fcntl.h>

#define MAP(rest) "{\"version\":3,\"sources\":[\"a.ts\"]," rest "}"
#define NAMED_TOTAL "\"names\":[\"total\"],\"mappings\":\"SASSA\"" /* column 9, from 10:10 */
#define FUNCTION "function t(){}\n"

static char folder[] = "/tmp/perfmap-test.XXXXXX";
static int root;
static struct script_home home;
static char problem[sizeof(((struct error *)0)->text)];

static void put(const char *name, const char *content)
{
	AUTO_CLOSE int fd = (unlinkat(root, name, 0), openat(root, name, O_WRONLY | O_CREAT, 0600));

	CHECK(file_write_all(fd, content, strlen(content)));
}

/* `want` is "NAME FILE:LINE:COLUMN", or "" if the function is not to be mapped. */
static void check(const char *name, uint32_t line, uint32_t column, const char *want)
{
	struct source_place at = { span_of(name), span_of("/srv/app.js"), line, column }, was;
	struct sourcemaps *maps = sourcemaps_new();
	const struct error *first;
	char got[256] = "";

	home.root = root;
	if (sourcemaps_function(maps, home, &at, &was))
		snprintf(got, sizeof(got), "%s %s:%u:%u", was.name.data, was.file.data, was.line,
			 was.column);
	CHECK_TEXT(span_of(got), want);
	snprintf(problem, sizeof(problem), "%s",
		 sourcemaps_problems(maps, &first) ? first->text : "");
	sourcemaps_free(maps);
}

static void set_up(const char *script, const char *map)
{
	put("srv/app.js", script);
	put("srv/app.js.map", map);
}

static void the_name_is_the_identifiers_and_never_a_parameters(void)
{
	/* Segments at `g` and at `n`, each with a name. */
	set_up("var g=n=>n,h=e(n=>n)",
	       MAP("\"names\":[\"round\",\"value\"],\"mappings\":\"IAAMA,EAASC,SACAA\""));
	check("g", 1, 7, "round /srv/a.ts:1:16");
	check("", 1, 16, " /srv/a.ts:2:16");
}

static void a_function_that_is_one_alternative_has_its_variables_name(void)
{
	set_up("var g=a==b?c:function(){}", MAP("\"names\":[\"round\"],\"mappings\":\"IAAMA\""));
	check("g", 1, 22, "round /srv/a.ts:1:7");
	check("g", 1, 0, "round /srv/a.ts:1:0");
}

static void each_part_of_an_inferred_name_is_looked_up(void)
{
	set_up("e.prototype.t=function(){}",
	       MAP("\"names\":[\"Cart\",\"total\"],\"mappings\":\"AAAAA,YACAC\""));
	check("e.t", 1, 23, "Cart.total /srv/a.ts:2:1");
	check("x.t", 1, 23, "x.total /srv/a.ts:2:1");
}

static void a_name_that_a_minifier_dropped_comes_from_the_source(void)
{
	set_up("!async function(){}()", MAP("\"mappings\":\"CACA\",\"sourcesContent\":"
					    "[\"// shop\\r\\nasync function serve() {}\"]"));
	check("", 1, 16, "serve /srv/a.ts:2:1");
}

static void columns_count_as_in_javascript(void)
{
	set_up("'\xe2\x80\xa8';\r\n'\xc3\xa9\xf0\x9f\x9b\x92';" FUNCTION,
	       MAP("\"names\":[\"total\"],\"mappings\":\";;eASSA\""));
	check("t", 3, 17, "total /srv/a.ts:10:10");
}

static void what_the_map_does_not_cover_is_left_alone(void)
{
	set_up("function t(){}function u(){}\nfunction v(){}", MAP(NAMED_TOTAL));
	check("t", 1, 11, "total /srv/a.ts:10:10");
	check("u", 1, 25, "");
	check("v", 2, 11, "");
	/* The script has changed since it was compiled. */
	check("e", 1, 11, "");
	check("t", 1, 12, "");
	check("t", 1, 900, "");
	check("t", 900, 11, "");
}

static void without_a_column_only_a_unique_name_is_mapped(void)
{
	set_up("function t(){u(t)}function u(){}v=>{let u=()=>{}}",
	       MAP("\"names\":[\"total\",\"tax\"],\"mappings\":\"SASSA,kBACAC\""));
	check("t", 1, 0, "total /srv/a.ts:10:0");
	check("u", 1, 0, "");
	check("", 1, 0, "");
}

static void a_script_that_is_newer_than_its_code_or_its_process_is_not_believed(void)
{
	set_up("function t(){}function total(){}f(function(){})\nfunction v(){}",
	       MAP("\"names\":[\"tax\"],\"mappings\":\"SASSA,cACA,WACA;AACA\""));
	check("t", 1, 0, "tax /srv/a.ts:10:0");
	check("g", 1, 43, "g /srv/a.ts:12:10");
	check("moved", 2, 0, "moved /srv/a.ts:13:0");

	home.started = 1;
	check("t", 1, 11, "tax /srv/a.ts:10:10");
	check("total", 1, 0, "total /srv/a.ts:11:0");
	check("", 1, 43, " /srv/a.ts:12:10");
	check("t", 1, 0, "");
	check("g", 1, 43, "");
	check("moved", 2, 0, "");
	CHECK(strstr(problem, "/srv/app.js is newer than its process"));

	home.compiled = 1;
	check("t", 1, 11, "");
	CHECK(strstr(problem, "/srv/app.js has changed since it was compiled"));
	home = (struct script_home){ 0 };
}

static void sections_have_their_own_offsets_sources_and_names(void)
{
	set_up("0;" FUNCTION "  function u(){}function v(){}",
	       "{\"version\":3,\"sections\":["
	       "{\"offset\":{\"line\":0,\"column\":2},\"map\":" MAP(NAMED_TOTAL) "},"
	       "{\"offset\":{\"line\":1,\"column\":2},\"map\":{\"sources\":[\"b.ts\"],"
	       "\"names\":[\"tax\"],\"mappings\":\"SAAAA\"}},"
	       "{\"offset\":{\"line\":1,\"column\":16},\"map\":" MAP("\"mappings\":\"\"") "}]}");
	check("t", 1, 13, "total /srv/a.ts:10:10");
	check("u", 2, 13, "tax /srv/b.ts:1:1");
	check("v", 2, 27, "");
}

static void sources_are_urls_relative_to_the_root_and_the_map(void)
{
	static const char *const cases[][2] = {
		{ MAP(NAMED_TOTAL ",\"sourceRoot\":\"../my%20src\""), "total /my src/a.ts:10:10" },
		{ MAP(NAMED_TOTAL ",\"sourceRoot\":\"../../../\""), "total /a.ts:10:10" },
		{ MAP(NAMED_TOTAL ",\"sourceRoot\":\"file:///src/\""), "total /src/a.ts:10:10" },
		{ MAP(NAMED_TOTAL ",\"sourceRoot\":\"webpack://shop\""),
		  "total webpack://shop/a.ts:10:10" },
		{ "\xef\xbb\xbf)]}'\r\n" MAP(NAMED_TOTAL ",\"sourceRoot\":null"),
		  "total /srv/a.ts:10:10" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		set_up(FUNCTION, cases[i][0]);
		check("t", 1, 11, cases[i][1]);
	}
}

static void what_the_standard_allows_is_read(void)
{
	static const char *const maps[] = {
		MAP(NAMED_TOTAL
		    ",\"sourcesContent\":[\"\\ud83d \\ude00\\ud83d\\ud83d\\ude00\\\\ud83d\"]"),
		MAP("\"names\":[\"total\"],\"mappings\":\"yggggggggggAASSA\""),
		MAP(NAMED_TOTAL ",\"x_built\":123456789012345678901234567890"),
		("{\"version\":3,\"sources\":[null,\"a.ts\"],\"sourcesContent\":[null,null],"
		 "\"names\":[\"total\"],\"mappings\":\"AAAA,SCSSA\"}"),
	};

	for (size_t i = 0; i < ARRAY_SIZE(maps); i++) {
		set_up(FUNCTION, maps[i]);
		check("t", 1, 11, "total /srv/a.ts:10:10");
	}
}

static void a_stripped_map_has_no_text_of_its_sources(void)
{
	CLEANUP(text_deinit) struct text json = { 0 };

	text_add(&json,
		 span_of("{\"sources\": [\"names\", \"a b\"],\r\n\"sourcesContent\" : "
			 "[\"x = [\\\"]\\\\\", null], \"names\":[\"x\"], \"mappings\":\"A\"}"));
	sourcemap_strip(&json);
	CHECK_TEXT(text_span(&json),
		   "{\"sources\":[\"names\",\"a b\"],\"sourcesContent\":[],"
		   "\"names\":[],\"mappings\":\"A\"}");
}

static void a_script_is_its_file_if_their_lines_are_as_long(void)
{
	const struct script_home any_time = { .root = root };
	const uint32_t same[] = { 1, 7, 9, 9 + 1 }, wrapped[] = { 61, 67, 69, 70, 74 };
	const uint32_t compiled[] = { 1, 5, 7, 8 };

	put("srv/app.js",
	    "\xef\xbb\xbf"
	    "a\n\xf0\x9f\x98\x80\xc3\xa9"
	    "b\r\nc\n");
	CHECK_EQUAL(script_compare(any_time, "/srv/app.js", same, 4), SCRIPT_SAME);
	CHECK_EQUAL(script_compare(any_time, "/srv/app.js", wrapped, 5), SCRIPT_SAME);
	CHECK_EQUAL(script_compare(any_time, "/srv/app.js", compiled, 4), SCRIPT_DIFFERENT);
	CHECK_EQUAL(script_compare(any_time, "/srv/app.js", same, 2), SCRIPT_DIFFERENT);
	CHECK_EQUAL(script_compare(any_time, "/srv/gone.js", same, 4), SCRIPT_UNKNOWN);
}

static void the_last_comment_names_the_map(void)
{
	static const char *const scripts[] = {
		FUNCTION "//# sourceMappingURL=none.map\r\n//# sourceMappingURL=../other.map\r\n",
		FUNCTION "/*@ sourceMappingURL=file:///other.map?v=2 */\n//# debugId=1\n\n",
		"function t(){}//# sourceMappingURL=/%6fther.map",
	};

	put("other.map", MAP(NAMED_TOTAL));
	for (size_t i = 0; i < ARRAY_SIZE(scripts); i++) {
		set_up(scripts[i], "");
		check("t", 1, 11, "total /a.ts:10:10");
	}
	set_up(FUNCTION "x = '//# sourceMappingURL=../other.map'", MAP(NAMED_TOTAL));
	check("t", 1, 11, "total /srv/a.ts:10:10");
	set_up(FUNCTION "//# sourceMappingURL=data:application/json,%7b%7d", "");
	check("t", 1, 11, "");
	CHECK_TEXT(span_of(problem), "/srv/app.js: not a source map of version 3");
}

static void nothing_outside_the_root_is_read(void)
{
	char outside[sizeof(folder) + sizeof("/other.map")];

	snprintf(outside, sizeof(outside), "%s/other.map", folder);
	put("other.map", MAP(NAMED_TOTAL));
	put("srv/app.js", FUNCTION "//# sourceMappingURL=app.js.map");
	unlinkat(root, "srv/app.js.map", 0);
	REQUIRE(symlinkat(outside, root, "srv/app.js.map") == 0);
	check("t", 1, 11, "");
	CHECK(span_starts(span_of(problem), "/srv/app.js.map: "));
	put("srv/app.js", FUNCTION "//# sourceMappingURL=https://shop.example/other.map");
	check("t", 1, 11, "");
}

static void damage_is_reported_without_quoting_the_file(void)
{
	static const char *const cases[][2] = {
		{ "root:secret:19000", "not valid JSON at byte 4" },
		{ MAP("\"names\":[]"), "not a source map: it has no \"mappings\"" },
		{ MAP("\"mappings\":\"AAAA,AA\""), "\"mappings\" is damaged before its byte 7" },
		{ MAP("\"mappings\":\"gggggggggB\""),
		  "\"mappings\" is damaged before its byte 10" },
		{ "{\"version\":3,\"sections\":[{}]}", "section 1: it has no valid \"offset\"" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		set_up(FUNCTION, cases[i][0]);
		check("t", 1, 11, "");
		CHECK_TEXT(span_of(problem + strlen("/srv/app.js.map: ")), cases[i][1]);
	}
	unlinkat(root, "srv/app.js.map", 0);
	check("t", 1, 11, "");
	CHECK_TEXT(span_of(problem), "");
}

int main(void)
{
	root = mkdtemp(folder) ? open(folder, O_PATH) : -1;
	if (root < 0 || mkdirat(root, "srv", 0700) != 0)
		return 1;
	RUN(the_name_is_the_identifiers_and_never_a_parameters);
	RUN(a_function_that_is_one_alternative_has_its_variables_name);
	RUN(each_part_of_an_inferred_name_is_looked_up);
	RUN(a_name_that_a_minifier_dropped_comes_from_the_source);
	RUN(columns_count_as_in_javascript);
	RUN(what_the_map_does_not_cover_is_left_alone);
	RUN(without_a_column_only_a_unique_name_is_mapped);
	RUN(a_script_that_is_newer_than_its_code_or_its_process_is_not_believed);
	RUN(sections_have_their_own_offsets_sources_and_names);
	RUN(sources_are_urls_relative_to_the_root_and_the_map);
	RUN(what_the_standard_allows_is_read);
	RUN(a_stripped_map_has_no_text_of_its_sources);
	RUN(a_script_is_its_file_if_their_lines_are_as_long);
	RUN(the_last_comment_names_the_map);
	RUN(nothing_outside_the_root_is_read);
	RUN(damage_is_reported_without_quoting_the_file);
	unlinkat(root, "other.map", 0);
	unlinkat(root, "srv/app.js", 0);
	unlinkat(root, "srv", AT_REMOVEDIR);
	rmdir(folder);
	return unit_finish();
}
