LUAJIT_DIR := perfmap-gen/luajit

ifeq ($(ARCH),x86_64)
$(eval $(call program,luajit,$(filter-out %/unsupported.c,$(call sources,$(LUAJIT_DIR))),libbpf))
else
# The last two only read bytes, and are here for their unit test.
$(eval $(call program,luajit,$(addprefix $(LUAJIT_DIR)/,main.c unsupported.c discover/layout.c \
	discover/x86_64/interpreter.c)))
endif

$(eval $(call walker,$(LUAJIT_DIR)/bpf/walker.bpf.c,$(LUAJIT_DIR)/follow/follow.c))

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
