# A picture with enough detail to be found by.
pgmnoise -randomseed 1 24 20 | pamscale -filter=triangle 4
