#include "perf-scripts/resolve/rewrite/sample.h"

#include "lib/symbolize/stamp.h"

/*
 * A view's few native frames go into a symbol file too. perf would take a minute to look for their
 * lines in a large binary, before it showed the scripts'.
 */
static inline bool keeps_address(const struct sample_editor *editor, struct stack_entry entry)
{
	if (editor->view != VIEW_ALL)
		return false;
	return !entry.frame->function->is_generated ||
	       (entry.address >= SYMBOL_FILES_START && !editor->renews);
}

static inline uint64_t address_of(struct sample_editor *editor, struct stack_entry entry, int root)
{
	uint64_t address;

	if (keeps_address(editor, entry))
		return entry.address;
	address = catalog_address(editor->catalog, entry.frame, root);
	editor->files |= catalog_file_bit(editor->catalog, address);
	return address;
}

static void set_ip(struct sample_editor *editor, struct perf_sample *sample,
		   struct stack_entry entry, int root)
{
	sample->ip = address_of(editor, entry, root);
	editor->leaf_files |= catalog_file_bit(editor->catalog, sample->ip);
}

/* Puts the entries in place of the recorded chain's user frames. */
static void set_chain(struct sample_editor *editor, struct perf_sample *sample,
		      const struct stack_entry *entries, const struct stack_origin *origin,
		      size_t room)
{
	const size_t mark =
		origin->user_start > origin->kernel_end || origin->user_start == origin->user_end;
	const size_t rest = sample->chain_length - origin->user_end;
	const size_t others = origin->kernel_end + mark + rest;
	uint64_t *at = editor->chain;
	size_t count;

	if (others >= room)
		return;
	count = MIN(origin->entry_count, room - others);
	at = mempcpy(at, sample->chain, origin->kernel_end * sizeof(*at));
	if (mark)
		*at++ = PERF_CONTEXT_USER;
	for (size_t i = 0; i < count; i++)
		*at++ = address_of(editor, entries[i], origin->root);
	if (count < origin->entry_count) {
		at[-1] = address_of(editor, (struct stack_entry){ editor->marks[MARK_CUT], 0 },
				    origin->root);
		editor->too_deep++;
	}
	memcpy(at, sample->chain + origin->user_end, rest * sizeof(*at));
	sample->chain = editor->chain;
	sample->chain_length = others + count;
	/* The kernel's part starts with a mark too. */
	editor->deepest = MAX(editor->deepest, sample->chain_length - mark - !!origin->kernel_end);
}

/* perf gives a sample to its ip, so that moves to the view's innermost frame, in user mode. */
static void narrow(struct sample_editor *editor, struct perf_sample *sample, struct stack *stack,
		   const struct stack_origin *origin, size_t room)
{
	const struct stack_origin whole = {
		.user_end = sample->chain_length,
		.user_start = 1,
		.entry_count =
			stack_narrow(stack->entries, stack->count, editor->view, editor->marks),
		.root = origin->root,
	};

	sample->misc =
		(uint16_t)((sample->misc & ~PERF_RECORD_MISC_CPUMODE_MASK) | PERF_RECORD_MISC_USER);
	set_ip(editor, sample, stack->entries[0], origin->root);
	set_chain(editor, sample, stack->entries, &whole, room);
}

void sample_edit(struct sample_editor *editor, struct perf_sample *sample, struct stack *stack,
		 const struct stack_origin *origin, size_t room)
{
	editor->files = 0;
	sample->misc = stamp_with_turn(sample->misc, stack->turn);
	if (editor->view != VIEW_ALL && origin->entry_count) {
		narrow(editor, sample, stack, origin, room);
		return;
	}
	/* The kernel's own threads keep their innermost frame, after the chain's first mark. */
	if (editor->view != VIEW_ALL)
		sample->chain_length = MIN(sample->chain_length, 2);
	if (origin->ip.frame)
		set_ip(editor, sample, origin->ip, origin->root);
	if (origin->has_user_frames)
		set_chain(editor, sample, stack->entries + origin->first_entry, origin, room);
}
