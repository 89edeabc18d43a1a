# shellcheck shell=bash
campath --orbit 6 --size 64x48 gears.obj
