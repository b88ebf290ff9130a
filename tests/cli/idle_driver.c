/* A driver whose 2D and 3D copies claim success and do nothing. For every other function, dlsym
 * goes on to the simulated driver, which this one is linked with. */

int cuMemcpy2DAsync_v2(const void *copy, void *stream) {
    (void)copy;
    (void)stream;
    return 0;
}

int cuMemcpy3DAsync_v2(const void *copy, void *stream) {
    (void)copy;
    (void)stream;
    return 0;
}
