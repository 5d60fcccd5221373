/* --alloc-event: the options that make perf record break at the allocators of some processes. */
#include "lib/base/output.h"
#include "lib/cli/message.h"
#include "perfmap-gen/luajit/discover/look.h"

#include <inttypes.h>

/* x86-64 has four debug registers, and arm64 at least as many in practice. */
#define MAX_BREAKPOINTS 4U

static bool find_allocator(pid_t pid, const struct settings *settings, uint64_t *address,
			   struct error *err)
{
	CLEANUP(mappings_deinit) struct mappings mappings = { 0 };
	CLEANUP(look_deinit) struct look look = { 0 };
	const struct mapping *mapping;

	if (!look_open(&look, pid, settings, err) || !look_for_vm(&look, err) ||
	    !mappings_read(&mappings, &look.process, err))
		return false;
	*address = look.target.model.vms.items[0].allocator;
	mapping = mappings_find(&mappings, *address);
	return (mapping && mapping->executable) ||
	       error_set(err,
			 "%d: this build of LuaJIT keeps its allocator where we cannot find it",
			 pid);
}

/* The workers of one server share an address. A process with no VM, such as its master, is no
 * fault. */
int print_alloc_event(const struct settings *settings)
{
	CLEANUP(u64map_deinit) struct u64map addresses = { 0 };
	CLEANUP(text_deinit) struct text words = { 0 };
	struct error err;
	uint64_t address;

	vec_for_each(pid, &settings->common.pids) {
		if (!find_allocator(*pid, settings, &address, &err) ||
		    u64map_find(&addresses, address))
			continue;
		words.failed |= !u64map_set(&addresses, address, 0);
		text_printf(&words, "-e\nmem:0x%" PRIx64 ":x\n", address);
	}
	if (addresses.count > MAX_BREAKPOINTS) {
		cli_say("these processes have %zu different allocators, and a CPU can watch %u\n"
			"  record fewer of them at a time",
			addresses.count, MAX_BREAKPOINTS);
		return STATUS_FAILED;
	}
	text_printf(&words, "-c\n1\n--period\n");
	return addresses.count && output_save(settings->common.output, &words, &err)
		       ? STATUS_DONE
		       : cli_fail(&err);
}
