$(eval $(call program,flame,$(wildcard perf-scripts/flame/*.c),libtraceevent))

FLAME_PAGE := perf-scripts/flame/page
# They become one script, in which a file may use at load time what those before it define.
FLAME_SCRIPTS := $(patsubst %,$(FLAME_PAGE)/%.js,\
	$(addprefix model/,names digits calltree recording waits profile boxes layout compare search \
		calls state scene) \
	$(addprefix view/,dom format graph tooltip table details timeline heading) viewer main)

$(B)/gen/flame-page.html: $(FLAME_PAGE)/page.html $(FLAME_PAGE)/page.css $(FLAME_SCRIPTS)
	@mkdir -p $(@D)
	@sed -e '/^@STYLE@$$/r $(FLAME_PAGE)/page.css' $(FLAME_SCRIPTS:%=-e '/^@SCRIPT@$$/r %') \
		-e '/^@STYLE@$$/d' -e '/^@SCRIPT@$$/d' $< >$@

$(B)/gen/flame-page.inc: $(B)/gen/flame-page.html
	od -An -v -tu1 $< | sed 's/[0-9]\+/&,/g' >$@

GENERATED += $(B)/gen/flame-page.inc
$(call objects,perf-scripts/flame/page.c): $(B)/gen/flame-page.inc
