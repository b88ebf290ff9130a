cmake_minimum_required(VERSION 3.21)
project(kernels C CXX)
find_package(gpuabi REQUIRED)

add_executable(program caller.c launcher.cu variables.cu functions.cu)
gpuabi_use_cc(program -rdc=true)
