/* Stands in for the header of this name in CUDA's toolkit. */
#ifndef CU_COMPLEX_H_
#define CU_COMPLEX_H_

#include <gpuabi/language/complex_numbers.h>

GPUABI_COMPLEX_NUMBERS(cu)

#endif
