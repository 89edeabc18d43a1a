# A new file in tools/, lib/ or tests/unit/ needs no edit here.
-include config.mk
PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O3 -g
SETUP ?= build check
DATA ?= ../shared/data
JOBS ?= $(shell nproc)
AVX512 ?= yes
EMBREE ?= $(if $(wildcard /usr/include/embree4),4,3)

# `make setup check` must install before it compiles, so each goal gets a make of its own.
ifneq ($(and $(filter setup clean,$(MAKECMDGOALS)),$(word 2,$(MAKECMDGOALS))),)
.NOTPARALLEL:
.PHONY: $(MAKECMDGOALS)
$(MAKECMDGOALS):
	@$(MAKE) --no-print-directory $@
else

ifeq ($(MAKELEVEL)$(filter -j%,$(MAKEFLAGS)),$(MAKELEVEL))
MAKEFLAGS += -j$(JOBS)
endif

LIBRARIES = libpng libjpeg libexif jansson fftw3f freetype2 epoxy qhull_r expat zlib
WARNINGS = -Wall -Wextra -Wshadow -Wformat=2 -Wvla -Wstrict-prototypes -Wmissing-prototypes
# Expanded once, and in silence, since `make setup` runs before the libraries are there.
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -DEMBREE=$(EMBREE) $(if $(filter no,$(AVX512)),-DNO_AVX512) \
	-Ilib $(shell pkg-config --cflags $(LIBRARIES) 2>/dev/null)
CODEGEN = -pthread -fno-math-errno -fno-trapping-math -ffp-contract=fast \
	-ffunction-sections -fdata-sections
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(CODEGEN) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<
LINK = $(CC) -pthread $(CFLAGS) $(LDFLAGS) -Wl,--gc-sections,--as-needed -o $@ $^ \
	$(shell pkg-config --libs $(LIBRARIES)) -lembree$(EMBREE) -lnetpbm -lm

X86_ISAS = avx2 $(if $(filter no,$(AVX512)),,avx512)
ISAS := base $(if $(findstring x86_64,$(shell $(CC) -dumpmachine)),$(X86_ISAS))
ISA_base = -DISA=base -DVECTOR_BYTES=16
ISA_avx2 = -DISA=avx2 -DVECTOR_BYTES=32 -march=x86-64-v3
ISA_avx512 = -DISA=avx512 -DVECTOR_BYTES=64 -march=x86-64-v4

SIMD_SOURCES = $(wildcard lib/*/*.simd.c)
PLAIN_SOURCES = $(filter-out $(SIMD_SOURCES),$(wildcard lib/*/*.c))
OBJECTS = $(PLAIN_SOURCES:%.c=$(BUILD)/%.o) \
	$(foreach isa,$(ISAS),$(SIMD_SOURCES:%.simd.c=$(BUILD)/%.$(isa).o))
NAMES = $(basename $(notdir $(wildcard tools/*.c)))
TOOLS = $(NAMES:%=$(BUILD)/bin/%)
UNITS = $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/*.c))
C_FILES = $(wildcard lib/*/*.[ch] tools/*.c tests/*/*.[ch])
SHELL_FILES = .ci/run $(filter-out %.py,$(wildcard scripts/* tests/*.bats tests/*.bash tests/*/*.bash))
PYTHON_FILES = $(wildcard tests/bench/*.py scripts/*.py)

.PHONY: all check units warnings lint format man bench demo setup clean
.SECONDARY:
.DELETE_ON_ERROR:

all: $(TOOLS)

units: $(UNITS)

$(BUILD)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(COMPILE)

define ISA_RULE
$$(BUILD)/%.$(1).o: %.simd.c Makefile
	@mkdir -p $$(@D)
	$$(COMPILE) $$(ISA_$(1))
endef
$(foreach isa,$(ISAS),$(eval $(call ISA_RULE,$(isa))))

$(BUILD)/libcore.a: $(OBJECTS)
	@rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/bin/%: $(BUILD)/tools/%.o $(BUILD)/libcore.a
	@mkdir -p $(@D)
	$(LINK)

$(BUILD)/unit/%: $(BUILD)/tests/unit/%.o $(BUILD)/libcore.a
	@mkdir -p $(@D)
	$(LINK)

check: all units
	@BUILD=$(abspath $(BUILD)) JOBS=$(JOBS) scripts/run-tests $(or $(TESTS),tests/*.bats)

lint: $(patsubst %,$(BUILD)/%.tidy,$(filter %.c,$(C_FILES)))
	clang-format --dry-run --Werror $(C_FILES)
	shellcheck -x $(SHELL_FILES)
	flake8 --max-line-length 100 $(PYTHON_FILES)
	mypy --strict --ignore-missing-imports --cache-dir $(BUILD)/mypy $(PYTHON_FILES)

# At its default depth the analyser spends six times as long, going round pixel loops.
ANALYSER = -Xclang -analyzer-config -Xclang max-nodes=10000
$(BUILD)/%.tidy: % .clang-tidy $(filter %.h,$(C_FILES))
	@mkdir -p $(@D)
	clang-tidy --quiet $< -- $(LANGUAGE) $(ANALYSER) \
		$(if $(filter %.simd.c,$<),$(ISA_base)) 2>/dev/null
	@touch $@

# Clang's warnings for the source, without the time that its code would take.
warnings: $(patsubst %,$(BUILD)/%.warnings,$(wildcard lib/*/*.c tools/*.c))

CLANG_CHECK = clang -fsyntax-only -Werror $(LANGUAGE) $(WARNINGS) $<
$(BUILD)/%.warnings: % $(filter %.h,$(C_FILES))
	@mkdir -p $(@D)
	$(CLANG_CHECK) $(if $(filter %.simd.c,$<),$(ISA_base) && $(CLANG_CHECK) $(ISA_$(lastword $(ISAS))))
	@touch $@

format:
	clang-format -i $(C_FILES)

# Rewrites the generated sections of each manual page from its tool's option table.
man: all
	@for name in $(NAMES); do \
		scripts/refresh-man $(BUILD)/bin/$$name man/$$name.1 >$(BUILD)/page && \
		cp $(BUILD)/page man/$$name.1 || exit; done

# Blender's module asks for an older NumPy than it needs, and is built for few versions of Python.
$(BUILD)/venv/ready: tests/bench/requirements.txt
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet -r $<
	$(@D)/bin/pip install --quiet --no-deps bpy || echo "Blender Cycles is left out" >&2
	@touch $@

bench: all $(BUILD)/venv/ready
	PATH=$(abspath $(BUILD))/bin:$$PATH $(BUILD)/venv/bin/python tests/bench/run.py \
		--data $(DATA) $(ONLY)

demo: all
	$(BUILD)/bin/objrender --view 20,45 docs/scenes/gears.obj | \
		$(BUILD)/bin/imgsmooth --sigma 0.5 | \
		$(BUILD)/bin/imgharris -o demo.png
	@echo "See demo.png"

setup:
	@scripts/install-packages $(SETUP)

clean:
	rm -rf $(BUILD) demo.png

include $(wildcard packaging/*.mk docs/*.mk tests/*/*.mk)
-include $(wildcard $(BUILD)/lib/*/*.d $(BUILD)/tools/*.d $(BUILD)/tests/*/*.d)
endif
