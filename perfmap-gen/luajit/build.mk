LUAJIT_DIR := perfmap-gen/luajit

LUAJIT_OTHER_CPU := $(if $(filter aarch64,$(ARCH)),x86_64,arm64)
LUAJIT_SOURCES := $(foreach source,$(call sources,$(LUAJIT_DIR)), \
	$(if $(findstring /$(LUAJIT_OTHER_CPU)/,$(source)),,$(source)))

$(eval $(call program,luajit,$(LUAJIT_SOURCES),libbpf))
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

tidy/examples/mixed/addon.c tidy/tests/workloads/lua/host.c tidy/tests/workloads/lua/main_thread_gone.c: \
	 TIDY_FLAGS = $(LUAJIT_HEADERS)

demo: $(B)/examples/mixed.node
TEST_PROGRAMS += $(B)/examples/mixed.node $(B)/tests/host.so $(B)/tests/lua-marks
