EXPORT_SOURCES := $(call sources,perf-scripts/export) $(PPROF_SOURCE)
$(eval $(call program,export,$(EXPORT_SOURCES),libtraceevent libprotobuf-c zlib))
$(call objects,perf-scripts/export/pprof.c): $(PPROF_SOURCE)
