#include "perfmap-gen/memprof/output/labels.h"

#include "lib/base/utf8.h"
#include "lib/elf/demangle.h"
#include "lib/luastack/names.h"
#include "perfmap-gen/memprof/symbols/builtins.h"

/* What a sample without a Lua stack was doing. */
static const char *const state_names[STATE_COUNT] = {
	[STATE_INTERPRETER] = "[interpreter]",
	[STATE_LUA] = "[Lua]",
	[STATE_BUILTIN] = "[built-in]",
	[STATE_C] = "[C]",
	[STATE_GC] = "[GC]",
	[STATE_EXIT] = "[trace exit]",
	[STATE_RECORD] = "[JIT recorder]",
	[STATE_OPTIMIZE] = "[JIT optimizer]",
	[STATE_ASSEMBLE] = "[JIT assembler]",
};

struct namer {
	const struct profile *profile;
	const struct labels *labels;
	struct text *out;
};

void labels_deinit(struct labels *labels)
{
	strset_deinit(&labels->all);
	vec_deinit(&labels->by_site);
	u64map_deinit(&labels->aliases);
}

int labels_compare(struct span a, struct span b)
{
	int order = memcmp(a.data, b.data, MIN(a.size, b.size));

	return order ? order : COMPARE(a.size, b.size);
}

void labels_add_foreign(const struct labels *labels, struct text *out, struct span text)
{
	if (labels->style.in_stack)
		utf8_add_frame(out, text);
	else if (labels->style.escaped)
		utf8_add_printable(out, text);
	else
		text_add(out, text);
}

static bool is_builtin(const struct symtab *symtab, uint32_t proto)
{
	return symtab->protos.items[proto].first_line == BUILTIN_LINE;
}

void labels_add_lua(struct text *out, const struct symtab *symtab, uint32_t proto, const char *tier,
		    uint64_t line)
{
	text_add(out, span_of("Lua:"));
	if (is_builtin(symtab, proto)) {
		text_printf(out, "%s", *tier == '*' ? tier : "");
		lua_add_file(out, builtin_by_chunk(symtab_chunk_of(symtab, proto)));
		return;
	}
	text_add(out, span_of(tier));
	lua_add_file(out, symtab_chunk_of(symtab, proto));
	text_printf(out, ":%" PRIu64, line);
}

void labels_add_trace(struct text *out, const struct symtab *symtab, uint32_t proto, uint64_t line,
		      uint64_t number)
{
	if (proto == NO_PROTO) {
		text_printf(out, "Lua:*[trace %" PRIu64 "]", number);
		return;
	}
	labels_add_lua(out, symtab, proto, "*", line);
	text_printf(out, " [trace %" PRIu64 "]", number);
}

static bool is_tarantool(const struct namer *namer)
{
	return namer->labels->style.spelling == SPELLING_TARANTOOL;
}

static void add_tarantool_place(const struct namer *namer, const struct site *site)
{
	const struct symtab *symtab = &namer->profile->symtab;
	struct span chunk = symtab_chunk_of(symtab, site->proto);
	const uint64_t *alias =
		u64map_find(&namer->labels->aliases, symtab->protos.items[site->proto].chunk);

	if (site->kind == SITE_FUNCTION && is_builtin(symtab, site->proto)) {
		text_add(namer->out, builtin_by_chunk(chunk));
		return;
	}
	if (alias)
		text_printf(namer->out, ALIAS_FORMAT, *alias);
	else
		text_add(namer->out, chunk);
	text_printf(namer->out, ":%" PRIu64, site->line);
}

/* A sample is put at its function; an event at its line, unless functions are asked for. */
static uint64_t line_of(const struct namer *namer, const struct site *site)
{
	if (site->proto != NO_PROTO && (site->kind == SITE_TRACE_FUNCTION ||
					namer->labels->style.spelling == SPELLING_FUNCTION))
		return namer->profile->symtab.protos.items[site->proto].first_line;
	return site->line;
}

static void add_lua(const struct namer *namer, const struct site *site)
{
	bool known = site->proto != NO_PROTO;

	if (is_tarantool(namer) && known)
		add_tarantool_place(namer, site);
	else if (is_tarantool(namer))
		text_printf(namer->out, "CFUNC %#" PRIx64, site->owner);
	else if (known)
		labels_add_lua(namer->out, &namer->profile->symtab, site->proto,
			       namer->labels->style.tiers ? "~" : "", line_of(namer, site));
	else
		text_printf(namer->out, "Lua:%#" PRIx64 ":%" PRIu64, site->owner, site->line);
}

static void add_trace(const struct namer *namer, const struct site *site)
{
	if (is_tarantool(namer)) {
		text_printf(namer->out, "TRACE [%" PRIu64 "]", site->trace);
		if (site->code)
			text_printf(namer->out, " %#" PRIx64, site->code);
		if (site->proto == NO_PROTO)
			return;
		text_add(namer->out, span_of(" started at "));
		add_tarantool_place(namer, site);
	} else if (namer->labels->style.tiers) {
		labels_add_trace(namer->out, &namer->profile->symtab, site->proto,
				 line_of(namer, site), site->trace);
	} else if (site->proto != NO_PROTO || site->kind == SITE_TRACE_FUNCTION) {
		add_lua(namer, site);
	} else {
		text_printf(namer->out, "Lua:[trace %" PRIu64 "]", site->trace);
	}
}

static void add_native(const struct namer *namer, struct span name, uint64_t start)
{
	demangle(namer->out, name, DEMANGLE_FULL);
	if (is_tarantool(namer))
		text_printf(namer->out, ":%#" PRIx64, start);
}

/* The address is a function's entry, so a symbol at any other is another function's. */
static void add_entry(const struct namer *namer, const struct site *site)
{
	const struct profile *profile = namer->profile;
	const struct function *function = functions_find(&profile->functions, site->owner);
	const struct mapping *library = libraries_find(&profile->libraries, site->owner);

	if (site->name != NO_NAME) {
		add_native(namer, strset_get(&profile->symtab.natives.names, site->name),
			   site->owner);
	} else if (function && function->start == site->owner && function->name.size) {
		add_native(namer, function->name, site->owner);
	} else {
		text_printf(namer->out, "CFUNC %#" PRIx64, site->owner);
		if (library)
			text_printf(namer->out, " (%s+%#" PRIx64 ")", basename(library->path),
				    site->owner - library->start + library->offset);
	}
}

static void add_host(const struct namer *namer, uint64_t return_address)
{
	const struct profile *profile = namer->profile;
	const struct function *function =
		functions_find_caller(&profile->functions, return_address);
	const struct mapping *library = libraries_find(&profile->libraries, return_address);

	if (function && function->name.size)
		add_native(namer, function->name, function->start);
	else
		text_printf(namer->out, "[%s]", library ? basename(library->path) : "unknown");
}

static void add_builtin(const struct namer *namer, uint64_t number)
{
	const char *name = builtin_by_number(number), *prefix = is_tarantool(namer) ? "" : "Lua:";

	if (name)
		text_printf(namer->out, "%s%s", prefix, name);
	else
		text_printf(namer->out, "%sbuiltin#%" PRIu64, prefix, number);
}

static void add_site(const struct namer *namer, const struct site *site)
{
	switch ((enum site_kind)site->kind) {
	case SITE_INTERNAL:
		text_add(namer->out, span_of(site->line ? "[memprof's symbol dump]" : "INTERNAL"));
		break;
	case SITE_LINE:
	case SITE_FUNCTION:
		add_lua(namer, site);
		break;
	case SITE_TRACE:
	case SITE_TRACE_FUNCTION:
		add_trace(namer, site);
		break;
	case SITE_C:
		add_entry(namer, site);
		break;
	case SITE_HOST:
		add_host(namer, site->owner);
		break;
	case SITE_BUILTIN:
		add_builtin(namer, site->owner);
		break;
	case SITE_STATE:
		text_add(namer->out, span_of(state_names[site->owner]));
		break;
	}
}

static bool number_aliases(struct labels *labels, const struct strset *chunks)
{
	for (uint32_t id = 0; id < strset_count(chunks); id++) {
		struct span chunk = strset_get(chunks, id);

		if (memchr(chunk.data, '\n', chunk.size) &&
		    !u64map_set(&labels->aliases, id, labels->aliases.count + 1))
			return false;
	}
	return true;
}

bool labels_make(struct labels *labels, const struct profile *profile, struct label_style style,
		 struct error *err)
{
	CLEANUP(text_deinit) struct text raw = { 0 };
	CLEANUP(text_deinit) struct text label = { 0 };
	const struct namer namer = { profile, labels, &raw };

	labels->style = style;
	if (is_tarantool(&namer) && !number_aliases(labels, &profile->symtab.chunks))
		return error_nomem(err);
	for (uint32_t site = 0; site < sites_count(&profile->sites); site++) {
		uint32_t id;

		text_truncate(&raw, 0);
		text_truncate(&label, 0);
		add_site(&namer, sites_get(&profile->sites, site));
		labels_add_foreign(labels, &label, text_span(&raw));
		if (raw.failed || label.failed ||
		    !strset_intern(&labels->all, text_span(&label), &id) ||
		    !vec_push(&labels->by_site, id))
			return error_nomem(err);
	}
	return true;
}
