"""gpuabi bench on the HIP runtime and the stand-in that the environment names."""

import os

from harness import BenchTest, main

HIP = {"BACKENDS": "hip", "HIP_LIBRARY": os.environ["GPUABI_HIP_LIBRARY"]}


class Hip(BenchTest):
    def test_hip_is_compared_with_the_runtime_in_use(self):
        report = self.compare_all(HIP, ["hipMemcpyAsync", "hipMemcpy2DAsync", "hipMemcpy3DAsync"])
        self.assertEqual(report["vendor_library"], HIP["HIP_LIBRARY"])


if __name__ == "__main__":
    main()
