#include "driver/edition.h"

const rig::cuda::Edition rig::cuda::edition{.version = DRIVER_VERSION, .isStub = IS_STUB};
