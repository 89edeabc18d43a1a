# shellcheck shell=bash
objrender --background none --camera orbit gears.obj
