/*
 * A Jacobi solver on a periodic 3D grid, with one block of the grid for each MPI rank.
 *
 *     gpuabi-cc -c jacobi.cu -o kernel.o
 *     mpicc jacobi.c kernel.o $(pkg-config --cflags --libs gpuabi) -lm -o jacobi
 *     mpirun -n 4 ./jacobi 256 256 256 100
 *
 * After each step a rank writes its faces straight into the ghost cells of its neighbours on the
 * same node. The other faces are packed into pinned memory, so any MPI can send them.
 */
#include <gpuabi.h>
#include <mpi.h>

#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Face 2 * axis is the low one, and face ^ 1 lies opposite. The kernel's ints limit an edge. */
enum { FACES = 6, LONGEST_EDGE = 10000 };

static const char usage[] = "Usage: jacobi NX NY NZ STEPS [OPTION]...\n"
                            "  --via-mpi      send every face through pinned memory and MPI\n"
                            "  --node-size=N  pretend that a node has only N ranks\n"
                            "  --output=FILE  write the grid as raw doubles, x fastest\n";

typedef struct {
    int cells[3];
    int steps;
    int nodeSize;
    bool viaMpi;
    const char *output;
} Options;

/* A rank's part of the grid. Steps write the two arrays in turn. */
typedef struct {
    int cells[3];
    int origin[3];
    double *u[2];
} Block;

/* Cells anywhere in memory, as gpuCopyPlanAdd takes them. */
typedef struct {
    double *corner;
    ptrdiff_t strides[3];
    size_t extents[3];
} Box;

typedef struct {
    int neighbour;
    Block theirs;     /* On this node: their arrays, opened here. */
    double *outgoing; /* On another node: pinned buffers of `count` cells. */
    double *incoming;
    int count;
} Face;

typedef struct {
    MPI_Comm grid;
    Block block;
    Face faces[FACES];
    gpuCopyPlan_t send[2];
    gpuCopyPlan_t unpack[2];
    gpuStream_t stream;
} Solver;

/* This is in jacobi.cu. */
gpuError_t launchJacobi(double *next, const double *u, const int cells[3], const int origin[3],
                        gpuStream_t stream);

static void check(gpuError_t status) {
    if (status != gpuSuccess) {
        fprintf(stderr, "jacobi: %s\n", gpuGetLastErrorMessage());
        exit(EXIT_FAILURE); /* The launcher ends the other ranks. */
    }
}

static int rankIn(MPI_Comm communicator) {
    int rank = 0;
    MPI_Comm_rank(communicator, &rank);
    return rank;
}

/* For a mistake that every rank finds. */
static _Noreturn void refuse(const char *problem, const char *word) {
    if (rankIn(MPI_COMM_WORLD) == 0) {
        fprintf(stderr, "jacobi: %s%s\n%s", problem, word, usage);
    }
    MPI_Finalize();
    exit(2);
}

static int parseCount(const char *word) {
    char *end = NULL;
    const long count = strtol(word, &end, 10);
    if (*end != '\0' || count < 1 || count > INT_MAX) {
        refuse("expected a positive number, not ", word);
    }
    return (int)count;
}

static Options parseOptions(int argc, char **argv) {
    if (argc < 5) {
        refuse("too few arguments", "");
    }
    Options options = {.cells = {parseCount(argv[1]), parseCount(argv[2]), parseCount(argv[3])},
                       .steps = parseCount(argv[4]),
                       .nodeSize = INT_MAX};
    for (int i = 5; i < argc; ++i) {
        if (strcmp(argv[i], "--via-mpi") == 0) {
            options.viaMpi = true;
        } else if (strncmp(argv[i], "--node-size=", strlen("--node-size=")) == 0) {
            options.nodeSize = parseCount(strchr(argv[i], '=') + 1);
        } else if (strncmp(argv[i], "--output=", strlen("--output=")) == 0) {
            options.output = strchr(argv[i], '=') + 1;
        } else {
            refuse("unknown option ", argv[i]);
        }
    }
    return options;
}

/* The layer of a block's array at an index along an axis. Ghost cells are at 0 and cells + 1. */
static Box layerOf(const Block *block, int array, int axis, int index) {
    Box box = {.corner = block->u[array]};
    ptrdiff_t step = 1;
    for (int d = 0; d < 3; ++d) {
        box.corner += step * (d == axis ? index : 1);
        box.strides[d] = step * (ptrdiff_t)sizeof(double);
        box.extents[d] = d == axis ? 1 : block->cells[d];
        step *= block->cells[d] + 2;
    }
    return box;
}

static Box edgeCells(const Block *block, int array, int face) {
    return layerOf(block, array, face / 2, face % 2 ? block->cells[face / 2] : 1);
}

static Box ghostCells(const Block *block, int array, int face) {
    return layerOf(block, array, face / 2, face % 2 ? block->cells[face / 2] + 1 : 0);
}

/* The same shape with no gaps. */
static Box packed(double *buffer, Box box) {
    box.corner = buffer;
    for (int d = 1; d < 3; ++d) {
        box.strides[d] = box.strides[d - 1] * (ptrdiff_t)box.extents[d - 1];
    }
    return box;
}

static void addCopy(gpuCopyPlan_t plan, Box to, Box from) {
    check(gpuCopyPlanAdd(plan, to.corner, to.strides, from.corner, from.strides, from.extents, 3,
                         sizeof(double)));
}

static void divideGrid(Solver *solver, const Options *options) {
    int size = 0;
    int largestFirst[3] = {0, 0, 0};
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Dims_create(size, 3, largestFirst);
    /* The fewest cuts go across x, whose faces are the slowest to copy. */
    const int parts[3] = {largestFirst[2], largestFirst[1], largestFirst[0]};
    int place[3];
    MPI_Cart_create(MPI_COMM_WORLD, 3, parts, (const int[]){1, 1, 1}, false, &solver->grid);
    MPI_Cart_coords(solver->grid, rankIn(solver->grid), 3, place);

    Block *block = &solver->block;
    size_t bytes = sizeof(double);
    for (size_t d = 0; d < 3; ++d) {
        const int cells = options->cells[d];
        if (cells < parts[d] || cells > LONGEST_EDGE) {
            refuse("an edge needs a cell for each rank along it, and at most 10000", "");
        }
        block->origin[d] = cells * place[d] / parts[d];
        block->cells[d] = cells * (place[d] + 1) / parts[d] - block->origin[d];
        bytes *= block->cells[d] + 2;
        MPI_Cart_shift(solver->grid, (int)d, 1, &solver->faces[2 * d].neighbour,
                       &solver->faces[2 * d + 1].neighbour);
    }
    for (int array = 0; array < 2; ++array) {
        check(gpuMalloc((void **)&block->u[array], bytes));
        /* This blocks, so it cannot wipe out what a neighbour writes later. */
        check(gpuMemset(block->u[array], 0, bytes));
    }
}

/* Names this rank's node by the first rank on it. */
static int nodeOf(MPI_Comm grid, int nodeSize) {
    MPI_Comm machine;
    MPI_Comm node;
    int first = rankIn(grid);
    MPI_Comm_split_type(grid, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_split(machine, rankIn(machine) / nodeSize, 0, &node);
    MPI_Bcast(&first, 1, MPI_INT, 0, node);
    MPI_Comm_free(&node);
    MPI_Comm_free(&machine);
    return first;
}

/* Returns how many faces go through MPI. A neighbour may be this rank, or be on several sides. */
static int meetNeighbours(Solver *solver, const Options *options) {
    struct {
        int node;
        Block block;
        gpuIpcMemHandle_t handles[2];
    } mine = {.node = nodeOf(solver->grid, options->nodeSize), .block = solver->block}, theirs;
    for (int array = 0; array < 2 && !options->viaMpi; ++array) {
        check(gpuIpcGetMemHandle(&mine.handles[array], solver->block.u[array]));
    }
    int sent = 0;
    for (int f = 0; f < FACES; ++f) {
        Face *face = &solver->faces[f];
        MPI_Sendrecv(&mine, sizeof mine, MPI_BYTE, solver->faces[f ^ 1].neighbour, 0, &theirs,
                     sizeof theirs, MPI_BYTE, face->neighbour, 0, solver->grid, MPI_STATUS_IGNORE);
        if (theirs.node == mine.node && !options->viaMpi) {
            face->theirs = theirs.block;
            for (int array = 0; array < 2; ++array) {
                check(gpuIpcOpenMemHandle((void **)&face->theirs.u[array], theirs.handles[array],
                                          gpuIpcMemLazyEnablePeerAccess));
            }
        } else {
            face->count = mine.block.cells[(f / 2 + 1) % 3] * mine.block.cells[(f / 2 + 2) % 3];
            check(gpuMallocHost((void **)&face->outgoing, face->count * sizeof(double)));
            check(gpuMallocHost((void **)&face->incoming, face->count * sizeof(double)));
            ++sent;
        }
    }
    return sent;
}

static void planCopies(Solver *solver, int array) {
    check(gpuCopyPlanCreate(&solver->send[array]));
    check(gpuCopyPlanCreate(&solver->unpack[array]));
    for (int f = 0; f < FACES; ++f) {
        const Face *face = &solver->faces[f];
        const Box edge = edgeCells(&solver->block, array, f);
        if (face->count == 0) {
            addCopy(solver->send[array], ghostCells(&face->theirs, array, f ^ 1), edge);
        } else {
            addCopy(solver->send[array], packed(face->outgoing, edge), edge);
            addCopy(solver->unpack[array], ghostCells(&solver->block, array, f),
                    packed(face->incoming, edge));
        }
    }
}

/*
 * A neighbour on this node gets an empty message. It says that its ghost cells in this array are
 * filled, and that ours in the other array have been read, so that its next step may fill them.
 */
static void step(Solver *solver, int array) {
    Block *block = &solver->block;
    check(launchJacobi(block->u[array], block->u[1 - array], block->cells, block->origin,
                       solver->stream));
    check(gpuCopyPlanLaunch(solver->send[array], solver->stream));
    check(gpuStreamSynchronize(solver->stream));

    MPI_Request requests[2 * FACES];
    for (int f = 0; f < FACES; ++f) {
        const Face *face = &solver->faces[f];
        MPI_Irecv(face->incoming, face->count, MPI_DOUBLE, face->neighbour, f ^ 1, solver->grid,
                  &requests[f]);
        MPI_Isend(face->outgoing, face->count, MPI_DOUBLE, face->neighbour, f, solver->grid,
                  &requests[FACES + f]);
    }
    MPI_Waitall(2 * FACES, requests, MPI_STATUSES_IGNORE);
    check(gpuCopyPlanLaunch(solver->unpack[array], solver->stream));
}

static size_t cellCount(const Block *block) {
    return (size_t)block->cells[0] * block->cells[1] * block->cells[2];
}

/* An array without its ghost cells, in pinned memory. */
static double *download(const Solver *solver, int array) {
    double *cells = NULL;
    check(gpuMallocHost((void **)&cells, cellCount(&solver->block) * sizeof(double)));
    Box all = layerOf(&solver->block, array, 0, 1);
    all.extents[0] = solver->block.cells[0];
    check(gpuCopyStridedAsync(cells, packed(cells, all).strides, all.corner, all.strides,
                              all.extents, 3, sizeof(double), solver->stream));
    check(gpuStreamSynchronize(solver->stream));
    return cells;
}

static void writeGrid(const Solver *solver, const Options *options, const double *cells) {
    const Block *block = &solver->block;
    MPI_File file;
    if (MPI_File_open(solver->grid, options->output, MPI_MODE_CREATE | MPI_MODE_WRONLY,
                      MPI_INFO_NULL, &file) != MPI_SUCCESS) {
        refuse("cannot create ", options->output);
    }
    MPI_Datatype part;
    MPI_Datatype row;
    MPI_Type_create_subarray(3, options->cells, block->cells, block->origin, MPI_ORDER_FORTRAN,
                             MPI_DOUBLE, &part);
    MPI_Type_contiguous(block->cells[0], MPI_DOUBLE, &row);
    MPI_Type_commit(&part);
    MPI_Type_commit(&row);
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    MPI_File_set_size(file, 0);
    MPI_File_set_view(file, 0, MPI_DOUBLE, part, "native", MPI_INFO_NULL);
    MPI_File_write_all(file, cells, block->cells[1] * block->cells[2], row, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_Type_free(&row);
    MPI_Type_free(&part);
}

static void report(const Solver *solver, const Options *options, int sentFaces, double seconds) {
    double *last = download(solver, options->steps % 2);
    double *previous = download(solver, 1 - options->steps % 2);
    double change = 0;
    for (size_t i = 0; i < cellCount(&solver->block); ++i) {
        change = fmax(change, fabs(last[i] - previous[i]));
    }
    int faces[2] = {FACES - sentFaces, sentFaces};
    MPI_Allreduce(MPI_IN_PLACE, &change, 1, MPI_DOUBLE, MPI_MAX, solver->grid);
    MPI_Allreduce(MPI_IN_PLACE, faces, 2, MPI_INT, MPI_SUM, solver->grid);
    if (rankIn(solver->grid) == 0) {
        printf("Faces: %d written in place, %d sent through MPI\n", faces[0], faces[1]);
        printf("Time for a step: %.1f us\n", seconds / options->steps * 1e6);
        printf("Largest change in the last step: %.6E\n", change);
    }
    if (options->output != NULL) {
        writeGrid(solver, options, last);
    }
    check(gpuFreeHost(last));
    check(gpuFreeHost(previous));
}

static void release(Solver *solver) {
    for (int array = 0; array < 2; ++array) {
        check(gpuCopyPlanDestroy(solver->send[array]));
        check(gpuCopyPlanDestroy(solver->unpack[array]));
    }
    for (const Face *face = solver->faces; face < solver->faces + FACES; ++face) {
        if (face->count == 0) {
            check(gpuIpcCloseMemHandle(face->theirs.u[0]));
            check(gpuIpcCloseMemHandle(face->theirs.u[1]));
        } else {
            check(gpuFreeHost(face->outgoing));
            check(gpuFreeHost(face->incoming));
        }
    }
    MPI_Barrier(solver->grid); /* Nobody may have our arrays open when we free them. */
    check(gpuFree(solver->block.u[0]));
    check(gpuFree(solver->block.u[1]));
    check(gpuStreamDestroy(solver->stream));
    MPI_Comm_free(&solver->grid);
}

int main(int argc, char **argv) {
    check(gpuBindLocalRank(NULL));
    MPI_Init(&argc, &argv);
    const Options options = parseOptions(argc, argv);

    Solver solver = {0};
    divideGrid(&solver, &options);
    const int sentFaces = meetNeighbours(&solver, &options);
    planCopies(&solver, 0);
    planCopies(&solver, 1);
    check(gpuStreamCreate(&solver.stream));

    MPI_Barrier(solver.grid);
    const double start = MPI_Wtime();
    for (int done = 0; done < options.steps; ++done) {
        step(&solver, 1 - done % 2);
    }
    report(&solver, &options, sentFaces, MPI_Wtime() - start);

    release(&solver);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
