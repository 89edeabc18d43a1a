# `make fuzz` runs each target for FUZZ_SECONDS of processor time; FUZZ=images picks one. It needs
# `make setup SETUP=fuzz`. `make lint` keeps the targets compiling.
FUZZ ?= images meshes tables formulas scenes cameras models
FUZZ_SECONDS ?= 600
FUZZ_CC ?= clang
FUZZ_FLAGS = -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all

# The files under lib/ that are instrumented for each target. The rest come from the usual libcore.
FUZZED = base/memory base/path base/text base/utf8 io/input io/foreign
FUZZED_images = stream/image_stream image/image image/orient \
	$(addprefix io/,netpbm raster pfm flo npy png jpeg radiance)
FUZZED_meshes = $(addprefix io/,mesh_file mesh_kinds mesh_records mesh_text mesh_companions obj \
	mtl ply stl references) $(addprefix geometry/,mesh mesh_builder material polygon normals)
FUZZED_formulas = math/formula math/formula_parse $(ISAS:%=math/formula.%) trace/path_expression
FUZZED_tables = $(addprefix io/,table_reader table_groups json transform_json light_table \
	spectrum_table box_set box_coco box_voc user_text number_lines bezier_file mesh_text \
	label_lines) filter/weights filter/weights_read draw/table_marks \
	stream/row_index stream/picture_names learn/labels \
	feature/feature_set feature/panorama recon/known_views color/names
FUZZED_scenes = $(addprefix scene/,load fields track camera_rig scene shot light material layer \
	environment pipeline_state read_inline_mesh read_layers read_lights read_materials \
	read_objects read_shapes) io/json io/references color/names
FUZZED_cameras = $(addprefix io/,camera_formats camera_json camera_list camera_colmap camera_nerf \
	camera_text number_lines json) geometry/camera geometry/projection
FUZZED_models = io/safetensors $(addprefix net/,model resnet architecture net runner forward \
	convolution tensor matrix) $(addprefix learn/,classifier detector_file linear_file neighbors \
	picture_features pixel_classifier hypercolumns word_bag)

fuzzed_objects = $(patsubst %,$(BUILD)/fuzz/lib/%.o,$(FUZZED) $(FUZZED_$(1)))
FUZZ_COMPILE = $(FUZZ_CC) $(LANGUAGE) $(WARNINGS) $(CODEGEN) $(FUZZ_FLAGS) -MMD -MP -c -o $@ $<
FUZZ_WRAPPED = input_open input_close fopencookie open_memstream fclose fail_intercept assimp_read

.PHONY: fuzz fuzzers
fuzzers: $(FUZZ:%=$(BUILD)/fuzz/%)
fuzz: $(FUZZ:%=fuzz-%)

fuzz-%: $(BUILD)/fuzz/% all
	BUILD=$(abspath $(BUILD)) tests/fuzz/run.bash $* $(FUZZ_SECONDS)

$(BUILD)/fuzz/tests/%.o: tests/fuzz/%.c
	@mkdir -p $(@D)
	$(FUZZ_COMPILE)

$(BUILD)/fuzz/lib/%.o: lib/%.c
	@mkdir -p $(@D)
	$(FUZZ_COMPILE) -fsanitize=fuzzer-no-link

define FUZZ_ISA_RULE
$$(BUILD)/fuzz/lib/%.$(1).o: lib/%.simd.c
	@mkdir -p $$(@D)
	$$(FUZZ_COMPILE) $$(ISA_$(1))
endef
$(foreach isa,$(ISAS),$(eval $(call FUZZ_ISA_RULE,$(isa))))

define FUZZER_RULE
$$(BUILD)/fuzz/$(1): $$(BUILD)/fuzz/tests/$(1).o $$(BUILD)/fuzz/tests/harness.o \
		$$(BUILD)/fuzz/tests/mutate_json.o $$(call fuzzed_objects,$(1)) $$(BUILD)/libcore.a
	$$(FUZZ_CC) -pthread $$(FUZZ_FLAGS) -fsanitize=fuzzer $$(FUZZ_WRAPPED:%=-Wl,--wrap=%) \
		-Wl,--gc-sections,--as-needed -o $$@ $$^ $$(shell pkg-config --libs $$(LIBRARIES)) \
		-lembree$$(EMBREE) -lnetpbm -lm
endef
$(foreach target,$(FUZZ),$(eval $(call FUZZER_RULE,$(target))))

-include $(wildcard $(BUILD)/fuzz/tests/*.d $(BUILD)/fuzz/lib/*/*.d)
