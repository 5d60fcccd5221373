FOLD_PLUGIN := perf-scripts/fold/plugin.c

$(eval $(call program,fold,$(filter-out $(FOLD_PLUGIN),$(wildcard perf-scripts/fold/*.c)),libtraceevent))

# Perf has a libiberty of its own, so the plugin's must stay out of sight.
all: $(B)/lib/perfmap-fold.so
$(B)/lib/perfmap-fold.so: $(call objects,$(FOLD_PLUGIN)) $(B)/obj/fold.a $(LIB)
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,--exclude-libs,ALL -o $@ $^ $(LIB_LIBS)
