#include "perfmap-gen/memprof/symbols/symtab.h"

void symtab_deinit(struct symtab *symtab)
{
	strset_deinit(&symtab->chunks);
	strset_deinit(&symtab->proto_keys);
	vec_deinit(&symtab->protos);
	u64map_deinit(&symtab->live_protos);
	vec_deinit(&symtab->traces);
	natives_deinit(&symtab->natives);
}

static bool define_proto(struct symtab *symtab, const struct symbol *symbol)
{
	struct proto proto = { symbol->address, symbol->line, symtab->changes, 0 };
	uint64_t key[] = { symbol->address, symbol->line, 0 };
	uint32_t id;

	if (!strset_intern(&symtab->chunks, symbol->name, &proto.chunk))
		return false;
	key[2] = proto.chunk;
	if (!strset_intern(&symtab->proto_keys, (struct span){ (char *)key, sizeof(key) }, &id))
		return false;
	if (id == symtab->protos.count && !vec_push(&symtab->protos, proto))
		return false;
	symtab->protos.items[id].birth = proto.birth;
	*symtab_filter_word(symtab, symbol->address) |= symtab_filter_bit(symbol->address);
	return u64map_set(&symtab->live_protos, symbol->address, id);
}

static bool define_trace(struct symtab *symtab, const struct symbol *symbol)
{
	while (symtab->traces.count <= symbol->trace)
		if (!vec_push(&symtab->traces, (struct trace){ .proto = NO_PROTO }))
			return false;
	symtab->traces.items[symbol->trace] = (struct trace){
		.proto_address = symbol->address,
		.line = symbol->line,
		.code = symbol->code,
		.proto = symtab_proto_at(symtab, symbol->address),
	};
	return true;
}

bool symtab_define(struct symtab *symtab, const struct symbol *symbol, struct error *err)
{
	bool stored;

	symtab->changes++;
	if (symbol->kind == SYMBOL_LUA)
		stored = define_proto(symtab, symbol);
	else if (symbol->kind == SYMBOL_TRACE)
		stored = define_trace(symtab, symbol);
	else
		stored = natives_define(&symtab->natives, symbol->address, symbol->name);
	return stored || error_nomem(err);
}

void symtab_link_traces(struct symtab *symtab)
{
	vec_for_each(trace, &symtab->traces)
		if (trace->proto_address)
			trace->proto = symtab_proto_at(symtab, trace->proto_address);
}

uint32_t symtab_proto_at(const struct symtab *symtab, uint64_t address)
{
	const uint64_t *id = u64map_find(&symtab->live_protos, address);

	return id ? (uint32_t)*id : NO_PROTO;
}

const struct trace *symtab_trace(const struct symtab *symtab, uint64_t number, uint64_t code)
{
	const struct trace *trace;

	if (number >= symtab->traces.count)
		return NULL;
	trace = &symtab->traces.items[number];
	return trace->proto != NO_PROTO && trace->code == code ? trace : NULL;
}
