#include "inject/embedded.h"

#define EMBED(name, path)                                                             \
	__asm__(".pushsection .rodata\n" #name "_start: .incbin \"" path "\"\n" #name \
		"_end:\n.popsection");                                                \
	extern const char name##_start[] __attribute__((visibility("hidden")));       \
	extern const char name##_end[] __attribute__((visibility("hidden")))

EMBED(agent, "agent.so");
EMBED(loader, "inject/preload/loader.js");
EMBED(evaluation, "inject/inspector/evaluate.js");

struct span embedded_agent(void)
{
	return span_between(agent_start, agent_end);
}

struct span embedded_loader(void)
{
	return span_between(loader_start, loader_end);
}

struct span embedded_evaluation(void)
{
	return span_between(evaluation_start, evaluation_end);
}
