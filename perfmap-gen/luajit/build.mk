LUAJIT_DIR := perfmap-gen/luajit
LUAJIT_WALKER := $(B)/obj/$(LUAJIT_DIR)/bpf/walker.bpf.o

ifeq ($(ARCH),x86_64)
$(eval $(call program,luajit,$(filter-out %/unsupported.c,$(wildcard $(LUAJIT_DIR)/*.c)),libbpf))
else
# The last three only read bytes, and are here for their unit test.
$(eval $(call program,luajit,$(addprefix $(LUAJIT_DIR)/,main.c unsupported.c layout.c memory.c \
	interpreter_x86_64.c)))
endif

# -g gives the BTF by which libbpf finds the kernel's fields. <asm/types.h> is in a folder that
# clang does not search for this target.
BPF_FLAGS := -target bpf -ffreestanding -I. -idirafter /usr/include/x86_64-linux-gnu \
	-std=gnu11

$(LUAJIT_WALKER): $(LUAJIT_DIR)/bpf/walker_x86_64.bpf.c
	@mkdir -p $(@D)
	$(CLANG) -Wall -Wextra $(if $(WERROR),-Werror) $(BPF_FLAGS) -O2 -g \
		-fdebug-compilation-dir=. -MMD -MP -c -o $@ $<

$(call objects,$(LUAJIT_DIR)/walker.c): $(LUAJIT_WALKER)
$(call objects,$(LUAJIT_DIR)/walker.c): private ALL_CFLAGS += -DWALKER_OBJECT='"$(LUAJIT_WALKER)"'
tidy/$(LUAJIT_DIR)/walker.c: TIDY_FLAGS = -DWALKER_OBJECT='""'
tidy/$(LUAJIT_DIR)/bpf/walker_x86_64.bpf.c: TIDY_FLAGS = $(BPF_FLAGS) -Wno-missing-prototypes

# Programs that hold a LuaJIT, for the demo and the tests. Like any target, they have no sanitizer.
LUAJIT_MODULE = $(CC) $(LANGUAGE) $(WARNINGS) -O2 -g -fPIC -shared $(LUAJIT_HEADERS)
LUAJIT_HEADERS = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags luajit))

$(B)/examples/mixed.node: examples/mixed/addon.c
	@mkdir -p $(@D)
	$(LUAJIT_MODULE) -o $@ $< $(call libraries,luajit)

$(B)/tests/host.so: tests/workloads/lua/host.c
	@mkdir -p $(@D)
	$(LUAJIT_MODULE) -pthread -o $@ $<

$(B)/tests/lua-marks: $(call objects,tests/workloads/lua/marks.c) $(LIB)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIB_LIBS)

tidy/examples/mixed/addon.c tidy/tests/workloads/lua/host.c: TIDY_FLAGS = $(LUAJIT_HEADERS)

ifeq ($(ARCH),x86_64)
demo: $(B)/examples/mixed.node
TEST_PROGRAMS += $(B)/examples/mixed.node $(B)/tests/host.so $(B)/tests/lua-marks
endif
