#include "perfmap-gen/lua/functions.h"

#include "lib/luastack/luastack.h"

/* Under code churn, all are forgotten at this many, and the live ones are learnt again. */
#define KNOWN_MAX 65536

/* A module may not yet be in package.loaded at the first search. */
#define SEARCHES_MAX 2

static void forget(struct functions *functions)
{
	vec_for_each(known, &functions->all)
		proto_deinit(&known->proto);
	vec_deinit(&functions->all);
	u64map_deinit(&functions->by_identity);
	u64map_deinit(&functions->by_definition);
	strset_deinit(&functions->names);
}

void functions_deinit(struct functions *functions)
{
	forget(functions);
	vec_deinit(&functions->globals);
}

static void write_function(const struct known *known, struct span name, struct numbering *numbering)
{
	luastack_add_function(numbering->out,
			      &(struct luastack_function){ known->number, known->proto.first_line,
							   name, text_span(&known->proto.chunk) });
}

/* The same each time that one text is loaded. */
static uint64_t definition_of(const struct proto *proto)
{
	const struct span lines = { (const char *)proto->lines,
				    proto->code_size * sizeof(*proto->lines) };

	return hash_u64(hash_bytes(text_span(&proto->chunk)) + proto->first_line) ^
	       hash_bytes(lines);
}

static void note_name(struct functions *functions, const struct known *known, struct span name)
{
	uint32_t id;

	if (known->definition && strset_intern(&functions->names, name, &id))
		u64map_set(&functions->by_definition, known->definition, id);
}

/* A file that is loaded for each request is gone before most searches, but not before all. */
static struct span name_of_twin(const struct functions *functions, const struct known *known)
{
	const uint64_t *id = known->definition
				     ? u64map_find(&functions->by_definition, known->definition)
				     : NULL;

	return id ? strset_get(&functions->names, (uint32_t)*id) : span_of("");
}

static bool is_alive(struct reader *reader, const struct walker_call *call)
{
	return call->kind == CALL_C ||
	       proto_identity(reader, &reader->version->calls, call->function) == call->identity;
}

const struct known *functions_get(struct functions *functions, struct reader *reader,
				  const struct walker_call *call, struct numbering *numbering)
{
	const uint64_t key = hash_u64(call->function) ^ call->identity;
	const uint64_t *index = u64map_find(&functions->by_identity, key);
	struct known known = { *call, .number = numbering->last + 1 };

	if (index)
		return &functions->all.items[*index];
	if (functions->all.count == KNOWN_MAX)
		forget(functions);
	/* One that was collected before we came to read it is shown, but as unknown. */
	if (call->kind == CALL_LUA &&
	    (!is_alive(reader, call) || !proto_read(&known.proto, reader, call->function))) {
		proto_deinit(&known.proto);
		known.proto = (struct proto){ 0 };
		known.searches = SEARCHES_MAX;
		text_add(&known.proto.chunk, span_of("=?"));
	}
	/* Without lines, two functions of one size would pass for each other. */
	if (proto_line(&known.proto, known.proto.code + LUA_INSTRUCTION_SIZE) & ~LINE_IS_CALL)
		known.definition = definition_of(&known.proto);
	if (!vec_reserve(&functions->all, functions->all.count + 1) ||
	    !u64map_set(&functions->by_identity, key, functions->all.count)) {
		proto_deinit(&known.proto);
		return NULL;
	}
	numbering->last++;
	functions->wants_names |= !known.searches;
	write_function(&known, span_of(""), numbering);
	functions->all.items[functions->all.count] = known;
	return &functions->all.items[functions->all.count++];
}

void functions_name(struct functions *functions, struct reader reader, struct numbering *numbering)
{
	CLEANUP(naming_deinit) struct naming naming = { .reader = reader };

	vec_for_each(global, &functions->globals)
		naming_add_state(&naming, *global);
	vec_for_each(known, &functions->all)
		if (known->call.kind == CALL_LUA && is_alive(&reader, &known->call))
			naming_add_function(&naming, known->call.function, known->call.closure);
	functions->wants_names = false;
	vec_for_each(known, &functions->all) {
		struct span name = naming_find(&naming, known->call.function);

		if (known->has_name)
			continue;
		if (name.size && is_alive(&reader, &known->call)) {
			note_name(functions, known, name);
			naming_set_library(&naming, known->call.function, &known->proto);
		} else {
			name = name_of_twin(functions, known);
		}
		known->has_name = name.size;
		if (name.size)
			write_function(known, name, numbering);
		else
			functions->wants_names |= ++known->searches < SEARCHES_MAX;
	}
}
