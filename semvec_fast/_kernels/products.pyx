"""The matrix products of the truncated SVD, in single and double precision.

A block holds 16 vectors side by side, so that a row of floats is one cache line.
"""

from cython cimport floating
from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t
from libc.string cimport memcpy, memset

from semvec_fast._kernels.simd cimport LANES, prefetch, vload, vsplat, vstore, vzero


cdef enum:
    WIDTH = 16
    TILE = 64  # rows of a block that are worked on together
    AHEAD = 16  # columns of a sparse matrix between a prefetch and its use

BLOCK_WIDTH = WIDTH
TILE_ROWS = TILE


cdef inline void add_scaled(floating* total, floating scale, const floating* row) noexcept nogil:
    cdef floating[WIDTH] sums
    cdef int j
    if floating is float:
        for j in range(WIDTH // LANES):
            vstore(
                total + j * LANES, vload(total + j * LANES) + vsplat(scale) * vload(row + j * LANES)
            )
    else:
        for j in range(WIDTH):
            sums[j] = total[j] + scale * row[j]
        for j in range(WIDTH):  # apart, so that the compiler need not fear an overlap
            total[j] = sums[j]


cdef inline void clear(floating* row) noexcept nogil:
    cdef int j
    if floating is float:
        for j in range(WIDTH // LANES):
            vstore(row + j * LANES, vzero())
    else:
        memset(row, 0, WIDTH * sizeof(floating))


cdef inline int rows_at_once(const floating* kind) noexcept nogil:
    """Enough for eight vectors of sums, which hide the latency of multiply-adds."""
    return 8 if floating is float and LANES == 16 else 4


cdef inline void add_some_rows(
    floating* out, const floating* left, int row_step, int step, const floating* right, int depth
) noexcept nogil:
    """out[i] += the sum of left[i * row_step + p * step] * right[p], for i < rows_at_once."""
    cdef floating[8][WIDTH] sums
    cdef int p, i
    for i in range(rows_at_once(out)):
        clear(sums[i])
    for p in range(depth):
        for i in range(rows_at_once(out)):
            add_scaled(sums[i], left[p * step + i * row_step], right + p * WIDTH)
    for i in range(rows_at_once(out)):
        add_scaled(out + i * WIDTH, <floating>1, sums[i])


cdef inline void prefetch_rows(const floating* rows, int count) noexcept nogil:
    cdef size_t line
    for line in range(count * WIDTH * sizeof(floating) // 64):
        prefetch(<const char*>rows + 64 * line)


def add_inner_products(
    const floating[:, :, ::1] blocks,
    const floating[:, ::1] other,
    floating[:, ::1] out,
    int64_t first_tile,
    int64_t last_tile,
):
    """out += [blocks[0], blocks[1], ...]' other, over a range of tiles."""
    cdef int64_t tile, block, part, column, n_blocks = blocks.shape[0]
    cdef const floating* rows
    cdef const floating* following
    with nogil:
        for tile in range(first_tile, last_tile):
            for block in range(n_blocks):
                rows = &blocks[block, tile * TILE, 0]
                following = &blocks[min(block + 1, n_blocks - 1), tile * TILE, 0]
                for part in range(WIDTH // rows_at_once(rows)):
                    column = part * rows_at_once(rows)
                    prefetch_rows(following + column * TILE, TILE // WIDTH * rows_at_once(rows))
                    add_some_rows(
                        &out[block * WIDTH + column, 0],
                        rows + column, 1, WIDTH, &other[tile * TILE, 0], TILE,
                    )


def combine(
    const floating[:, :, ::1] blocks,
    const floating[:, :, ::1] weights,
    floating[:, :, ::1] out,
    floating[:, :, ::1] scratch,
    int64_t first_tile,
    int64_t last_tile,
):
    """out[i] = [blocks[0], blocks[1], ...] weights[i], over a range of tiles.

    `out` may overlap `blocks`. `scratch` holds one tile for each block of `out`.
    """
    cdef int64_t tile, block, target, part, row, n_blocks = blocks.shape[0]
    cdef size_t tile_bytes = TILE * WIDTH * sizeof(floating)
    cdef const floating* rows
    cdef const floating* following
    with nogil:
        for tile in range(first_tile, last_tile):
            memset(&scratch[0, 0, 0], 0, out.shape[0] * tile_bytes)
            for block in range(n_blocks):
                rows = &blocks[block, tile * TILE, 0]
                following = &blocks[min(block + 1, n_blocks - 1), tile * TILE, 0]
                for target in range(out.shape[0]):
                    for part in range(TILE // rows_at_once(rows)):
                        row = part * rows_at_once(rows)
                        prefetch_rows(following + row * WIDTH, rows_at_once(rows))
                        add_some_rows(
                            &scratch[target, row, 0],
                            rows + row * WIDTH, WIDTH, 1, &weights[target, block * WIDTH, 0], WIDTH,
                        )
            for target in range(out.shape[0]):
                memcpy(&out[target, tile * TILE, 0], &scratch[target, 0, 0], tile_bytes)


def pack_panel(
    const int64_t[::1] offsets,
    const int32_t[::1] columns,
    const floating[::1] values,
    int64_t[::1] ends,
    uint16_t[::1] packed_rows,
    floating[::1] packed_values,
):
    """Sorts the entries of a few sparse rows by column. `ends` turns from the position at which
    each column starts into that at which it ends."""
    cdef int64_t row, entry, place
    with nogil:
        for row in range(offsets.shape[0] - 1):
            for entry in range(offsets[row], offsets[row + 1]):
                place = ends[columns[entry]]
                ends[columns[entry]] = place + 1
                packed_rows[place], packed_values[place] = <uint16_t>row, values[entry]


def add_gram_product(
    const int32_t[::1] columns,
    const uint32_t[::1] offsets,
    const uint16_t[::1] rows,
    const floating[::1] values,
    const floating[:, ::1] block,
    floating[:, ::1] image,
    floating[:, ::1] out,
):
    """out += A'(A block) for a panel A, whose column columns[i] has the entries from offsets[i].

    `block` and `out` are read in order, and `image`, with a row for each of A's, stays in cache.
    """
    cdef int64_t i, entry, last = columns.shape[0] - 1
    cdef floating* images = &image[0, 0]
    cdef floating[WIDTH] total
    with nogil:
        memset(images, 0, image.shape[0] * sizeof(total))
        for i in range(last + 1):
            prefetch(&block[columns[min(i + AHEAD, last)], 0])
            clear(total)
            add_scaled(total, <floating>1, &block[columns[i], 0])
            for entry in range(<int64_t>offsets[i], <int64_t>offsets[i + 1]):
                add_scaled(images + rows[entry] * WIDTH, values[entry], total)
        for i in range(last + 1):
            prefetch(&out[columns[min(i + AHEAD, last)], 0])
            clear(total)
            for entry in range(<int64_t>offsets[i], <int64_t>offsets[i + 1]):
                add_scaled(total, values[entry], images + rows[entry] * WIDTH)
            add_scaled(&out[columns[i], 0], <floating>1, total)


def sparse_product(
    const int64_t[::1] offsets,
    const int32_t[::1] columns,
    const floating[::1] values,
    const floating[:, ::1] dense,
    floating[:, ::1] out,
):
    """out = A dense for the sparse rows A, at any width. A pass sums a few panels of columns."""
    cdef int64_t row, entry, start, stop, j, panel, width = dense.shape[1]
    cdef int n_panels = rows_at_once(<floating*>NULL) // 2
    cdef int64_t[4] firsts
    cdef floating[4][WIDTH] totals
    cdef floating[WIDTH] total
    cdef const floating* source
    with nogil:
        for row in range(offsets.shape[0] - 1):
            start, stop = offsets[row], offsets[row + 1]
            if width < WIDTH:
                clear(total)
                for entry in range(start, stop):
                    for j in range(width):
                        total[j] += values[entry] * dense[columns[entry], j]
                memcpy(&out[row, 0], total, width * sizeof(floating))
                continue
            for panel in range((width + n_panels * WIDTH - 1) // (n_panels * WIDTH)):
                for j in range(n_panels):  # the last panels overlap those before them
                    firsts[j] = min((panel * n_panels + j) * WIDTH, width - WIDTH)
                    clear(totals[j])
                for entry in range(start, stop):
                    source = &dense[columns[entry], 0]
                    prefetch(source + firsts[0] + (n_panels + 1) * WIDTH)
                    for j in range(n_panels):
                        add_scaled(totals[j], values[entry], source + firsts[j])
                for j in range(n_panels):
                    memcpy(&out[row, firsts[j]], totals[j], sizeof(total))


def add_rows_to_groups(
    const int64_t[::1] offsets,
    const int32_t[::1] columns,
    const floating[::1] values,
    const int64_t[::1] groups,
    double[:, ::1] sums,
):
    """sums[groups[i]] += row i of the sparse rows."""
    cdef int64_t row, entry
    with nogil:
        for row in range(offsets.shape[0] - 1):
            for entry in range(offsets[row], offsets[row + 1]):
                sums[groups[row], columns[entry]] += values[entry]
