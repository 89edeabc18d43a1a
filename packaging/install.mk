# Installing and packaging.
.PHONY: install uninstall

COMPLETIONS = $(DESTDIR)$(PREFIX)/share/bash-completion/completions
MANUAL = $(DESTDIR)$(PREFIX)/share/man

install: all
	install -d "$(DESTDIR)$(PREFIX)/bin" "$(COMPLETIONS)"
	install $(TOOLS) "$(DESTDIR)$(PREFIX)/bin"
	for section in 1 5 7; do \
		install -D -m 644 -t "$(MANUAL)/man$$section" man/*.$$section || exit; done
	for name in $(NAMES); do \
		$(BUILD)/bin/$$name --describe bash >"$(COMPLETIONS)/$$name" || exit; done

uninstall:
	for name in $(NAMES); do rm -f "$(DESTDIR)$(PREFIX)/bin/$$name" "$(COMPLETIONS)/$$name"; done
	for page in $(notdir $(wildcard man/*)); do rm -f "$(MANUAL)/man$${page##*.}/$$page"; done
