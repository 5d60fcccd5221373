/*
 * A static variable points to the functionsLibCtx, and has no symbol. So each word of .bss is
 * tried, and a function counts only if it leads to the Lua state at hand.
 */
#include "perfmap-gen/lua/vm/redis.h"

/* From Redis 7's functions.[ch] and dict.h. Each step that is not listed is through a first field.
 */
#define CONTEXT_FUNCTIONS 8
#define DICT_TABLES 8
#define DICT_LOG_SIZES 50
#define ENTRY_VALUE 8
#define ENTRY_NEXT 16
#define FUNCTION_REFERENCE 8
#define FUNCTION_LIBRARY 16
#define LIBRARY_ENGINE_INFO 16
#define ENGINE_INFO_ENGINE 8

#define DICT_LOG_SIZE_MAX 16
#define CHAIN_MAX 64
#define BSS_MAX (16 * MIB)
#define NAME_SIZE_MAX 128

struct search {
	struct reader *reader;
	uint64_t global;
	redis_visitor *visit;
	void *context;
};

/* Empty unless it has only the characters that Redis allows in a name. */
static struct span read_name(struct reader *reader, uint64_t address, char name[NAME_SIZE_MAX])
{
	size_t size = 0;

	while (size < NAME_SIZE_MAX &&
	       (name[size] = (char)memory_integer(reader->memory, address + size, 1)))
		size++;
	return size < NAME_SIZE_MAX && strspn(name, IDENTIFIER_CHARACTERS) == size
		       ? (struct span){ name, size }
		       : span_of("");
}

/* False if the entry is not that of a functionInfo of our state. */
static bool visit_entry(const struct search *search, uint64_t entry)
{
	struct reader *reader = search->reader;
	const uint64_t info = peek(reader, entry + ENTRY_VALUE),
		       library = peek(reader, info + FUNCTION_LIBRARY),
		       engine = peek(reader, peek(reader, library + LIBRARY_ENGINE_INFO) +
						     ENGINE_INFO_ENGINE),
		       thread = peek(reader, peek(reader, engine));
	char name[NAME_SIZE_MAX], library_name[NAME_SIZE_MAX];
	struct redis_function function;

	if (global_of(reader, &reader->version->calls, thread) != search->global)
		return false;
	function.name = read_name(reader, peek(reader, info), name);
	function.library = read_name(reader, peek(reader, library), library_name);
	function.reference = peek_int(reader, peek(reader, info + FUNCTION_REFERENCE));
	search->visit(search->context, &function);
	return true;
}

/* A dict has a second table while it is being resized. */
static void visit_table(const struct search *search, uint64_t dict, size_t which)
{
	struct reader *reader = search->reader;
	const uint64_t buckets = peek(reader, dict + DICT_TABLES + which * sizeof(buckets)),
		       log_size = memory_integer(reader->memory, dict + DICT_LOG_SIZES + which, 1);

	for (uint64_t i = 0; buckets && log_size <= DICT_LOG_SIZE_MAX && !(i >> log_size); i++) {
		uint64_t entry = peek(reader, buckets + i * sizeof(entry));

		for (int left = CHAIN_MAX; entry && left; left--) {
			if (!visit_entry(search, entry))
				return;
			entry = peek(reader, entry + ENTRY_NEXT);
		}
	}
}

void redis_visit_functions(struct reader *reader, uint64_t global, redis_visitor *visit,
			   void *context)
{
	const struct search search = { reader, global, visit, context };

	for (uint64_t at = 0; at < MIN(reader->redis_bss.size, BSS_MAX); at += sizeof(at)) {
		const uint64_t word = peek(reader, reader->redis_bss.start + at),
			       dict = word ? peek(reader, word + CONTEXT_FUNCTIONS) : 0;

		for (size_t which = 0; dict && which < 2; which++)
			visit_table(&search, dict, which);
	}
}
