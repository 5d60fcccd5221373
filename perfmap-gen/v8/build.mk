$(eval $(call program,v8,$(call sources,perfmap-gen/v8),libbpf))
$(eval $(call walker,perfmap-gen/v8/bpf/walker.bpf.c,perfmap-gen/v8/follow/follow.c))
