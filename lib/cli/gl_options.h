/* The options that the OpenGL tools share. */
#pragma once

#include "cli/cli.h"
#include "gl/program.h"

extern int gl_device;

/* Prints the table of devices, and exits. */
void cli_list_devices(const char *unused);

#define GL_OPTIONS                                                                            \
    { 0, "set", "NAME=NUMBERS", "give a uniform its value; matrices go by rows",              \
      CLI_CALL(program_add_value) },                                                          \
        { 0, "texture", "NAME=FILE", "give a sampler2D its picture",                          \
          CLI_CALL(program_add_texture) },                                                    \
        { 0, "device", "N", "use this row of --list-devices (default: the first that works)", \
          CLI_INTEGER(&gl_device, 0, 63) },                                                   \
    {                                                                                         \
        0, "list-devices", NULL, "print the OpenGL devices, GPUs first, and do nothing else", \
            CLI_CALL(cli_list_devices)                                                        \
    }
