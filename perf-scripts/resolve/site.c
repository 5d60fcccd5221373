#include "perf-scripts/resolve/site.h"

#include "perf-scripts/resolve/resolver.h"

static void name_by_symbol(const struct walk *walk, struct site *site)
{
	struct resolver *resolver = walk->resolver;
	const struct code code = { .name = span_of(site->name) };
	struct function function;
	struct error err;

	if (catalog_add(&resolver->catalog, &code, target_home(resolver, walk->target), &function,
			&err))
		site->named = catalog_address(&resolver->catalog, function, NULL, 0);
	else
		resolver_fail(resolver, &err);
}

/* False if the file is missing, or has no symbol there. */
static bool look_in_file(const struct walk *walk, const struct perf_mapping *mapping,
			 struct site *site)
{
	struct binary *binary = site->binary;
	const struct elf_symbol *symbol;
	uint64_t address;

	site->fate = binary->found ? FATE_NO_SYMBOL : FATE_NO_FILE;
	if (!binary->found ||
	    !elf_file_address(&binary->symbols.file,
			      site->address - mapping->start + mapping->file_offset, &address))
		return false;
	symbol = elf_symbols_find(&binary->symbols, address);
	/* Without a symbol, only its rule shows that code is LuaJIT's interpreter. */
	if (walk->resolver->has_registers || (!symbol && walk->resolver->is_x86_64))
		site->rule = binary_rule(binary, address);
	if (!symbol)
		return false;
	site->fate = FATE_NATIVE;
	site->name = symbol->name;
	if (binary->hidden_from_perf)
		name_by_symbol(walk, site);
	return true;
}

static void look_in_sources(const struct walk *walk, bool is_mapped, struct site *site)
{
	struct resolver *resolver = walk->resolver;
	struct error err;
	struct hit hit;

	if (!target_find(resolver, walk->target, site->address, walk->sample->time, &hit,
			 &site->period)) {
		if (!site->binary)
			site->fate = is_mapped ? hit.why_not : FATE_NO_CODE;
		return;
	}
	if (!source_name(hit.source, &resolver->catalog,
			 target_home_of_hit(resolver, walk->target, &hit), &hit.place,
			 site->address, &site->named, &err)) {
		resolver_fail(resolver, &err);
		return;
	}
	site->fate = (enum fate)catalog_language(site->named);
	site->name = hit.place.code->name.data;
	site->source = hit.source;
	site->code = hit.place.code;
	site->code_start = hit.place.start;
}

void site_fill(const struct walk *walk, uint64_t address, struct site *site)
{
	struct perf_mapping *mapping;

	*site = (struct site){ .target = walk->target,
			       .address = address,
			       .period = { 0, TIME_NEVER },
			       .fate = FATE_NO_CODE };
	mapping = perf_process_mapping(walk->target->process, address, walk->sample->time,
				       &site->period);
	/* An earlier run has named it. */
	if (mapping && address >= CATALOG_START && address < CATALOG_END) {
		site->fate = (enum fate)catalog_language(address);
		return;
	}
	site->binary = mapping ? binary_of(walk->resolver, walk->target, mapping) : NULL;
	if (!site->binary || !look_in_file(walk, mapping, site))
		look_in_sources(walk, mapping, site);
	if (site->name)
		site->v8 = site->fate == FATE_JS ? V8_FUNCTION
						 : v8_classify_builtin(span_of(site->name));
	if (site->v8 == V8_INTERPRETER)
		site->fate = FATE_INTERPRETED;
}
