/* The options of the tools that describe points by a network. */
#pragma once

#include "cli/cli.h"
#include "feature/net_descriptor.h"

/* Three rows of an option table, for a struct net_descriptor_settings. */
#define NET_DESCRIPTOR_OPTIONS(settings)                                            \
    { 'm', "model", "FILE", "describe by a layer of this network",                  \
      CLI_FILE(&(settings).model_path) },                                           \
        { 0, "layer", "NAME", "that layer; by default one that suits matching",     \
          CLI_TEXT(&(settings).layer) },                                            \
    {                                                                               \
        0, "input-size", "PIXELS",                                                  \
            "side of the patches that the network sees; by default its own, or 32", \
            CLI_INTEGER(&(settings).side, 2, 1024)                                  \
    }
