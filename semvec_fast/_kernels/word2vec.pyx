"""Trains word2vec on a span of tokens, a batch at a time: first find the rows, then step."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free

from semvec_fast._kernels.replicas cimport Replica, Replicas, open_row
from semvec_fast._kernels.rng cimport mix64, next_bits, scale_below, stream
from semvec_fast._kernels.sgns_step cimport (
    MAX_UPCOMING, Example, Step, start_steps, take_loss, take_step,
)
from semvec_fast._kernels.simd cimport LANES, prefetch, vf, vload, vsplat, vstore


cdef enum:
    BATCH = 1024  # tokens
    AHEAD = 64  # tokens between a prefetch and its use
    # A step trains several windows against one draw of noise words, which saves most fetches from
    # memory. The windows lie far apart, so each input word still meets independent noise.
    SKIPGRAM_WINDOWS = 4
    WINDOWS = 6  # in CBOW, where a window is only one example

BATCH_TOKENS, BATCH_STEPS, SCRATCH_ROWS = BATCH, BATCH // SKIPGRAM_WINDOWS, 2 + 2 * WINDOWS


cdef struct Token:
    Example rows  # `moved` is the input row itself, unless that is frozen
    int32_t row
    int32_t sentence_start  # positions in the batch
    int32_t sentence_end


cdef struct Window:
    int start
    int centre
    int end


cdef struct Worker:
    Step step
    Token* tokens
    Example* examples
    float** noise
    float* discard
    float* means  # two rows per window: before and after the step


cdef int train_skipgram(
    Worker* worker, Window* windows, int n_windows, float** noise
) noexcept nogil:
    """Each context word predicts its centre word. Returns the number of examples."""
    cdef Example* examples = worker.examples
    cdef Token* tokens = worker.tokens
    cdef int n = 0, longest = 0, w, i, other
    for w in range(n_windows):
        longest = max(longest, windows[w].end - windows[w].start - 1)
    for i in range(longest):  # the windows take turns, so that no update waits for the last
        for w in range(n_windows):
            other = windows[w].start + i + (windows[w].start + i >= windows[w].centre)
            examples[n] = tokens[min(other, windows[w].end - 1)].rows
            examples[n].word = tokens[windows[w].centre].rows.word
            n += other < windows[w].end
    take_step(&worker.step, examples, n, noise)
    return n


cdef int train_cbow(Worker* worker, Window* windows, int n_windows, float** noise) noexcept nogil:
    """The mean of the context predicts the centre word; each context word moves as the mean did."""
    cdef int64_t width = worker.step.width, w
    cdef Example means[WINDOWS]
    for w in range(n_windows):
        means[w].input = means[w].moved = worker.means + 2 * w * width
        means[w].word = worker.tokens[windows[w].centre].rows.word
        average_context(worker, windows[w], means[w].input, means[w].input + width)
    take_step(&worker.step, means, n_windows, noise)
    for w in range(n_windows):
        move_context(worker, windows[w], means[w].input + width, means[w].input)
    return n_windows


cdef inline void three_of_context(
    Worker* worker, Window window, int first, Example* rows
) noexcept nogil:
    """Loops over three rows at a time are quicker. Past the window's end, the rows are blank."""
    cdef Example blank = Example(worker.step.blank, worker.discard, NULL)
    cdef int j, other
    for j in range(3):
        other = first + j + (first + j >= window.centre)
        rows[j] = (&worker.tokens[other].rows if other < window.end else &blank)[0]


cdef inline void average_context(
    Worker* worker, Window window, float* mean, float* copy
) noexcept nogil:
    cdef Example rows[3]
    cdef float* so_far = worker.step.blank
    cdef vf total, share = vsplat(<float>1 / (window.end - window.start - 1))
    cdef int64_t d, width = worker.step.width, i
    for i in range(window.start, window.end - 1, 3):
        three_of_context(worker, window, i, rows)
        d = 0
        while d < width:
            total = vload(rows[0].input + d) + vload(rows[1].input + d) + vload(rows[2].input + d)
            total = vload(so_far + d) + share * total
            vstore(mean + d, total)
            vstore(copy + d, total)
            d += LANES
        so_far = mean


cdef inline void move_context(
    Worker* worker, Window window, const float* before, const float* after
) noexcept nogil:
    cdef Example rows[3]
    cdef vf change
    cdef int64_t d, width = worker.step.width, i, j
    for i in range(window.start, window.end - 1, 3):
        three_of_context(worker, window, i, rows)
        d = 0
        while d < width:
            change = vload(after + d) - vload(before + d)
            for j in range(3):
                vstore(rows[j].moved + d, vload(rows[j].input + d) + change)
            d += LANES


cdef inline int train_windows(
    Worker* worker, Window* windows, int n_windows, float** noise, bint cbow
) noexcept nogil:
    if cbow:
        return train_cbow(worker, windows, n_windows, noise)
    return train_skipgram(worker, windows, n_windows, noise)


cdef class Trainer:
    """Row i of the weights is word i as an input, and row n_words + i the same word as an output.

    `sampling` has two columns per word id of the corpus: its row, and its chance of being kept
    times 2^31. `noise` is a table from `fill_alias_table`. `margin` is the window, or the longest
    sentence if that is shorter.
    """

    cdef Replicas replicas
    cdef const int32_t[::1] ids
    cdef const int64_t[::1] offsets
    cdef const uint32_t[:, ::1] sampling
    cdef const uint32_t[:, ::1] noise
    cdef const uint8_t[::1] frozen
    cdef int window, margin, negative, batches_per_merge
    cdef bint cbow

    def __init__(
        self, replicas, ids, offsets, sampling, noise, frozen, window, margin, negative, cbow,
        batches_per_merge,
    ):
        self.batches_per_merge = batches_per_merge
        self.replicas, self.ids, self.offsets = replicas, ids, offsets
        self.sampling, self.noise, self.frozen = sampling, noise, frozen
        self.window, self.margin, self.negative, self.cbow = window, margin, negative, cbow

    def train(
        self, int thread, int64_t start, int64_t stop, float rate, uint64_t seed,
        float[:, ::1] scratch,
    ):
        """Trains on the centre words in ids[start:stop]. Returns the loss and the examples seen."""
        cdef Worker worker
        cdef Replica replica = self.replicas.open(thread)
        cdef uint64_t random = stream(seed, start)
        cdef int64_t sentence = self.find_sentence(start), n_examples = 0
        cdef int first, end, n_tokens, n_batches = 0
        cdef double loss = 0
        open_worker(&worker, scratch, self.margin, self.negative, rate)
        with nogil:
            while start < stop:
                n_tokens = self.read_batch(
                    worker.tokens, start, min(start + BATCH, stop), seed, &sentence, &first, &end
                )
                self.open_rows(&worker, &replica, n_tokens, end - first, &random)
                n_examples += self.train_batch(&worker, first, end, n_tokens, &random)
                loss += take_loss(&worker.step)
                start += BATCH
                n_batches += 1
                if start >= stop or n_batches % self.batches_per_merge == 0:
                    self.replicas.hand_in(thread, &replica)
        free(worker.tokens)
        return loss, n_examples

    cdef int64_t find_sentence(self, int64_t position) noexcept nogil:
        cdef int64_t low = 0, high = self.offsets.shape[0] - 1, middle
        while high - low > 1:
            middle = (low + high) // 2
            if self.offsets[middle] <= position:
                low = middle
            else:
                high = middle
        return low

    cdef inline bint read_token(self, Token* token, int64_t position, uint64_t seed) noexcept nogil:
        """Tells whether subsampling keeps it, in a way that all batches agree on."""
        cdef int32_t word = self.ids[position]
        prefetch(&self.sampling[self.ids[min(position + AHEAD, self.ids.shape[0] - 1)], 0])
        token.row = self.sampling[word, 0]
        return mix64(seed + position * 0x9E3779B97F4A7C15ULL) >> 33 < self.sampling[word, 1]

    cdef int read_batch(
        self, Token* tokens, int64_t start, int64_t stop, uint64_t seed, int64_t* sentence,
        int* first, int* end,
    ) noexcept nogil:
        """The kept tokens of ids[start:stop] go to tokens[first:end], with context on each side."""
        cdef int64_t position = start, sentence_stop
        cdef int n = 0, n_before = 0, opened = 0, i
        while self.offsets[sentence[0] + 1] <= start:
            sentence[0] += 1
        while n_before < self.margin and position > self.offsets[sentence[0]]:
            position -= 1
            n_before += self.read_token(tokens, position, seed)
        while True:
            sentence_stop = self.offsets[sentence[0] + 1]
            while position < min(stop, sentence_stop):
                n += self.read_token(tokens + n, position, seed)
                position += 1
            first[0], end[0] = n_before, n
            while position < sentence_stop and n < end[0] + self.margin:
                n += self.read_token(tokens + n, position, seed)
                position += 1
            for i in range(opened, n):
                tokens[i].sentence_start, tokens[i].sentence_end = opened, n
            if sentence_stop >= stop:
                return n
            opened = n
            sentence[0] += 1

    cdef void open_rows(
        self, Worker* worker, Replica* replica, int n_tokens, int n_centres, uint64_t* random
    ) noexcept nogil:
        cdef int64_t i, n_words = self.noise.shape[0]
        cdef int64_t n_noise = count_steps(n_centres, self.cbow) * self.negative
        cdef Token* token
        cdef uint64_t* draws = <uint64_t*>worker.noise
        cdef uint32_t row
        # Each table is fetched a pass before it is read.
        for i in range(n_noise):
            draws[i] = next_bits(random)
            prefetch(&self.noise[scale_below(draws[i] >> 32, n_words), 0])
        for i in range(n_tokens):
            prefetch(replica.place + worker.tokens[i].row)
            prefetch(replica.place + n_words + worker.tokens[i].row)
            prefetch(&self.frozen[worker.tokens[i].row])
        for i in range(n_noise):
            row = scale_below(draws[i] >> 32, n_words)
            row += (self.noise[row, 1] - row) * (<uint32_t>draws[i] >= self.noise[row, 0])
            draws[i] = n_words + row
            prefetch(replica.place + draws[i])
        for i in range(n_tokens):
            token = worker.tokens + i
            token.rows.input = open_row(replica, token.row)
            token.rows.moved = worker.discard if self.frozen[token.row] else token.rows.input
            token.rows.word = open_row(replica, n_words + token.row)
        for i in range(n_noise):
            worker.noise[i] = open_row(replica, draws[i])
        self.replicas.fill(replica)

    cdef int64_t train_batch(
        self, Worker* worker, int first, int end, int n_tokens, uint64_t* random
    ) noexcept nogil:
        cdef Token* tokens = worker.tokens
        cdef Step* step = &worker.step
        cdef Window windows[WINDOWS]
        cdef int n_steps = count_steps(end - first, self.cbow), turn, centre, reach, n, i
        cdef int64_t n_examples = 0
        cdef float** noise = worker.noise
        for turn in range(n_steps):
            n = step.n_upcoming = 0
            centre = first + turn
            while centre < end:
                reach = min(1 + <int>scale_below(next_bits(random) >> 32, self.window), self.margin)
                windows[n].start = max(centre - reach, tokens[centre].sentence_start)
                windows[n].centre = centre
                windows[n].end = min(centre + reach + 1, tokens[centre].sentence_end)
                n += windows[n].end - windows[n].start > 1
                expect_row(step, tokens[min(centre + 1, n_tokens - 1)].rows.word)
                expect_row(step, tokens[min(centre + 1 + self.margin, n_tokens - 1)].rows.input)
                centre += n_steps
            if turn + 1 < n_steps:
                for i in range(min(self.negative, MAX_UPCOMING - 2 * WINDOWS)):
                    expect_row(step, noise[self.negative + i])
            n_examples += train_windows(worker, windows, n, noise, self.cbow)
            noise += self.negative
        return n_examples


cdef inline void expect_row(Step* step, float* row) noexcept nogil:
    step.upcoming[step.n_upcoming] = row
    step.n_upcoming += 1


cdef inline int64_t count_steps(int n_centres, bint cbow) noexcept nogil:
    cdef int n_windows = WINDOWS if cbow else SKIPGRAM_WINDOWS
    return (n_centres + n_windows - 1) // n_windows


cdef int open_worker(
    Worker* worker, float[:, ::1] scratch, int64_t window, int negative, float rate
) except -1:
    """`scratch` has SCRATCH_ROWS rows of zeros. The caller frees `worker.tokens`."""
    cdef int64_t n_tokens = BATCH + 2 * window + 1, n_examples = WINDOWS * 2 * window + 1
    cdef int64_t size = n_tokens * sizeof(Token) + n_examples * sizeof(Example)
    size += count_steps(BATCH, False) * negative * sizeof(uint64_t)
    worker.tokens = <Token*>calloc(size, 1)
    if worker.tokens == NULL:
        raise MemoryError(f"no memory for window={window} and negative={negative}")
    worker.examples = <Example*>(worker.tokens + n_tokens)
    worker.noise = <float**>(worker.examples + n_examples)
    worker.discard, worker.means = &scratch[1, 0], &scratch[2, 0]
    start_steps(&worker.step, scratch[0], negative, rate)
    return 0


def update(
    float[:, ::1] weights, const int64_t[::1] context, int64_t word, const int64_t[::1] noise,
    float rate, bint cbow, float[:, ::1] scratch,
):
    """Trains one window, given as rows of `weights`, and returns its loss."""
    cdef Worker worker
    cdef int i, n = context.shape[0]
    cdef Window window = Window(start=0, centre=n, end=n + 1)
    open_worker(&worker, scratch, n, noise.shape[0], rate)
    for i in range(n):
        worker.tokens[i].rows.input = worker.tokens[i].rows.moved = &weights[context[i], 0]
    worker.tokens[n].rows.word = &weights[word, 0]
    for i in range(noise.shape[0]):
        worker.noise[i] = &weights[noise[i], 0]
    train_windows(&worker, &window, 1, worker.noise, cbow)
    free(worker.tokens)
    return take_loss(&worker.step)


def fill_alias_table(double[::1] shares, uint32_t[:, ::1] table):
    """Walker's method: draw a row i, and keep it with chance table[i, 0] / 2^32, else take
    table[i, 1]. `shares` must average 1, and is used up."""
    cdef int64_t n = shares.shape[0], i, small, large = 0
    for i in range(n):
        table[i, 0], table[i, 1] = 0, i
    for i in range(n):
        small = i
        while shares[small] < 1 and table[small, 1] == small:
            while large < n and shares[large] < 1:
                large += 1
            if large == n:  # only rounding errors are left
                return
            table[small, 0], table[small, 1] = <uint32_t>(shares[small] * 4294967296.0), large
            shares[large] -= 1 - shares[small]
            small = large
