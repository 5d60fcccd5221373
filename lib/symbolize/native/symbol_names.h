/* Frames from the symbols of binaries, of the symbol files that we generated, and of the kernel. */
#ifndef PERFMAP_SYMBOLIZE_NATIVE_SYMBOL_NAMES_H
#define PERFMAP_SYMBOLIZE_NATIVE_SYMBOL_NAMES_H

#include "lib/symbolize/frame_table.h"
#include "lib/symbolize/native/binary.h"

/* `address` is the file's own, and lies in the symbol. */
const struct frame *frame_of_symbol(struct frame_table *table,
				    const struct symbolizer_options *options, struct binary *binary,
				    const struct elf_symbol *symbol, uint64_t address);

/* For an address without a symbol: "memcpy@plt", or NULL if it is in no such stub. */
const struct frame *frame_of_stub(struct frame_table *table, const struct binary *binary,
				  uint64_t address);

/* For an address without any name: its file in brackets, or "[unknown]" if there is none. */
const struct frame *frame_of_mapping(struct frame_table *table, const struct perf_mapping *mapping);

/* The name may be empty. */
const struct frame *frame_of_kernel(struct frame_table *table, struct span name);

#endif
