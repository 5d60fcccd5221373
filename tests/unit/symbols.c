/* Symbols that are read lazily must be the ones that the whole list has. */
#include "lib/elf/symbols.h"
#include "lib/base/file.h"
#include "lib/elf/symfile.h"
#include "tests/unit/unit.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>

static struct error err;

static void compare_at(const struct elf_symbols *whole, struct elf_symbols *lazy, uint64_t address)
{
	const struct elf_symbol *listed = elf_symbols_find(whole, address);
	struct elf_symbol found = { .name = "" };

	CHECK_EQUAL(elf_symbols_look_up(lazy, address, &found), listed != NULL);
	if (listed)
		CHECK_TEXT(span_of(found.name), listed->name);
}

static void compare(int fd)
{
	CLEANUP(elf_symbols_close) struct elf_symbols whole = { 0 }, lazy = { 0 };

	REQUIRE(elf_symbols_open_from(&whole, file_reopen(fd, O_RDONLY), NULL, NULL, &err) &&
		whole.count > 10);
	REQUIRE(elf_symbols_open_lazily(&lazy, file_reopen(fd, O_RDONLY), NULL, NULL, &err));
	vec_for_each(symbol, &whole) {
		compare_at(&whole, &lazy, symbol->address - 1);
		compare_at(&whole, &lazy, symbol->address);
		compare_at(&whole, &lazy, symbol->address + symbol->size - 1);
		compare_at(&whole, &lazy, symbol->address + symbol->size);
	}
}

static void aliases_and_labels_are_chosen_alike(void)
{
	AUTO_CLOSE int self = open("/proc/self/exe", O_RDONLY), libc = -1;
	Dl_info place;

	compare(self);
	REQUIRE(dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &place));
	libc = open(place.dli_fname, O_RDONLY);
	compare(libc);
}

static void names_of_any_length_are_read_from_a_large_table(void)
{
	struct symfile *symfile = symfile_new();
	AUTO_CLOSE int fd = memfd_create("symbols", 0);
	char name[4096];
	uint32_t unused;

	for (int size = 1; size < 3000; size++) {
		snprintf(name, sizeof(name), "f%0*d", size, size);
		CHECK(symfile_add(symfile, name, NULL, 0, &unused, &err));
	}
	CHECK(symfile_write_to(symfile, fd, "symbols", &err));
	symfile_free(symfile);
	compare(fd);
}

int main(void)
{
	RUN(aliases_and_labels_are_chosen_alike);
	RUN(names_of_any_length_are_read_from_a_large_table);
	return unit_finish();
}
