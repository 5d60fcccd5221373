#include "perfmap-gen/luajit/vm/builtins.h"

#include "lib/luajit/objects.h"

enum rank {
	RANK_NONE,
	RANK_ALIAS,
	RANK_HIDDEN,
	RANK_GLOBAL,
	RANK_LIBRARY,
};

/* Ids are given in the order of declaration in lib_*.c. These come just before their anchor. */
static const struct {
	const char *anchor;
	const char *before;
} hidden[] = {
	{ "ipairs", "ipairs_aux" },
	{ "coroutine.wrap", "coroutine.wrap_aux" },
	{ "string.gmatch", "string.gmatch_aux" },
	{ "io.open",
	  "io.method.close io.method.read io.method.write io.method.flush io.method.seek "
	  "io.method.setvbuf io.method.lines io.method.__gc io.method.__tostring" },
	{ "ffi.cdef",
	  "ffi.meta.__index ffi.meta.__newindex ffi.meta.__eq ffi.meta.__len ffi.meta.__lt "
	  "ffi.meta.__le ffi.meta.__concat ffi.meta.__call ffi.meta.__add ffi.meta.__sub "
	  "ffi.meta.__mul ffi.meta.__div ffi.meta.__mod ffi.meta.__pow ffi.meta.__unm "
	  "ffi.meta.__tostring ffi.meta.__pairs ffi.meta.__ipairs ffi.clib.__index "
	  "ffi.clib.__newindex ffi.clib.__gc ffi.callback.free ffi.callback.set" },
};

static bool is_among(struct span word, const char *list)
{
	for (struct span rest = span_of(list); rest.size;) {
		if (span_equal(span_word(&rest), word))
			return true;
	}
	return false;
}

bool builtins_is_library(struct span module)
{
	return is_among(module,
			"bit coroutine debug ffi io jit jit.opt jit.profile jit.util "
			"math misc os package string string.buffer table");
}

/* People keep math.floor in a variable called math_floor. */
bool builtins_is_intrinsic(struct span variable)
{
	while (variable.size && memchr(variable.data, '_', variable.size))
		span_cut(&variable, '_');
	return variable.size &&
	       is_among(variable,
			"abs arshift assert band bnot bor bswap bxor byte cast ceil floor "
			"getmetatable ipairs lshift max min pairs rawequal rol ror rshift "
			"select setmetatable sqrt tobit type");
}

static void set_name(struct builtin *builtin, struct span prefix, struct span key, enum rank rank)
{
	if (rank <= builtin->rank)
		return;
	snprintf(builtin->name, sizeof(builtin->name), "%.*s%s%.*s", SPAN_ARGS(prefix),
		 prefix.size ? "." : "", SPAN_ARGS(key));
	builtin->rank = (uint8_t)rank;
	builtin->is_changed = true;
}

void builtins_offer_name(struct builtins *builtins, uint8_t id, struct span module, struct span key)
{
	struct builtin *builtin = &builtins->by_id[id];

	if (builtins_is_library(module))
		set_name(builtin, module, key, RANK_LIBRARY);
	else
		set_name(builtin, span_of(""), key,
			 span_is(module, "_G") ? RANK_GLOBAL : RANK_ALIAS);
}

static size_t id_of(const struct builtins *builtins, const char *name)
{
	for (size_t id = 0; id < BUILTIN_IDS; id++) {
		if (strcmp(builtins->by_id[id].name, name) == 0)
			return id;
	}
	return 0;
}

static size_t count_words(struct span text)
{
	size_t count = 0;

	while (span_word(&text).size)
		count++;
	return count;
}

void builtins_name_hidden(struct builtins *builtins)
{
	for (size_t i = 0; i < ARRAY_SIZE(hidden); i++) {
		const size_t anchor = id_of(builtins, hidden[i].anchor);
		struct span names = span_of(hidden[i].before);
		const size_t count = count_words(names);

		for (size_t id = anchor - count; anchor > count + LJ_ID_C && id < anchor; id++)
			set_name(&builtins->by_id[id], span_of(""), span_word(&names), RANK_HIDDEN);
	}
}
