# Ports a file from the CUDA runtime.
s/cuda_runtime\.h/gpuabi.h/
s/\bcuda([A-Z])/gpu\1/g
