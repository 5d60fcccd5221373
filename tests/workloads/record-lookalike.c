/* Exports what Node's addons link to, holds the string SIGN, and runs code of its perf map. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef SIGN
#define SIGN "BUN_JSC_"
#endif

/* A jump to itself. */
#ifdef __aarch64__
static const char loop[] = { 0, 0, 0, 0x14 };
#else
static const char loop[] = "\xeb\xfe";
#endif

void node_module_register(void);

void node_module_register(void)
{
	puts(SIGN);
}

int main(void)
{
	char *code = mmap(NULL, sizeof(loop), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[32];
	FILE *map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "w");
	if (code == MAP_FAILED || !map)
		return 1;
	memcpy(code, loop, sizeof(loop));
	__builtin___clear_cache(code, code + sizeof(loop));
	fprintf(map, "%p %zx spinning\n", (void *)code, sizeof(loop));
	fclose(map);
	puts("ready");
	fflush(stdout);
	((void (*)(void))code)();
}
