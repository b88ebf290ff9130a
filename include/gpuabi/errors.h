/* Error codes, and the calls that explain them. */
#ifndef GPUABI_ERRORS_H
#define GPUABI_ERRORS_H

#include "types.h"

/** The result of a call. The codes are the CUDA runtime's; those from 2000 to 2999 are our own. */
typedef enum gpuError GPUABI_ENUM_BASE {
    gpuSuccess = 0,                               /**< no error */
    gpuErrorInvalidValue = 1,                     /**< an argument is invalid */
    gpuErrorMemoryAllocation = 2,                 /**< out of memory */
    gpuErrorInitializationError = 3,              /**< the driver could not be initialized */
    gpuErrorCudartUnloading = 4,                  /**< the process is exiting */
    gpuErrorProfilerDisabled = 5,                 /**< the profiler is disabled */
    gpuErrorProfilerNotInitialized = 6,           /**< the profiler is not initialized */
    gpuErrorProfilerAlreadyStarted = 7,           /**< the profiler is already running */
    gpuErrorProfilerAlreadyStopped = 8,           /**< the profiler is not running */
    gpuErrorInvalidConfiguration = 9,             /**< the device cannot run this launch shape */
    gpuErrorInvalidPitchValue = 12,               /**< a pitch is out of range */
    gpuErrorInvalidSymbol = 13,                   /**< not a device symbol */
    gpuErrorInvalidHostPointer = 16,              /**< not a valid host pointer */
    gpuErrorInvalidDevicePointer = 17,            /**< not a valid device pointer */
    gpuErrorInvalidTexture = 18,                  /**< not a valid texture */
    gpuErrorInvalidTextureBinding = 19,           /**< not a valid texture binding */
    gpuErrorInvalidChannelDescriptor = 20,        /**< not a valid channel descriptor */
    gpuErrorInvalidMemcpyDirection = 21,          /**< not a valid copy direction */
    gpuErrorAddressOfConstant = 22,               /**< a constant's address cannot be taken */
    gpuErrorTextureFetchFailed = 23,              /**< a texture could not be read */
    gpuErrorTextureNotBound = 24,                 /**< the texture is not bound */
    gpuErrorSynchronizationError = 25,            /**< a synchronization failed */
    gpuErrorInvalidFilterSetting = 26,            /**< the texture cannot use this filter */
    gpuErrorInvalidNormSetting = 27,              /**< the texture cannot be read as normalized */
    gpuErrorMixedDeviceExecution = 28,            /**< real and emulated execution were mixed */
    gpuErrorNotYetImplemented = 31,               /**< the driver does not implement this */
    gpuErrorMemoryValueTooLarge = 32,             /**< a device address exceeds 32 bits */
    gpuErrorStubLibrary = 34,                     /**< the driver is a link-time stub */
    gpuErrorInsufficientDriver = 35,              /**< the driver is too old */
    gpuErrorCallRequiresNewerDriver = 36,         /**< this call needs a newer driver */
    gpuErrorInvalidSurface = 37,                  /**< not a valid surface */
    gpuErrorDuplicateVariableName = 43,           /**< two device variables share a name */
    gpuErrorDuplicateTextureName = 44,            /**< two textures share a name */
    gpuErrorDuplicateSurfaceName = 45,            /**< two surfaces share a name */
    gpuErrorDevicesUnavailable = 46,              /**< the device is busy or unavailable */
    gpuErrorIncompatibleDriverContext = 49,       /**< the current context cannot be used */
    gpuErrorMissingConfiguration = 52,            /**< the launch has no configuration */
    gpuErrorPriorLaunchFailure = 53,              /**< an earlier launch failed */
    gpuErrorLaunchMaxDepthExceeded = 65,          /**< device-side launches nest too deeply */
    gpuErrorLaunchFileScopedTex = 66,             /**< a child kernel uses a file-scope texture */
    gpuErrorLaunchFileScopedSurf = 67,            /**< a child kernel uses a file-scope surface */
    gpuErrorSyncDepthExceeded = 68,               /**< a device-side wait nests too deeply */
    gpuErrorLaunchPendingCountExceeded = 69,      /**< too many device-side launches are pending */
    gpuErrorInvalidDeviceFunction = 98,           /**< no such function on this device */
    gpuErrorNoDevice = 100,                       /**< no usable device was found */
    gpuErrorInvalidDevice = 101,                  /**< not a valid device */
    gpuErrorDeviceNotLicensed = 102,              /**< the device has no license */
    gpuErrorSoftwareValidityNotEstablished = 103, /**< the driver failed its self-test */
    gpuErrorStartupFailure = 127,                 /**< the vendor's runtime failed to start */
    gpuErrorInvalidKernelImage = 200,             /**< not a valid kernel image */
    gpuErrorDeviceUninitialized = 201,            /**< not a valid context */
    gpuErrorMapBufferObjectFailed = 205,          /**< the buffer could not be mapped */
    gpuErrorUnmapBufferObjectFailed = 206,        /**< the buffer could not be unmapped */
    gpuErrorArrayIsMapped = 207,                  /**< the array is still mapped */
    gpuErrorAlreadyMapped = 208,                  /**< the resource is already mapped */
    gpuErrorNoKernelImageForDevice = 209,         /**< no kernel image suits this device */
    gpuErrorAlreadyAcquired = 210,                /**< the resource is already acquired */
    gpuErrorNotMapped = 211,                      /**< the resource is not mapped */
    gpuErrorNotMappedAsArray = 212,               /**< the resource is not mapped as an array */
    gpuErrorNotMappedAsPointer = 213,             /**< the resource is not mapped as a pointer */
    gpuErrorECCUncorrectable = 214,               /**< device memory has an uncorrectable error */
    gpuErrorUnsupportedLimit = 215,               /**< the device has no such limit */
    gpuErrorDeviceAlreadyInUse = 216,             /**< another thread holds the device */
    gpuErrorPeerAccessUnsupported = 217,          /**< the devices cannot access each other */
    gpuErrorInvalidPtx = 218,                     /**< the PTX did not compile */
    gpuErrorInvalidGraphicsContext = 219,         /**< not a valid graphics context */
    gpuErrorNvlinkUncorrectable = 220,            /**< an NVLink has an uncorrectable error */
    gpuErrorJitCompilerNotFound = 221,            /**< a run-time compiler is missing */
    gpuErrorUnsupportedPtxVersion = 222,          /**< the PTX is newer than the driver */
    gpuErrorJitCompilationDisabled = 223,         /**< compiling PTX is disabled */
    gpuErrorUnsupportedExecAffinity = 224,        /**< the device lacks this execution affinity */
    gpuErrorInvalidSource = 300,                  /**< not valid kernel source */
    gpuErrorFileNotFound = 301,                   /**< the file was not found */
    gpuErrorSharedObjectSymbolNotFound = 302,     /**< a shared object lacks a symbol */
    gpuErrorSharedObjectInitFailed = 303,         /**< a shared object failed to start */
    gpuErrorOperatingSystem = 304,                /**< a system call failed */
    gpuErrorInvalidResourceHandle = 400,          /**< not a valid handle */
    gpuErrorIllegalState = 401,                   /**< the object's state does not allow this */
    gpuErrorSymbolNotFound = 500,                 /**< no such name or address */
    gpuErrorNotReady = 600,                       /**< the work has not finished yet */
    gpuErrorIllegalAddress = 700,                 /**< the device accessed an illegal address */
    gpuErrorLaunchOutOfResources = 701,           /**< the launch needs too many resources */
    gpuErrorLaunchTimeout = 702,                  /**< a kernel ran past its time limit */
    gpuErrorLaunchIncompatibleTexturing = 703,    /**< the launch's texturing mode does not fit */
    gpuErrorPeerAccessAlreadyEnabled = 704,       /**< peer access is already enabled */
    gpuErrorPeerAccessNotEnabled = 705,           /**< peer access is not enabled */
    gpuErrorSetOnActiveProcess = 708,             /**< too late: the device is already in use */
    gpuErrorContextIsDestroyed = 709,             /**< the context has been destroyed */
    gpuErrorAssert = 710,                         /**< an assertion failed in a kernel */
    gpuErrorTooManyPeers = 711,                   /**< the device has no room for another peer */
    gpuErrorHostMemoryAlreadyRegistered = 712,    /**< the memory is already registered */
    gpuErrorHostMemoryNotRegistered = 713,        /**< the memory is not registered */
    gpuErrorHardwareStackError = 714,             /**< a kernel overran or damaged its stack */
    gpuErrorIllegalInstruction = 715,             /**< a kernel ran an illegal instruction */
    gpuErrorMisalignedAddress = 716,              /**< a kernel used a misaligned address */
    gpuErrorInvalidAddressSpace = 717,            /**< a kernel used the wrong address space */
    gpuErrorInvalidPc = 718,                      /**< a kernel jumped to a bad address */
    gpuErrorLaunchFailure = 719,                  /**< a kernel failed while running */
    gpuErrorCooperativeLaunchTooLarge = 720,      /**< a cooperative launch has too many blocks */
    gpuErrorNotPermitted = 800,                   /**< the operation is not permitted */
    gpuErrorNotSupported = 801,                   /**< the operation is not supported */
    gpuErrorSystemNotReady = 802,                 /**< the driver's services are not ready */
    gpuErrorSystemDriverMismatch = 803,           /**< the driver and its kernel module differ */
    gpuErrorCompatNotSupportedOnDevice = 804,     /**< the device lacks forward compatibility */
    gpuErrorMpsConnectionFailed = 805,            /**< the MPS server cannot be reached */
    gpuErrorMpsRpcFailure = 806,                  /**< a request to the MPS server failed */
    gpuErrorMpsServerNotReady = 807,              /**< the MPS server is not ready */
    gpuErrorMpsMaxClientsReached = 808,           /**< the MPS server has too many clients */
    gpuErrorMpsMaxConnectionsReached = 809,       /**< the MPS server has too many connections */
    gpuErrorMpsClientTerminated = 810,            /**< the MPS server ended this client */
    gpuErrorCdpNotSupported = 811,                /**< dynamic parallelism is not available */
    gpuErrorCdpVersionMismatch = 812,             /**< versions of dynamic parallelism are mixed */
    gpuErrorStreamCaptureUnsupported = 900,       /**< not allowed while capturing */
    gpuErrorStreamCaptureInvalidated = 901,       /**< an earlier error ended the capture */
    gpuErrorStreamCaptureMerge = 902,             /**< this would merge two captures */
    gpuErrorStreamCaptureUnmatched = 903,         /**< the capture began in another stream */
    gpuErrorStreamCaptureUnjoined = 904,          /**< a branch of the capture was not joined */
    gpuErrorStreamCaptureIsolation = 905,         /**< a dependency would leave the capture */
    gpuErrorStreamCaptureImplicit = 906,          /**< the null stream would wait for a capture */
    gpuErrorCapturedEvent = 907,                  /**< the event was recorded in a capture */
    gpuErrorStreamCaptureWrongThread = 908,       /**< the capture began on another thread */
    gpuErrorTimeout = 909,                        /**< the wait timed out */
    gpuErrorGraphExecUpdateFailure = 910,         /**< the graph cannot be updated this way */
    gpuErrorExternalDevice = 911,                 /**< an external device reported an error */
    gpuErrorInvalidClusterSize = 912,             /**< not a valid cluster size */
    gpuErrorUnknown = 999,                        /**< unknown error */
    gpuErrorForkedProcess = 2000,                 /**< the process was forked after start-up */
    gpuErrorCompilationFailed = 2001,             /**< the kernel source did not compile */
    gpuErrorApiFailureBase = 10000,               /**< the driver failed in an unlisted way */

    /* The names that HIP and the CUDA driver API use for the same codes. */
    gpuErrorOutOfMemory = gpuErrorMemoryAllocation,
    gpuErrorNotInitialized = gpuErrorInitializationError,
    gpuErrorDeinitialized = gpuErrorCudartUnloading,
    gpuErrorInvalidImage = gpuErrorInvalidKernelImage,
    gpuErrorInvalidContext = gpuErrorDeviceUninitialized,
    gpuErrorMapFailed = gpuErrorMapBufferObjectFailed,
    gpuErrorUnmapFailed = gpuErrorUnmapBufferObjectFailed,
    gpuErrorNoBinaryForGpu = gpuErrorNoKernelImageForDevice,
    gpuErrorECCNotCorrectable = gpuErrorECCUncorrectable,
    gpuErrorContextAlreadyInUse = gpuErrorDeviceAlreadyInUse,
    gpuErrorInvalidKernelFile = gpuErrorInvalidPtx,
    gpuErrorInvalidHandle = gpuErrorInvalidResourceHandle,
    gpuErrorNotFound = gpuErrorSymbolNotFound,
    gpuErrorLaunchTimeOut = gpuErrorLaunchTimeout
} gpuError;

/** The usual name of gpuError. */
typedef gpuError gpuError_t;

GPUABI_BEGIN_DECLS

/**
 * Return and reset this thread's last error.
 *
 * A call that succeeds does not change the last error. Nor does one that returns gpuErrorNotReady,
 * which is not a failure. This call resets only the error code, so gpuGetLastErrorMessage still
 * explains the failure afterwards.
 *
 * If the program has a file that nvcc or hipcc compiled, a failed `<<<>>>` launch also becomes the
 * last error; see gpuAddErrorSource.
 *
 * @returns The code of the latest failure on this thread since the last reset, or gpuSuccess.
 * @blocking Never waits, and does not start the library.
 * @twin cudaGetLastError, hipGetLastError
 * @see gpuPeekAtLastError, gpuGetLastErrorMessage
 * @since 1.0
 */
GPUABI_API gpuError_t gpuGetLastError(void);

/**
 * Return this thread's last error without resetting it.
 *
 * @returns What gpuGetLastError would return.
 * @blocking Never waits, and does not start the library.
 * @twin cudaPeekAtLastError, hipPeekAtLastError
 * @see gpuGetLastError, gpuGetLastErrorMessage
 * @since 1.0
 */
GPUABI_API gpuError_t gpuPeekAtLastError(void);

/**
 * Explain this thread's last failure.
 *
 * The message names the call, the cause, the vendor's call and code if there was one, and what to
 * do about it. It is meant for people, and its wording may change.
 *
 * @returns A string that stays valid until this thread's next failure. Before the thread's first
 *     failure it is empty.
 * @blocking Never waits, and does not start the library.
 * @twin none
 * @see gpuGetLastError, gpuGetErrorString
 * @since 1.0
 */
GPUABI_API const char *gpuGetLastErrorMessage(void);

/**
 * Return the name of an error code.
 *
 * If a code has several names, this returns the one that matches the CUDA runtime's.
 *
 * @param[in] error Any value.
 * @returns The enumerator's name, or "unrecognized error code". The string stays valid for the life
 *     of the process.
 * @blocking Never waits, and does not start the library.
 * @twin cudaGetErrorName, hipGetErrorName
 * @see gpuGetErrorString, gpuGetLastErrorMessage
 * @since 1.0
 */
GPUABI_API const char *gpuGetErrorName(gpuError_t error);

/**
 * Describe an error code in a few words.
 *
 * @param[in] error Any value.
 * @returns The description, or "unrecognized error code". The string stays valid for the life of
 *     the process.
 * @blocking Never waits, and does not start the library.
 * @twin cudaGetErrorString, hipGetErrorString
 * @see gpuGetErrorName, gpuGetLastErrorMessage
 * @since 1.0
 */
GPUABI_API const char *gpuGetErrorString(gpuError_t error);

/**
 * Get the name of an error, in the form of the driver API.
 *
 * @param[in] error The code.
 * @param[out] text What gpuGetErrorName returns.
 * @retval gpuErrorInvalidValue The code is unknown.
 * @blocking Never waits, and does not start the library.
 * @twin cuGetErrorName, hipDrvGetErrorName
 * @see gpuGetErrorName
 * @since 1.1
 */
GPUABI_API gpuError_t gpuDrvGetErrorName(gpuError_t error, const char **text);

/**
 * Get a description of an error, in the form of the driver API.
 *
 * @param[in] error The code.
 * @param[out] text What gpuGetErrorString returns.
 * @retval gpuErrorInvalidValue The code is unknown.
 * @blocking Never waits, and does not start the library.
 * @twin cuGetErrorString, hipDrvGetErrorString
 * @see gpuGetErrorString
 * @since 1.1
 */
GPUABI_API gpuError_t gpuDrvGetErrorString(gpuError_t error, const char **text);

GPUABI_END_DECLS

#endif
