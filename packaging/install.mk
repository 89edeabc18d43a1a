# Installing and packaging.
.PHONY: install uninstall dist deb try-debian try-aarch64

VERSION := $(shell sed -n 's/.*define LIGHTPIPE_VERSION "\(.*\)"/\1/p' lib/base/common.h)
SHELL_FILES += packaging/make-deb $(wildcard packaging/try-*)

ZSH_FOLDER ?= site-functions
SHARE = $(DESTDIR)$(PREFIX)/share
PROGRAMS = $(DESTDIR)$(PREFIX)/bin
FOR_BASH = $(SHARE)/bash-completion/completions
FOR_ZSH = $(SHARE)/zsh/$(ZSH_FOLDER)
FOR_FISH = $(SHARE)/fish/vendor_completions.d
PAGE_SECTIONS = 1 5 7
DOCUMENTS = README.md CHANGELOG.md $(shell find docs -type f ! -name '*.mk')

# `man -k` reads an index. A package manager keeps its own up to date.
INDEX_PAGES = $(if $(DESTDIR),,! command -v mandb >/dev/null || mandb --quiet "$(SHARE)/man" || :)

install: all
	install -d "$(PROGRAMS)" "$(FOR_BASH)" "$(FOR_ZSH)" "$(FOR_FISH)"
	@install $(TOOLS) "$(PROGRAMS)"
	@for section in $(PAGE_SECTIONS); do \
		install -D -m 644 -t "$(SHARE)/man/man$$section" man/*.$$section || exit; done
	@umask 022; for name in $(NAMES); do \
		$(BUILD)/bin/$$name --describe bash >"$(FOR_BASH)/$$name" && \
		$(BUILD)/bin/$$name --describe zsh >"$(FOR_ZSH)/_$$name" && \
		$(BUILD)/bin/$$name --describe fish >"$(FOR_FISH)/$$name.fish" || exit; done
	@for file in $(DOCUMENTS); do \
		install -D -m 644 $$file "$(SHARE)/doc/lightpipe/$$file" || exit; done
	$(INDEX_PAGES)

uninstall:
	@for name in $(NAMES); do rm -f "$(PROGRAMS)/$$name" "$(FOR_BASH)/$$name" \
		"$(FOR_ZSH)/_$$name" "$(FOR_FISH)/$$name.fish" || exit; done
	@for page in $(notdir $(wildcard man/*)); do \
		rm -f "$(SHARE)/man/man$${page##*.}/$$page" || exit; done
	@for file in $(DOCUMENTS); do rm -f "$(SHARE)/doc/lightpipe/$$file" || exit; done
	[ ! -d "$(SHARE)/doc/lightpipe" ] || find "$(SHARE)/doc/lightpipe" -type d -empty -delete
	$(INDEX_PAGES)

# The same sources give the same bytes, with or without git. Files are dated by the last commit, or
# in an unpacked tarball as they were.
SOURCES = .ci .clang-format .clang-tidy .gitignore CHANGELOG.md Makefile README.md packages.txt \
	docs lib man packaging scripts tests tools
SOURCE_DATE_EPOCH ?= $(shell [ -e .git ] && git log -1 --format=%ct || stat -c %Y Makefile)
TARBALL ?= $(BUILD)/lightpipe-$(VERSION).tar.gz

dist:
	@mkdir -p "$(dir $(TARBALL))"
	tar --create --gzip --file "$(TARBALL)" --transform 's,^,lightpipe-$(VERSION)/,S' \
		--exclude __pycache__ --exclude '.*_cache' --sort name --mode go=rX --owner 0 --group 0 \
		--numeric-owner --mtime @$(SOURCE_DATE_EPOCH) $(SOURCES)

deb: all
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR=$(abspath $(BUILD))/deb/debian/lightpipe PREFIX=/usr \
		ZSH_FOLDER=vendor-completions
	SOURCE_DATE_EPOCH=$(SOURCE_DATE_EPOCH) packaging/make-deb $(BUILD)/deb $(VERSION) $(BUILD)

# Each takes minutes, so neither is part of `make check`.
try-debian: dist deb
	packaging/try-debian $(BUILD)/debian $(TARBALL) $(BUILD)/lightpipe_$(VERSION)_*.deb

try-aarch64:
	packaging/try-aarch64 $(BUILD)/aarch64
