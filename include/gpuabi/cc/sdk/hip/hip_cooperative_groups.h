/* Stands in for the header of this name in ROCm. */
#include <gpuabi/language/group_algorithms.h>
