/* Where a part of a split video lies in the whole. Tools count their frames from 0; this is added
 * where a number is shown, looked up in a table, or seeds random numbers. */
#pragma once

/* LIGHTPIPE_FIRST_FRAME, or 0. */
long first_frame(void);
