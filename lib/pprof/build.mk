# The generated reader and writer of pprof's messages. A program adds PPROF_SOURCE to its own.
PPROF_SOURCE := $(B)/gen/pprof.pb-c.c

$(PPROF_SOURCE) $(B)/gen/pprof.pb-c.h &: lib/pprof/pprof.proto
	@mkdir -p $(@D)
	protoc-c --proto_path=$(<D) --c_out=$(@D) $<

GENERATED += $(B)/gen/pprof.pb-c.h
$(call objects,$(PPROF_SOURCE)): private ALL_CFLAGS += -w
