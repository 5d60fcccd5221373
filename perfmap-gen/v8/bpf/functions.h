/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Reads V8's objects, and gets from a closure to the ids of its function. */
#ifndef PERFMAP_V8_BPF_FUNCTIONS_H
#define PERFMAP_V8_BPF_FUNCTIONS_H

#include "perfmap-gen/v8/bpf/walk.h"

#define MAP_TYPE 12 /* as V8_MAP_TYPE */
#define NO_TYPE UINT32_MAX

static __always_inline bool is_object(uint64_t word)
{
	return word % 8 == 1;
}

static __always_inline uint32_t type_of_map(struct walk *walk, uint64_t map)
{
	struct known_map *known = &walk->known.maps[slot_of(map, KNOWN_MAPS)];
	uint16_t type;

	if (known->map == map)
		return known->type;
	if (!is_object(map) || !fetch(&type, sizeof(type), map - 1 + MAP_TYPE))
		return NO_TYPE;
	*known = (struct known_map){ map, type };
	return type;
}

/*
 * Copies an object's first words to `walk->object`, and returns its instance type. During a
 * collection, an object that has moved has its new address, untagged, in place of its map.
 */
static __noinline uint32_t load(struct walk *walk, uint64_t object, uint32_t words)
{
	const uint32_t size = words * sizeof(uint64_t);

	if (!is_object(object) || !fetch(walk->object, size, object - 1))
		return NO_TYPE;
	if (walk->object[0] % 8 == 0 && !fetch(walk->object, size, walk->object[0]))
		return NO_TYPE;
	return walk->object[0] ? type_of_map(walk, walk->object[0]) : NO_TYPE;
}

static __always_inline uint64_t word_at(const struct walk *walk, uint32_t offset)
{
	return walk->object[offset / sizeof(uint64_t) % OBJECT_WORDS];
}

static __always_inline int32_t int_at(const struct walk *walk, uint32_t offset)
{
	return (int32_t)(word_at(walk, offset) >> offset % sizeof(uint64_t) * 8);
}

/* perfmap-v8 is woken for a function or code that is new to it, which may not live long. */
static __noinline void note_function(struct walk *walk, uint64_t code)
{
	const uint64_t key =
		walk->function.shared + code + ((uint64_t)walk->function.script_id << 32);
	struct seen *table = only_value(&seen);
	uint64_t *slot;

	if (!table)
		return;
	slot = &table->functions[slot_of(key, SEEN_FUNCTIONS)];
	walk->wake |= *slot != key;
	*slot = key;
}

static __always_inline uint32_t read_function(struct walk *walk, uint64_t closure)
{
	uint64_t script;
	uint32_t type;

	/* A closure's map is not checked: there are many, and its fields say enough. */
	if (!is_object(closure) || !fetch(walk->object, CLOSURE_WORDS * 8, closure - 1))
		return FUNCTION_NONE;
	walk->context = word_at(walk, walk->vm.function_context);
	walk->function.shared = word_at(walk, walk->vm.function_shared);
	if (load(walk, walk->function.shared, SHARED_WORDS) != walk->vm.shared_type)
		return FUNCTION_NONE;
	walk->function.literal_id = int_at(walk, walk->vm.shared_literal_id);
	script = word_at(walk, walk->vm.shared_script);
	if (script != walk->known.script) {
		type = load(walk, script, SCRIPT_WORDS);
		if (type == NO_TYPE || type == walk->vm.oddball_type)
			return type == NO_TYPE ? FUNCTION_NONE : FUNCTION_BUILTIN;
		walk->known.script = script;
		walk->known.script_id = (int32_t)(word_at(walk, walk->vm.script_id) >> 32);
	}
	walk->function.script_id = (int32_t)walk->known.script_id;
	note_function(walk, 0);
	return FUNCTION_OF_SCRIPT;
}

/* Sets `walk->function` for a script's function, and `walk->context` for a builtin. */
static __noinline uint32_t identify_function(struct walk *walk, uint64_t closure)
{
	struct known_closure *known = &walk->known.closures[slot_of(closure, KNOWN_CLOSURES)];
	uint32_t kind;

	if (closure && known->closure == closure) {
		walk->function = known->function;
		return FUNCTION_OF_SCRIPT;
	}
	kind = read_function(walk, closure);
	if (kind == FUNCTION_OF_SCRIPT) {
		known->closure = closure;
		known->function = walk->function;
	}
	return kind;
}

#endif
