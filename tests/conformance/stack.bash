# shellcheck shell=bash
# A picture, and the same out of focus.
pgmnoise -randomseed 1 100 80 | pamscale 3 | tee stack.pgm
imgsmooth stack.pgm
