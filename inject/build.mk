INJECT_SOURCES := $(wildcard inject/*.c)
AGENT := $(B)/obj/inject/agent.so

ifeq ($(ARCH),x86_64)
$(eval $(call program,inject,$(filter-out inject/unsupported.c,$(INJECT_SOURCES)),jansson))
LIBS_inject += -lwslay
else
$(eval $(call program,inject,inject/main.c inject/unsupported.c))
endif

# The agent runs on whichever libc the target has, so it names none, and is built without the
# hardening and instrumentation that would tie it to ours. The linker keeps only what it uses of lib/.
AGENT_SOURCES := $(wildcard inject/agent/*.c) $(addprefix lib/,base/hash.c base/span.c base/text.c \
	base/vec.c map/journal.c map/map.c)
AGENT_CFLAGS := -O2 -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections \
	-fno-omit-frame-pointer -fno-stack-protector -U_FORTIFY_SOURCE

$(B)/obj/agent/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(AGENT_CFLAGS) -MMD -MP -c -o $@ $<

$(AGENT): $(patsubst %.c,$(B)/obj/agent/%.o,$(AGENT_SOURCES))
	@mkdir -p $(@D)
	$(CC) -shared -nostdlib -o $@ $^ \
		-Wl,--gc-sections,--build-id,--hash-style=both,-z,now,-z,relro,-z,nodelete,-z,noexecstack

$(B)/obj/inject/embedded.o: $(AGENT) $(wildcard inject/agent/*.js)
$(B)/obj/inject/embedded.o: private ALL_CFLAGS += -Wa,-I$(dir $(AGENT)) -fno-lto
