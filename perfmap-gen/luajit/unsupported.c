/* Stands in for the rest of the program on a CPU whose interpreter we cannot read. */
#include "perfmap-gen/luajit/settings.h"

#include "lib/cli/message.h"

int print_map(const struct settings *settings)
{
	(void)settings;
	cli_say("a running LuaJIT can be read on x86-64 only\n"
		"  recordings made there can be resolved here, and so can memprof's streams");
	return STATUS_FAILED;
}

int follow_luajit(const struct settings *settings)
{
	return print_map(settings);
}

int print_stacks(const struct settings *settings)
{
	return print_map(settings);
}

int print_alloc_event(const struct settings *settings)
{
	return print_map(settings);
}
