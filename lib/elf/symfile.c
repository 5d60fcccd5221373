/* Gives functions and their lines a place in a symbol file. */
#include "lib/elf/symfile_layout.h"

/*
 * Nearly every recording has fewer functions than this, and the hot ones come early. Later ones get
 * small slots, to keep the file small.
 */
#define ROOMY_FUNCTIONS 4096
#define ROOMY_CELLS 1024
#define TIGHT_CELLS 64

/* Changes with the layout, so that files of two releases never share a build id. */
#define LAYOUT_VERSION 2

struct symfile *symfile_new(void)
{
	return calloc(1, sizeof(struct symfile));
}

void symfile_free(struct symfile *symfile)
{
	if (!symfile)
		return;
	vec_for_each(function, &symfile->functions)
		vec_deinit(&function->strays);
	vec_deinit(&symfile->functions);
	strset_deinit(&symfile->names);
	strset_deinit(&symfile->files);
	text_deinit(&symfile->notes);
	u64map_deinit(&symfile->sources);
	vec_deinit(&symfile->source_lines);
	free(symfile);
}

size_t symfile_count(const struct symfile *symfile)
{
	return symfile->functions.count;
}

struct text *symfile_notes(struct symfile *symfile)
{
	return &symfile->notes;
}

bool symfile_add(struct symfile *symfile, const char *name, const char *file, uint32_t line,
		 uint32_t *function, struct error *err)
{
	struct symfile_function added = {
		.definition = { SYMFILE_NO_FILE, 0 },
		.start = symfile->cells,
		.cells = 1,
		.own_lines = 1,
	};

	if (strset_find(&symfile->names, span_of(name), function))
		return true;
	if (file && *file) {
		if (!strset_intern(&symfile->files, span_of(file), &added.definition.file))
			return error_nomem(err);
		added.definition.line = line;
		added.cells = symfile_count(symfile) < ROOMY_FUNCTIONS ? ROOMY_CELLS : TIGHT_CELLS;
	}
	if (symfile_cell_offset((uint64_t)added.start + added.cells) >= SYMFILE_SPAN)
		return error_set(err, "more than %zu functions do not fit in one symbol file",
				 symfile_count(symfile));
	if (!vec_reserve(&symfile->functions, symfile_count(symfile) + 1) ||
	    !strset_intern(&symfile->names, span_of(name), function))
		return error_nomem(err);
	symfile->functions.items[symfile->functions.count++] = added;
	symfile->cells += added.cells;
	return true;
}

static uint32_t stray_cell(struct symfile_function *function, struct symfile_line place)
{
	size_t i = 0;

	while (i < function->strays.count && (function->strays.items[i].line != place.line ||
					      function->strays.items[i].file != place.file))
		i++;
	if (i == function->strays.count &&
	    (function->own_lines + i >= function->cells || !vec_push(&function->strays, place)))
		return 0;
	return function->cells - 1 - (uint32_t)i;
}

static uint32_t cell_of(struct symfile_function *function, struct symfile_line place)
{
	uint32_t distance = place.line - function->definition.line;

	if (place.file != function->definition.file || place.line < function->definition.line ||
	    distance >= symfile_own_lines_max(function))
		return stray_cell(function, place);
	function->own_lines = MAX(function->own_lines, distance + 1);
	return distance;
}

uint64_t symfile_offset(struct symfile *symfile, uint32_t function, const char *file, uint32_t line)
{
	struct symfile_function *slot = &symfile->functions.items[function];
	struct symfile_line place = { slot->definition.file, line };

	if (!line || slot->cells == 1 ||
	    (file && *file && !strset_intern(&symfile->files, span_of(file), &place.file)))
		return symfile_cell_offset(slot->start);
	return symfile_cell_offset(slot->start + cell_of(slot, place));
}

struct digest {
	uint64_t lanes[3];
};

static void digest_add(struct digest *digest, uint64_t word)
{
	for (size_t i = 0; i < ARRAY_SIZE(digest->lanes); i++)
		digest->lanes[i] = hash_u64(digest->lanes[i] + word) + i;
}

static void digest_add_line(struct digest *digest, struct symfile_line place)
{
	digest_add(digest, (uint64_t)place.file << 32 | place.line);
}

static void digest_add_strings(struct digest *digest, const struct strset *set)
{
	digest_add(digest, strset_count(set));
	for (uint32_t i = 0; i < strset_count(set); i++)
		digest_add(digest, hash_bytes(strset_get(set, i)));
}

void symfile_build_id(const struct symfile *symfile, struct build_id *id)
{
	struct digest digest = { { LAYOUT_VERSION, SYMFILE_MACHINE, 0 } };

	digest_add(&digest, hash_bytes(text_span(&symfile->notes)));
	digest_add_strings(&digest, &symfile->names);
	digest_add_strings(&digest, &symfile->files);
	vec_for_each(function, &symfile->functions) {
		digest_add_line(&digest, function->definition);
		digest_add(&digest, (uint64_t)function->own_lines << 32 | function->strays.count);
		vec_for_each(stray, &function->strays)
			digest_add_line(&digest, *stray);
	}
	memcpy(id->bytes, digest.lanes, sizeof(id->bytes));
	id->size = sizeof(id->bytes);
}
