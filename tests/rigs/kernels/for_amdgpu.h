// What a kernel's source needs in order to compile to an AMD code object with clang alone.
#pragma once

#define __global__ __attribute__((global))

struct Index {
    unsigned x, y, z;
};

#define INDEX(builtin)                                                                             \
    Index {                                                                                        \
        __builtin_amdgcn_##builtin##_x(), __builtin_amdgcn_##builtin##_y(),                        \
            __builtin_amdgcn_##builtin##_z()                                                       \
    }

#define threadIdx INDEX(workitem_id)
#define blockIdx INDEX(workgroup_id)
#define blockDim INDEX(workgroup_size)
// AMD's grid counts threads.
#define gridDim                                                                                    \
    Index {                                                                                        \
        INDEX(grid_size).x / blockDim.x, INDEX(grid_size).y / blockDim.y,                          \
            INDEX(grid_size).z / blockDim.z                                                        \
    }
