/* K-means over descriptors of whole numbers. */
#pragma once

#include "feature/nearest.h"

/* Starts from evenly spaced samples, of which there must be `count` or more. */
struct packed_descriptors descriptor_means(struct descriptor_subset samples, int count, int rounds);
