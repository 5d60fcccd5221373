FOLD_PLUGIN := perf-scripts/fold/plugin.c

$(eval $(call program,fold,$(filter-out $(FOLD_PLUGIN),$(wildcard perf-scripts/fold/*.c)),libtraceevent))

# Perf has a libiberty of its own, so the plugin's must stay out of sight.
all: $(B)/lib/perfmap-fold.so
$(B)/lib/perfmap-fold.so: $(call objects,$(FOLD_PLUGIN)) $(B)/obj/fold.a $(LIB)
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,--exclude-libs,ALL -o $@ $^ $(LIB_LIBS)

TEST_PROGRAMS += $(B)/tests/fold/compose $(B)/tests/fold/native

$(B)/tests/fold/compose: $(call objects,tests/workloads/fold/compose.c) $(LIB)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIB_LIBS)

$(B)/tests/fold/native: tests/workloads/fold/native.cc
	@mkdir -p $(@D)
	$(CXX) -O0 -Wall -fno-omit-frame-pointer -pthread -o $@ $<
