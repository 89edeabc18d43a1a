/* Private to the strip driver: how source.c ends the lifetimes that frame.c keeps. */
#pragma once

void scratch_release(void);
