# The pictures that the documentation shows, from the repository's own scenes.
.PHONY: gallery front-picture

WITH_TOOLS = PATH="$(abspath $(BUILD))/bin:$$PATH"

front-picture: all
	$(WITH_TOOLS) scripts/front-picture docs/gallery/front.jpg

gallery: front-picture
	$(WITH_TOOLS) scripts/raster-gallery
	$(WITH_TOOLS) scripts/plot-solvers docs/gallery/solvers.png
	for name in alcove glass solids focus; do $(BUILD)/bin/raytrace docs/scenes/$$name.json \
		--samples 96 --denoise -o docs/gallery/$$name.jpg || exit; done
	$(BUILD)/bin/radiosity docs/scenes/daylight.json --rays 400 --min-size 0.006 \
		-l $(BUILD)/day.hdr -o $(BUILD)/day.obj
	$(BUILD)/bin/campath --eye 1.7,1.35,2.85 --target -0.45,0.85,0 --fov 52 -s 640x420 | \
		$(BUILD)/bin/objrender -c - -b '#dfe8ff' $(BUILD)/day.obj -o docs/gallery/radiosity.jpg
