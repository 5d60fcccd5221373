$(eval $(call program,lua,$(call sources,perfmap-gen/lua),libbpf))
$(eval $(call walker,perfmap-gen/lua/bpf/walker.bpf.c,perfmap-gen/lua/follow.c))

TEST_PROGRAMS += $(B)/tests/lua-host

# A program with several states and threads, which links Debian's Lua in and is then stripped.
$(B)/tests/lua-host: tests/workloads/puc/host.c
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(LDFLAGS) -O2 -s -pthread -o $@ $< -l:liblua5.4.a -lm
