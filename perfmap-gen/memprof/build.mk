$(eval $(call program,memprof,$(call sources,perfmap-gen/memprof),))
