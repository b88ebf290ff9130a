! A Jacobi solver on a periodic 3D grid, with one block of the grid for each MPI rank.
!
!     gpuabi-cc -c jacobi.cu -o kernel.o
!     mpifort jacobi.f90 kernel.o $(pkg-config --cflags --libs gpuabi-fortran) -o jacobi
!     mpirun -n 4 ./jacobi 256 256 256 100
!
! After each step a rank writes its faces straight into the ghost cells of its neighbours on the
! same node. The other faces are packed into pinned memory, so any MPI can send them.
program jacobi
    use, intrinsic :: iso_c_binding, only: c_int, c_loc, c_ptr
    use, intrinsic :: iso_fortran_env, only: error_unit, real64
    use gpuabi
    use mpi_f08
    implicit none

    ! This is in jacobi.cu. Device arrays go to it as addresses, so Fortran never copies them.
    interface
        integer(c_int) function launch_jacobi(next, u, cells, origin, stream) &
            bind(C, name="launchJacobi")
            import :: c_int, c_ptr
            type(c_ptr), value :: next, u, stream
            integer(c_int), intent(in) :: cells(3), origin(3)
        end function
    end interface

    ! Steps write two arrays in turn. Their indices are those of the whole grid, from 0.
    type :: array_t
        real(real64), pointer :: u(:, :, :) => null()
    end type

    type :: face_t
        integer :: neighbour
        logical :: on_this_node
        type(array_t) :: theirs(0:1) ! On this node: their arrays, opened here.
        real(real64), pointer, contiguous :: outgoing(:, :, :), incoming(:, :, :) ! Else: pinned.
    end type

    integer, parameter :: axis_of(6) = [1, 1, 2, 2, 3, 3], opposite(6) = [2, 1, 4, 3, 6, 5]
    integer, parameter :: longest_edge = 10000 ! The kernel's ints limit an edge.

    integer :: cells(3), steps, node_size = huge(0)
    logical :: via_mpi = .false.
    character(:), allocatable :: output

    type(MPI_Comm) :: grid
    integer :: rank, first(3), last(3), done
    type(array_t) :: mine(0:1)
    type(face_t) :: faces(6) ! The low and the high one along x, then y, then z.
    type(gpuCopyPlan_t) :: send(0:1), unpack(0:1)
    type(gpuStream_t) :: stream
    real(real64) :: start

    call gpuStopOnError(gpuBindLocalRank())
    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call read_options()
    call divide_grid()
    call meet_neighbours()
    call plan_copies(0)
    call plan_copies(1)
    call gpuStopOnError(gpuStreamCreate(stream))

    call MPI_Barrier(grid)
    start = MPI_Wtime()
    do done = 0, steps - 1
        call step(1 - mod(done, 2))
    end do
    call report(MPI_Wtime() - start)

    call release()
    call MPI_Finalize()

contains

    ! For a mistake that every rank finds.
    subroutine refuse(problem)
        character(*), intent(in) :: problem
        if (rank == 0) write (error_unit, "(a)") "jacobi: " // problem, &
            "Usage: jacobi NX NY NZ STEPS [OPTION]...", &
            "  --via-mpi      send every face through pinned memory and MPI", &
            "  --node-size=N  pretend that a node has only N ranks", &
            "  --output=FILE  write the grid as raw doubles, x fastest"
        flush (error_unit)
        call MPI_Finalize()
        stop 2, quiet=.true.
    end subroutine

    function argument(number) result(word)
        integer, intent(in) :: number
        character(:), allocatable :: word
        integer :: length
        call get_command_argument(number, length=length)
        allocate (character(length) :: word)
        call get_command_argument(number, word)
    end function

    integer function count_in(word)
        character(*), intent(in) :: word
        integer :: status
        read (word, *, iostat=status) count_in
        if (status /= 0 .or. verify(word, "0123456789") /= 0) count_in = 0
        if (count_in < 1) call refuse("expected a positive number, not " // word)
    end function

    subroutine read_options()
        character(:), allocatable :: word
        integer :: i
        if (command_argument_count() < 4) call refuse("too few arguments")
        do i = 1, 3
            cells(i) = count_in(argument(i))
        end do
        steps = count_in(argument(4))
        do i = 5, command_argument_count()
            word = argument(i)
            if (word == "--via-mpi") then
                via_mpi = .true.
            else if (index(word, "--node-size=") == 1) then
                node_size = count_in(word(index(word, "=") + 1:))
            else if (index(word, "--output=") == 1) then
                output = word(index(word, "=") + 1:)
            else
                call refuse("unknown option " // word)
            end if
        end do
    end subroutine

    subroutine divide_grid()
        integer :: ranks, parts(3), place(3), axis, array
        call MPI_Comm_size(MPI_COMM_WORLD, ranks)
        parts = 0
        call MPI_Dims_create(ranks, 3, parts)
        parts = parts(3:1:-1) ! The fewest cuts go across x, whose faces are the slowest to copy.
        if (any(cells < parts .or. cells > longest_edge)) then
            call refuse("an edge needs a cell for each rank along it, and at most 10000")
        end if
        call MPI_Cart_create(MPI_COMM_WORLD, 3, parts, [.true., .true., .true.], .false., grid)
        call MPI_Cart_coords(grid, rank, 3, place)
        do axis = 1, 3
            call MPI_Cart_shift(grid, axis - 1, 1, faces(2 * axis - 1)%neighbour, &
                                faces(2 * axis)%neighbour)
        end do
        first = cells * place / parts
        last = cells * (place + 1) / parts - 1
        do array = 0, 1
            ! This blocks, so it cannot wipe out what a neighbour writes later.
            call gpuAllocate(mine(array)%u, lower=first - 1, upper=last + 1, source=0.0_real64)
        end do
    end subroutine

    ! Names this rank's node by the first rank on it.
    integer function this_node()
        type(MPI_Comm) :: machine, node
        integer :: rank_on_machine
        call MPI_Comm_split_type(grid, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, machine)
        call MPI_Comm_rank(machine, rank_on_machine)
        call MPI_Comm_split(machine, rank_on_machine / node_size, 0, node)
        this_node = rank
        call MPI_Bcast(this_node, 1, MPI_INTEGER, 0, node)
        call MPI_Comm_free(node)
        call MPI_Comm_free(machine)
    end function

    ! A neighbour may be this rank, or be on several sides.
    subroutine meet_neighbours()
        type :: card_t
            integer :: node, first(3), last(3)
            type(gpuIpcMemHandle_t) :: handles(0:1)
        end type
        type(card_t) :: ours, other
        type(c_ptr) :: address
        integer :: f, array, extents(3)
        ours = card_t(this_node(), first, last, gpuIpcMemHandle_t())
        do array = 0, 1
            if (via_mpi) exit
            call gpuStopOnError(gpuIpcGetMemHandle(ours%handles(array), c_loc(mine(array)%u)))
        end do
        do f = 1, 6
            associate (face => faces(f), bytes => storage_size(ours) / 8)
                call MPI_Sendrecv(ours, bytes, MPI_BYTE, faces(opposite(f))%neighbour, 0, &
                                  other, bytes, MPI_BYTE, face%neighbour, 0, grid, &
                                  MPI_STATUS_IGNORE)
                face%on_this_node = other%node == ours%node .and. .not. via_mpi
                do array = 0, 1
                    if (.not. face%on_this_node) exit
                    call gpuStopOnError(gpuIpcOpenMemHandle(address, other%handles(array)))
                    call gpuAssociate(face%theirs(array)%u, address, lower=other%first - 1, &
                                      upper=other%last + 1)
                end do
                extents = last - first + 1
                extents(axis_of(f)) = merge(0, 1, face%on_this_node)
                call gpuAllocate(face%outgoing, extents, memory=gpuMemoryTypeHost)
                call gpuAllocate(face%incoming, extents, memory=gpuMemoryTypeHost)
            end associate
        end do
    end subroutine

    ! A face of an array, without its rim: the ghost cells at depth 0, or the block's own at 1.
    function layer(array, f, depth)
        type(array_t), intent(in) :: array
        integer, intent(in) :: f, depth
        real(real64), pointer :: layer(:, :, :)
        integer :: from(3), to(3), axis
        axis = axis_of(f)
        from = lbound(array%u) + 1
        to = ubound(array%u) - 1
        from(axis) = merge(from(axis) - 1 + depth, to(axis) + 1 - depth, f < opposite(f))
        to(axis) = from(axis)
        layer => array%u(from(1):to(1), from(2):to(2), from(3):to(3))
    end function

    subroutine plan_copies(array)
        integer, intent(in) :: array
        real(real64), pointer :: edge(:, :, :), ghosts(:, :, :)
        integer :: f
        call gpuStopOnError(gpuCopyPlanCreate(send(array)))
        call gpuStopOnError(gpuCopyPlanCreate(unpack(array)))
        do f = 1, 6
            associate (face => faces(f))
                edge => layer(mine(array), f, depth=1)
                if (face%on_this_node) then
                    ghosts => layer(face%theirs(array), opposite(f), depth=0)
                    call gpuCopyPlanAddSection(send(array), ghosts, edge)
                else
                    ghosts => layer(mine(array), f, depth=0)
                    call gpuCopyPlanAddSection(send(array), face%outgoing, edge)
                    call gpuCopyPlanAddSection(unpack(array), ghosts, face%incoming)
                end if
            end associate
        end do
    end subroutine

    ! A neighbour on this node gets an empty message. It says that its ghost cells in this array are
    ! filled, and that ours in the other array have been read, so that its next step may fill them.
    subroutine step(array)
        integer, intent(in) :: array
        type(MPI_Request) :: requests(12)
        integer :: f
        call gpuStopOnError(launch_jacobi(c_loc(mine(array)%u), c_loc(mine(1 - array)%u), &
                                          last - first + 1, first, stream%ptr))
        call gpuStopOnError(gpuCopyPlanLaunch(send(array), stream))
        call gpuStopOnError(gpuStreamSynchronize(stream))
        do f = 1, 6
            associate (face => faces(f))
                call MPI_Irecv(face%incoming, size(face%incoming), MPI_REAL8, face%neighbour, &
                               opposite(f), grid, requests(f))
                call MPI_Isend(face%outgoing, size(face%outgoing), MPI_REAL8, face%neighbour, &
                               f, grid, requests(6 + f))
            end associate
        end do
        call MPI_Waitall(size(requests), requests, MPI_STATUSES_IGNORE)
        call gpuStopOnError(gpuCopyPlanLaunch(unpack(array), stream))
    end subroutine

    ! An array without its ghost cells.
    subroutine download(block, array)
        real(real64), allocatable, intent(out) :: block(:, :, :)
        type(array_t), intent(in) :: array
        allocate (block(first(1):last(1), first(2):last(2), first(3):last(3)))
        call gpuCopy(block, array%u(first(1):last(1), first(2):last(2), first(3):last(3)))
    end subroutine

    subroutine write_grid(block)
        real(real64), intent(in), contiguous :: block(:, :, :)
        type(MPI_File) :: file
        type(MPI_Datatype) :: part, row
        integer :: status
        call MPI_File_open(grid, output, MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, file, &
                           status)
        if (status /= MPI_SUCCESS) call refuse("cannot create " // output)
        call MPI_Type_create_subarray(3, cells, shape(block), first, MPI_ORDER_FORTRAN, MPI_REAL8, &
                                      part)
        call MPI_Type_contiguous(size(block, 1), MPI_REAL8, row)
        call MPI_Type_commit(part)
        call MPI_Type_commit(row)
        call MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL)
        call MPI_File_set_size(file, 0_MPI_OFFSET_KIND)
        call MPI_File_set_view(file, 0_MPI_OFFSET_KIND, MPI_REAL8, part, "native", MPI_INFO_NULL)
        call MPI_File_write_all(file, block, size(block, 2) * size(block, 3), row, &
                                MPI_STATUS_IGNORE)
        call MPI_File_close(file)
        call MPI_Type_free(row)
        call MPI_Type_free(part)
    end subroutine

    subroutine report(seconds)
        real(real64), intent(in) :: seconds
        real(real64), allocatable :: newest(:, :, :), previous(:, :, :)
        real(real64) :: change
        integer :: counts(2)
        call download(newest, mine(mod(steps, 2)))
        call download(previous, mine(1 - mod(steps, 2)))
        change = maxval(abs(newest - previous))
        counts = [count(faces%on_this_node), count(.not. faces%on_this_node)]
        call MPI_Allreduce(MPI_IN_PLACE, change, 1, MPI_REAL8, MPI_MAX, grid)
        call MPI_Allreduce(MPI_IN_PLACE, counts, 2, MPI_INTEGER, MPI_SUM, grid)
        if (rank == 0) then
            print '("Faces: ", i0, " written in place, ", i0, " sent through MPI")', counts
            print '("Time for a step: ", f0.1, " us")', seconds / steps * 1e6_real64
            print '("Largest change in the last step: ", es12.6)', change
        end if
        if (allocated(output)) call write_grid(newest)
    end subroutine

    subroutine release()
        integer :: f, array
        do f = 1, 6
            associate (face => faces(f))
                do array = 0, 1
                    if (.not. face%on_this_node) exit
                    call gpuStopOnError(gpuIpcCloseMemHandle(c_loc(face%theirs(array)%u)))
                end do
                call gpuDeallocate(face%outgoing)
                call gpuDeallocate(face%incoming)
            end associate
        end do
        call MPI_Barrier(grid) ! Nobody may have our arrays open when we free them.
        do array = 0, 1
            call gpuStopOnError(gpuCopyPlanDestroy(send(array)))
            call gpuStopOnError(gpuCopyPlanDestroy(unpack(array)))
            call gpuDeallocate(mine(array)%u)
        end do
        call gpuStopOnError(gpuStreamDestroy(stream))
        call MPI_Comm_free(grid)
    end subroutine

end program
