// Kernels whose loops over the threads are easy to get wrong. Each adds to the words of its
// threads, of which there are 4 blocks of 16 by 2.
#define KERNEL extern "C" __global__ void
#define OWN out[blockIdx.x * 32 + threadIdx.y * 16 + threadIdx.x]
#define INDEX blockIdx.x *blockDim.x + threadIdx.x

constexpr int margin = 3;

__device__ bool counted(unsigned *word) {
    return ++*word != 0;
}

struct Counter {
    unsigned *words;

    template <class>
    __device__ bool count(unsigned index) const {
        return counted(words + index);
    }
};

KERNEL bounded(unsigned *out, int n) {
    const int i = INDEX, j = threadIdx.y;
    if (i >= margin && i < static_cast<int>(n) - j) {
        OWN += i + 1;
    } else {
        OWN += 1000;
    }
}

KERNEL returning(unsigned *out, int n) {
    size_t i = INDEX;
    if (i >= (size_t)n) {
        return;
    }
    auto half = threadIdx.x / 2;
    if (half == 7 && n % 2) {
        return;
    }
    OWN += i + half;
}

// The first row and the first column pass these tests, and other threads do not.
KERNEL cornered(unsigned *out, int n) {
    if (INDEX % 16 < 9 || threadIdx.y == 0) {
        OWN += n * n + 1;
    }
}

KERNEL diagonal(unsigned *out, int n) {
    if (int(INDEX + threadIdx.y) < n) {
        OWN += n * n + 1;
    }
}

KERNEL wrapping(unsigned *out, int n) {
    int below = INDEX - n;
    long long wide = INDEX - n;
    int huge = INDEX + 0x7FFFFFF8;
    float real = threadIdx.x - 1;
    OWN += below / 4 + (wide >> 32) + (wide >> 31) + (huge < 0) + (real > 16);
}

KERNEL meeting(unsigned *out, int n) {
    int i = INDEX;
    if (i >= n) {
        return;
    }
    OWN += i;
    OWN += 100 * __syncthreads_count(1);
}

KERNEL otherwise(unsigned *out, int n) {
    if (int(INDEX) >= n) {
        return;
    } else {
        OWN += 1;
    }
}

KERNEL calling(unsigned *out, int) {
    int i = INDEX + 64 * threadIdx.y;
    if (counted(out + i)) {
        out[i] += 10;
    }
}

KERNEL callingAMember(Counter counter, int) {
    int i = INDEX + 64 * threadIdx.y;
    if (counter.count<int>(i)) {
        counter.words[i] += 10;
    }
}

KERNEL assigning(unsigned *out, int n) {
    if ((n -= 8) >= 0) {
        OWN += n;
    }
}

KERNEL stepping(unsigned *out, int n) {
    if (n++ > 0) {
        OWN += n;
    }
}

// Each thread has two words here. The pointers are the same, but the compiler cannot know that.
KERNEL interleaving(unsigned *out, int n) {
    const unsigned *in = out + n / 2000;
    const size_t i = 2 * size_t(&OWN - out);
    out[i] = in[i] + n;
    out[i + 1] = in[i + 1] + in[i];
}

// A counter is taken to be the same in all threads, and these are not.
KERNEL counting(unsigned *out, int n) {
    long long wide = -3;
    for (int round = 0; round < n % 7; ++round) {
        for (int step = 0; step < int(threadIdx.x % 3); ++step) {
            wide = wide * 1000003 + round;
        }
        __syncthreads();
        OWN += wide >> 29;
    }
}

KERNEL keeping(unsigned *out, int n) {
    const bool isOdd = sqrtf(threadIdx.x + n) > 4;
    unsigned *word = threadIdx.x % 2 != 0 ? &OWN : nullptr;
    short sides[2] = {short(n), short(INDEX)};
    for (int round = 0; round < n % 5; ++round) {
        __syncthreads();
        const short first = sides[0];
        sides[0] = sides[1];
        sides[1] = first + isOdd;
    }
    if (word != nullptr) {
        *word += sides[0] - 3 * sides[1];
    }
}
