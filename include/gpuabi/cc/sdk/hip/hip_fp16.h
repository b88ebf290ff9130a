/* Stands in for the header of this name in ROCm. */
#include <gpuabi/language/half.h>
