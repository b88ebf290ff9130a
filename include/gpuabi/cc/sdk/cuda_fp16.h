/* Stands in for the header of this name in CUDA's toolkit. */
#include <gpuabi/language/half.h>
