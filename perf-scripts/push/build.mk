PUSH_SOURCES := $(call sources,perf-scripts/push) $(PPROF_SOURCE)
$(eval $(call program,push,$(PUSH_SOURCES),libcurl libprotobuf-c zlib))
$(call objects,perf-scripts/push/upload.c): $(PPROF_SOURCE)
