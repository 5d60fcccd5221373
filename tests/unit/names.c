#include "lib/symbolize/names.h"
#include "tests/unit/unit.h"

static void every_spelling_folds_to_one_name(void)
{
	static const char *const cases[][2] = {
		{ "JS:*total /srv/cart.js:10:15", "JS:total /srv/cart.js:10:15" },
		{ "JS:+total /srv/cart.js:10:15", "JS:total /srv/cart.js:10:15" },
		{ "JS:*'total /srv/cart.js:10:15", "JS:total /srv/cart.js:10:15" },
		{ "JS:o+'total /srv/cart.js:10:15", "JS:total /srv/cart.js:10:15" },
		{ "JS:~open /srv/cart.js:10:15", "JS:open /srv/cart.js:10:15" },
		{ "LazyCompile:~total /srv/cart.js:10", "JS:total /srv/cart.js:10" },
		{ "LazyCompile:total /srv/cart.js:10", "JS:total /srv/cart.js:10" },
		{ "Function:^total /srv/cart.js:10", "JS:total /srv/cart.js:10" },
		{ "InterpretedFunction:total /srv/cart.js:10", "JS:total /srv/cart.js:10" },
		{ "Script:~ /srv/cart.js:1:1", "JS:<anonymous> /srv/cart.js:1:1" },
		{ "Script:~ file:///srv/cart.mjs", "JS:<anonymous> /srv/cart.mjs:1" },
		{ "Eval:~ :1:1", "JS:<anonymous> :1:1" },
		{ "JS:~ file:///srv/my app/a.mjs:22:9", "JS:<anonymous> /srv/my app/a.mjs:22:9" },
		{ "JS:^get size file:///srv/a.mjs:2:3", "JS:get size /srv/a.mjs:2:3" },
		{ "JS:~read node:fs:1:2", "JS:read node:fs:1:2" },
		{ "JS:fib-0-liftoff", "JS:fib-0" },
		{ "Lua:~total app/cart.lua:41", "Lua:total app/cart.lua:41" },
		{ "Lua:*total app/cart.lua:41 [trace 12]", "Lua:total app/cart.lua:41" },
		{ "Lua:~app/cart.lua:41", "Lua:app/cart.lua:41" },
		{ "Lua:string.gsub", "Lua:string.gsub" },
		{ "TRACE_12::app/cart.lua:41", "Lua:app/cart.lua:41" },
		{ "_ZN4shop4Cart5totalEib", "shop::Cart::total(int, bool)" },
		{ "_ZNSt8ios_base4InitC1Ev@GLIBCXX_3.4",
		  "std::ios_base::Init::Init()@GLIBCXX_3.4" },
		{ "_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write" },
		{ "_RNvCs1234_4shop5total", "shop::total" },
		{ "_Znonsense", "_Znonsense" },
		{ "Script::run()", "Script::run()" },
		{ "Builtin:ArrayPush", "Builtin:ArrayPush" },
		{ "RegExp.> src: 'a+b' flags: ''", "RegExp.> src: 'a+b' flags: ''" },
		{ "py::Cart.total:/srv/cart.py", "py::Cart.total:/srv/cart.py" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP(text_deinit) struct text once = { 0 }, twice = { 0 };

		name_fold(&once, span_of(cases[i][0]), false);
		CHECK_TEXT(text_span(&once), cases[i][1]);
		name_fold(&twice, text_span(&once), false);
		CHECK_TEXT(text_span(&twice), cases[i][1]);
	}
}

static void function_and_file_may_both_hold_spaces(void)
{
	struct name_parts parts =
		name_parse(span_of("JS:~GET /users file:///srv/a%20(1).mjs?v=2:7:9"));
	CLEANUP(text_deinit) struct text path = { 0 };

	CHECK_TEXT(parts.function, "GET /users");
	CHECK(parts.line == 7 && parts.column == 9);
	name_source_path(&path, &parts);
	CHECK_TEXT(text_span(&path), "/srv/a (1).mjs");
	parts = name_parse(span_of("JS:~get x my script:7:9"));
	CHECK_TEXT(parts.function, "get x");
	CHECK_TEXT(parts.file, "my script");
}

/* Each template here holds the one before it twice, so the whole would be gigabytes. */
static void a_symbol_that_explodes_stays_mangled(void)
{
	CLEANUP(text_deinit) struct text symbol = { 0 }, name = { 0 };

	text_add(&symbol, span_of("_Z1f1AIiiE"));
	for (const char *id = "0123456789ABCDEFGHIJKLMNOPQRSTUV"; *id; id++)
		text_printf(&symbol, "S_IS%c_S%c_E", *id, *id);
	name_fold(&name, text_span(&symbol), false);
	CHECK_TEXT(text_span(&name), text_string(&symbol));
}

int main(void)
{
	RUN(every_spelling_folds_to_one_name);
	RUN(function_and_file_may_both_hold_spaces);
	RUN(a_symbol_that_explodes_stays_mangled);
	return unit_finish();
}
