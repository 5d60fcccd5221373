/*
 * The names of a VM's built-in functions. Their ids differ between builds, so they are learnt from
 * the tables that hold them.
 */
#ifndef PERFMAP_LUAJIT_VM_BUILTINS_H
#define PERFMAP_LUAJIT_VM_BUILTINS_H

#include "lib/base/span.h"

#define BUILTIN_IDS 256
#define BUILTIN_MAX_NAME 48

struct builtin {
	char name[BUILTIN_MAX_NAME]; /* empty until it is known */
	uint8_t rank;		     /* of that name */
	bool is_changed;	     /* the publisher clears this */
	uint64_t stub;		     /* the pseudo-instruction that runs it */
	uint32_t number;	     /* in the file of stacks, or 0 */
};

struct builtins {
	struct builtin by_id[BUILTIN_IDS];
};

/* Whether package.loaded holds one of LuaJIT's own libraries under this name. */
bool builtins_is_library(struct span module);
/* Whether the built-in in a variable or key of this name is compiled without a call to C. */
bool builtins_is_intrinsic(struct span variable);

/* `module` is the one in whose table the key was found, or empty. */
void builtins_offer_name(struct builtins *builtins, uint8_t id, struct span module,
			 struct span key);

/* Names those that no library's table holds, by their places beside those that one does. */
void builtins_name_hidden(struct builtins *builtins);

#endif
