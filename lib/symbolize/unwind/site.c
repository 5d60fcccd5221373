#include "lib/symbolize/unwind/site.h"

#include "lib/perfdata/binary.h"
#include "lib/symbolize/native/symbol_names.h"
#include "lib/symbolize/sources/perf_map.h"
#include "lib/symbolize/stamp.h"

static void look_in_file(const struct walk *walk, const struct perf_mapping *mapping,
			 struct site *site)
{
	const struct survey *survey = walk->survey;
	struct binary *binary = site->binary;
	struct elf_symbol symbol;
	bool has_symbol;
	uint64_t address;

	site->fate = binary->found ? FATE_NO_SYMBOL : FATE_NO_FILE;
	if (!binary->found ||
	    !elf_file_address(&binary->symbols.file,
			      site->address - mapping->start + mapping->file_offset, &address))
		return;
	has_symbol = elf_symbols_look_up(&binary->symbols, address, &symbol);
	/* Without a symbol, only its rule can show a runtime that the code is its interpreter. */
	if (survey->arch && !binary->is_symbol_file && (survey->has_registers || !has_symbol))
		site->rule = binary_rule(binary, survey->arch, address);
	if (!has_symbol) {
		site->frame = frame_of_stub(walk->table, binary, address);
		return;
	}
	site->frame = frame_of_symbol(walk->table, survey->options, binary, &symbol, address);
	site->fate = binary->is_symbol_file ? FATE_NAMED : FATE_NATIVE;
	site->name = binary->is_symbol_file ? NULL : symbol.name;
}

void site_name_plainly(const struct walk *walk, const struct hit *hit, struct site *site)
{
	struct known_code *known = &hit->source->known[hit->place.id];
	const struct code *code = hit->place.code;
	struct jitdump_line at = { 0 };

	if (!known->function) {
		const struct name_parts parts = walk_parts_of(code);

		known->function = walk_function(walk, code->name, &parts);
	}
	if (hit->source->kind == SOURCE_JITDUMP &&
	    jitdump_find_line(&hit->source->dump, code, span_of(""),
			      site->address - hit->place.start, &at))
		site->frame = frame_table_at(walk->table, known->function, at.file, at.line);
	else
		site->frame = known->function->frame;
}

static const struct open_runtime *find_namer(const struct walk *walk, const struct hit *hit)
{
	const struct function *known = hit->source->known[hit->place.id].function;
	const struct language *language =
		known ? known->language : name_parse(hit->place.code->name).language;

	vec_for_each(each, walk->runtimes)
		if (each->runtime->name_code && each->runtime->language == language)
			return each;
	return NULL;
}

static void name_by_hit(const struct walk *walk, const struct hit *hit, struct site *site)
{
	const struct open_runtime *namer = find_namer(walk, hit);

	site->fate = FATE_NAMED;
	site->name = hit->place.code->name.data;
	site->source = hit->source;
	site->code = hit->place.code;
	site->code_start = hit->place.start;
	if (namer)
		namer->runtime->name_code(namer->state, walk, hit, site);
	else
		site_name_plainly(walk, hit, site);
}

static void look_in_sources(const struct walk *walk, bool is_mapped, struct site *site)
{
	struct hit hit;

	if (target_find(walk->sources, walk->target, site->address, walk->sample->time, &hit,
			&site->period))
		name_by_hit(walk, &hit, site);
	else if (!site->binary)
		site->fate = is_mapped ? hit.why_not : FATE_NO_CODE;
}

/* As perf would, but also for a memfd, in which some compilers keep their code. */
static void look_in_perf_map(const struct walk *walk, const struct perf_mapping *mapping,
			     struct site *site)
{
	struct hit hit = { 0 };

	if (!mapping || site->binary || !(mapping->anonymous || perf_mapping_has_file(mapping)))
		return;
	hit.source = perf_map_of(walk->sources, mapping->pid);
	if (hit.source)
		hit.place = timeline_find(hit.source->timeline, site->address, 0);
	else if (mapping->anonymous || !stamp_is_set(perf_reader_meta(walk->survey->reader)))
		walk->sources->lacks_perf_map = true;
	if (hit.place.code && hit.place.code->name.size)
		name_by_hit(walk, &hit, site);
}

static void fill(const struct walk *walk, uint64_t address, uint16_t *slot)
{
	const bool resolving = walk->survey->options->resolving;
	struct target *target = walk->target;
	struct site site = { .address = address,
			     .layout = target->layout,
			     .period = { 0, TIME_NEVER },
			     .fate = FATE_NO_CODE };
	struct perf_mapping *mapping =
		perf_process_mapping(target->process, address, walk->sample->time, &site.period);

	if (mapping)
		site.binary = binary_of(walk->binaries, target->process,
					resolving ? &target->live : NULL, mapping);
	if (mapping && site.binary)
		look_in_file(walk, mapping, &site);
	if (!resolving)
		look_in_perf_map(walk, mapping, &site);
	else if (site.fate >= FATE_FIRST_UNNAMED)
		look_in_sources(walk, mapping, &site);
	if (!site.frame)
		site.frame = frame_of_mapping(walk->table, mapping);
	vec_for_each(each, walk->runtimes)
		if (each->runtime->describe)
			each->runtime->describe(each->state, walk, &site);
	/* There is one site too few, so the last two slots to be filled share one. */
	if (!*slot)
		*slot = (uint16_t)(walk->sites->used += walk->sites->used < SITE_CACHE_SIZE - 1);
	walk->sites->store[*slot] = site;
}

const struct site *site_find(const struct walk *walk, uint64_t address)
{
	struct sites *sites = walk->sites;
	uint16_t *slot =
		&sites->slots[hash_u64(address ^ walk->target->layout << 40) % SITE_CACHE_SIZE];

	if (!site_is(&sites->store[*slot], walk, address))
		fill(walk, address, slot);
	sites->store[sites->last].next = *slot;
	sites->last = *slot;
	return &sites->store[*slot];
}
