/* The program's end of qvalidate's exec protocol, version 1. C99 or C++, with no malloc.
 *
 * Write a qv_kernel, return qv_serve(kernel, "a description") from main, and run
 *     qvalidate run suites --target exec:./program
 *
 * Define any of these before including this file:
 *     QV_ARENA_BYTES       the static memory that holds a case; a larger case is declined
 *     QV_READ(to, count)   with QV_WRITE(from, count), a transport other than stdin and stdout.
 *                          Each returns how many bytes it moved, or 0 at the end.
 *     QV_STRIDES           "rows" if the kernels follow `strides` on all axes but the last, or "any"
 *     QV_GUARD_PAGES       0 to do without mprotect and signals; it is 1 on Linux and macOS
 */
#ifndef QVALIDATE_H
#define QVALIDATE_H

#ifndef QV_GUARD_PAGES
#if defined(__linux__) || defined(__APPLE__)
#define QV_GUARD_PAGES 1
#else
#define QV_GUARD_PAGES 0
#endif
#endif

#if QV_GUARD_PAGES
#if defined(__linux__) && defined(__STRICT_ANSI__) && !defined(_POSIX_C_SOURCE)
/* -std=c99 hides sigaction. If a system header came before this one, glibc must choose again. */
#define _POSIX_C_SOURCE 199309L
#undef _FEATURES_H
#include <features.h>
#endif
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>
#endif

#if defined(__SANITIZE_ADDRESS__)
#define QV_SANITIZED 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define QV_SANITIZED 1
#endif
#endif
#ifdef QV_SANITIZED
#include <sanitizer/asan_interface.h>
#define QV_POISON __asan_poison_memory_region
#define QV_UNPOISON __asan_unpoison_memory_region
#else
#define QV_POISON(from, count) (void)0
#define QV_UNPOISON(from, count) (void)0
#endif

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "qvalidate.h needs a little-endian processor"
#endif

#ifndef QV_ARENA_BYTES
#define QV_ARENA_BYTES (256u << 20)
#endif
#ifndef QV_STRIDES
#define QV_STRIDES "none"
#endif
#define QV_VERSION 1
#define QV_MAX_RANK 8
#define QV_MAX_BUFFERS 48
#define QV_GUARD_BYTES 512
#define QV_TEXT_BYTES 496

typedef enum {
    QV_QASYMM8, QV_QASYMM8_SIGNED, QV_QSYMM8, QV_QSYMM8_PER_CHANNEL, QV_QSYMM16, QV_QASYMM16,
    QV_U8, QV_S8, QV_U16, QV_S16, QV_U32, QV_S32, QV_F16, QV_BF16, QV_F32, QV_BOOL,
    QV_S64, QV_QSYMM4, QV_QASYMM4, QV_QASYMM4_SIGNED, QV_QSYMM2, QV_QASYMM2, QV_QSYMM4_PER_CHANNEL,
    QV_F8_E4M3, QV_F8_E5M2, QV_F8_E4M3FNUZ, QV_F8_E5M2FNUZ, QV_F6_E2M3, QV_F6_E3M2, QV_F4_E2M1,
    QV_F8_E8M0, QV_MXFP8, QV_MXFP6, QV_MXFP4, QV_MXINT8, QV_NVFP4, QV_NF4,
    QV_Q4_0, QV_Q4_1, QV_Q5_0, QV_Q5_1, QV_Q8_0, QV_Q4_K, QV_Q6_K
} qv_type;
typedef enum { QV_INPUT, QV_OUTPUT, QV_OUTPUT_OVER_INPUT } qv_role;
typedef enum { QV_DONE, QV_DECLINED, QV_FAILED, QV_READY } qv_verdict;

typedef struct {
    const char *name;
    qv_role role;
    qv_type type;
    int nchw;              /* whether this rank-4 tensor is NCHW (weights: OIHW), not NHWC */
    int rank;
    const uint32_t *shape; /* outermost axis first */
    size_t size, bytes;    /* in elements and in bytes; the bytes include any gaps of strides */
    float scale;           /* real = scale * (stored - offset); 1 and 0 if unquantized */
    int32_t offset;
    const float *scales;   /* none, one, one for each index along `axis`, or one for each block */
    int scale_count, axis;
    void *data;            /* aligned as the suite declares; an output starts as poison */
    size_t strides[QV_MAX_RANK]; /* in elements; dense and row-major unless QV_STRIDES is defined */
    /* A narrow type has one byte for each element in `data`, and its standard packing in `packed`.
     * Write an output in either form. For other types the two are the same memory. */
    void *packed;
    size_t packed_bytes;
    const float *offsets;        /* one for each block, like `scales`; NULL if there are no blocks */
    uint32_t block[QV_MAX_RANK]; /* their size on each axis; the last on an axis may be partial */
    uint32_t crc_before, crc_after; /* private */
} qv_tensor;

typedef struct {
    const char *name, *text;
    const double *numbers;
    int count;
} qv_param;

typedef struct {
    const char *op, *id;
    const char *rounding, *accumulator; /* as the suite declares; "" for no rounding rule */
    qv_param *params;
    qv_tensor *tensors; /* inputs first */
    int param_count, tensor_count;
    char message[QV_TEXT_BYTES]; /* private */
    struct qv_memory *memory;    /* private */
} qv_case;

/* Returns QV_DONE, qv_decline(...) or qv_fail(...). */
typedef qv_verdict (*qv_kernel)(qv_case *);

/* ---- For kernels ---- */

static inline int qv_is(const qv_case *c, const char *op) { return !strcmp(c->op, op); }

/* NULL if there is none, as for an absent bias. */
static inline const qv_tensor *qv_tensor_named(const qv_case *c, const char *name) {
    for (int i = 0; i < c->tensor_count; i++)
        if (!strcmp(c->tensors[i].name, name)) return &c->tensors[i];
    return NULL;
}

static inline const qv_param *qv_param_named(const qv_case *c, const char *name) {
    for (int i = 0; i < c->param_count; i++)
        if (!strcmp(c->params[i].name, name)) return &c->params[i];
    return NULL;
}

/* An absent parameter, such as "activation.function" with no activation, is "" or 0. */
static inline const char *qv_text(const qv_case *c, const char *name) {
    const qv_param *p = qv_param_named(c, name);
    return p ? p->text : "";
}

static inline double qv_number(const qv_case *c, const char *name, int index) {
    const qv_param *p = qv_param_named(c, name);
    return p && index >= 0 && index < p->count ? p->numbers[index] : 0;
}

static inline int qv_int(const qv_case *c, const char *name, int index) {
    double value = qv_number(c, name, index);
    return value >= INT32_MAX ? INT32_MAX : value > INT32_MIN ? (int)value : INT32_MIN;
}

static inline int qv_text_is(const qv_case *c, const char *name, const char *text) {
    return !strcmp(qv_text(c, name), text);
}

static inline size_t qv_type_bytes(qv_type type) {
    static const unsigned char bytes[] = {1, 1, 1, 1, 2, 2, 1, 1, 2, 2, 4, 4, 2, 2, 4, 1, 8};
    return (size_t)type < sizeof bytes ? bytes[type] : 1;
}

/* For a tensor with blocks: the place in `scales` and `offsets` of its `element`th element. */
static inline size_t qv_block_of(const qv_tensor *t, size_t element) {
    size_t place = 0, stride = 1;
    for (int axis = t->rank - 1; axis >= 0; element /= t->shape[axis--]) {
        place += element % t->shape[axis] / t->block[axis] * stride;
        stride *= (t->shape[axis] - 1) / t->block[axis] + 1;
    }
    return place;
}

/* Whether the case has blocks, or a type that comes after QV_S64. */
static inline int qv_is_low_bit(const qv_case *c) {
    for (int i = 0; i < c->tensor_count; i++)
        if (c->tensors[i].offsets || c->tensors[i].type > QV_S64) return 1;
    return 0;
}

/* multiplier * 2^(shift - 31), with the multiplier in [2^30, 2^31), or 0 below 2^-32. */
typedef struct { int32_t multiplier; int shift; } qv_fixed;

static inline qv_fixed qv_fixed_point(double real) {
    qv_fixed fixed = {0, 0};
    if (!(real > 0) || real > 1e300) return fixed;
    for (; real >= 1; real /= 2) fixed.shift++;
    for (; real < 0.5; real *= 2) fixed.shift--;
    int64_t rounded = (int64_t)(real * 2147483648.0 + 0.5);
    int carry = (int)(rounded >> 31);
    fixed.multiplier = (int32_t)(rounded >> carry);
    fixed.shift += carry;
    if (fixed.shift < -31) fixed.multiplier = fixed.shift = 0;
    return fixed;
}

/* What scales an output channel's sum of products of `input` and `weights` to steps of `output`. */
static inline qv_fixed qv_multiplier(const qv_case *c, int channel) {
    const qv_tensor *w = qv_tensor_named(c, "weights");
    double unit = (double)qv_tensor_named(c, "input")->scale *
                  (double)(w->scale_count > 1 ? w->scales[channel] : w->scale);
    float step = qv_tensor_named(c, "output")->scale;
    int single = !strcmp(c->rounding, "double_f32");
    return qv_fixed_point(single ? (double)((float)unit / step) : unit / (double)step);
}

#define QV_DEFINE_VERDICT(function, verdict)                                 \
    static inline qv_verdict function(qv_case *c, const char *format, ...) { \
        va_list arguments;                                                   \
        va_start(arguments, format);                                         \
        vsnprintf(c->message, sizeof c->message, format, arguments);         \
        va_end(arguments);                                                   \
        return verdict;                                                      \
    }
/* Both take a reason as printf does. The case becomes `unsupported` or `failed`. */
QV_DEFINE_VERDICT(qv_decline, QV_DECLINED)
QV_DEFINE_VERDICT(qv_fail, QV_FAILED)

/* ---- Memory ----
 *
 * A buffer lies in a room that is otherwise filled with guard bytes. With guard pages, each room is
 * between two fences that fault on any access, and the buffer is as near to one as it can be. */

#define QV_FENCE_BYTES (QV_GUARD_PAGES ? 256u << 10 : 0)
#define QV_MARGIN_BYTES (QV_ARENA_BYTES >= (1u << 20) ? 4096 : QV_GUARD_BYTES)
/* Fences and the rounding of rooms to pages do not count against QV_ARENA_BYTES. */
#define QV_MEMORY_BYTES (QV_ARENA_BYTES + (size_t)(2 * QV_MAX_BUFFERS + 2) * QV_FENCE_BYTES)

typedef struct {
    const char *name;
    unsigned char *room, *data, *data_end, *room_end;
    int is_input;
} qv_buffer;

typedef struct qv_memory {
    unsigned char *start, *free;
    size_t spent; /* of QV_ARENA_BYTES */
    int full, count;
    qv_buffer buffers[QV_MAX_BUFFERS];
    const unsigned char *volatile stray; /* the first address at which the kernel met a fence */
} qv_memory;

#if QV_GUARD_PAGES
static inline size_t qv_page_bytes(void) { return (size_t)sysconf(_SC_PAGESIZE); }

static inline void qv_protect(const unsigned char *from, size_t count, int protection) {
    mprotect((void *)((uintptr_t)from - (uintptr_t)from % qv_page_bytes()), count, protection);
}
#else
static inline size_t qv_page_bytes(void) { return 1; }
#define qv_protect(from, count, protection) (void)0
#endif

static inline unsigned char *qv_align(unsigned char *address, size_t alignment) {
    return address + (size_t)(0 - (uintptr_t)address) % alignment;
}

/* NULL, from now on, once the case does not fit. */
static inline void *qv_reserve(qv_memory *m, uint64_t count, size_t alignment) {
    unsigned char *start = qv_align(m->free, alignment);
    uint64_t cost = (uint64_t)(start - m->free) + count;
    if (m->full || (m->full = count > QV_ARENA_BYTES || cost > QV_ARENA_BYTES - m->spent))
        return NULL;
    m->spent += (size_t)cost;
    m->free = start + count;
    return start;
}

static inline void qv_add_fence(qv_memory *m) {
    m->free = qv_align(m->free, qv_page_bytes());
    qv_protect(m->free, QV_FENCE_BYTES, PROT_NONE);
    QV_POISON(m->free, QV_FENCE_BYTES);
    m->free += QV_FENCE_BYTES;
}

static inline void qv_release(qv_memory *m) {
    qv_protect(m->start, (size_t)(m->free - m->start), PROT_READ | PROT_WRITE);
    QV_UNPOISON(m->start, (size_t)(m->free - m->start));
    m->free = m->start;
    m->spent = 0;
    m->full = m->count = 0;
    m->stray = NULL;
}

/* As a float of any width this is NaN, and as an integer it is large, so that its use shows. */
static inline unsigned char qv_junk(const unsigned char *at) {
    return (uintptr_t)at % 2 ? 0x7F : 0xFF;
}

/* Varied, so that no run of equal values that a kernel might write can match it. */
static inline unsigned char qv_varied(size_t index) { return (unsigned char)(167 * index + 91); }

static inline unsigned char qv_guard_byte(const qv_buffer *b, const unsigned char *at) {
    return b->is_input ? qv_junk(at) : qv_varied((size_t)(at - b->room));
}

/* A new buffer, at an odd multiple of the alignment. `overread` bytes after it may be read. */
static inline void *qv_place(const qv_case *c, const char *name, size_t bytes, size_t item_bytes,
                             size_t overread, int is_input) {
    qv_memory *m = c->memory;
    size_t alignment = qv_int(c, "alignment", 0) > 0 ? (size_t)qv_int(c, "alignment", 0) : 16;
    if (alignment < item_bytes) alignment = item_bytes;
    size_t margins = (QV_GUARD_PAGES ? 1 : 2) * QV_MARGIN_BYTES + 2 * alignment;
    if (m->full || (m->full = m->count == QV_MAX_BUFFERS || bytes > QV_ARENA_BYTES)) return NULL;
    if (!m->count) qv_add_fence(m);
    qv_buffer *b = &m->buffers[m->count];
    b->room = (unsigned char *)qv_reserve(m, (uint64_t)bytes + overread + margins, 1);
    if (!b->room) return NULL;
    qv_add_fence(m);
    b->room_end = m->free - QV_FENCE_BYTES;
    size_t margin = QV_GUARD_PAGES ? 0 : QV_MARGIN_BYTES;
    if (qv_int(c, "second_placement", 0)) {
        b->data = qv_align(b->room + margin + alignment, 2 * alignment) - alignment;
    } else {
        b->data = b->room_end - margin - overread - bytes;
        b->data -= ((uintptr_t)b->data - alignment) % (2 * alignment);
    }
    b->data_end = b->data + bytes;
    b->name = name;
    b->is_input = is_input;
    for (unsigned char *at = b->room; at < b->data; at++) *at = qv_guard_byte(b, at);
    for (unsigned char *at = b->data_end; at < b->room_end; at++) *at = qv_guard_byte(b, at);
    QV_POISON(b->room, (size_t)(b->data - b->room));
    QV_POISON(b->data_end + overread, (size_t)(b->room_end - b->data_end) - overread);
    m->count++;
    return b->data;
}

/* Working memory for this case: exactly `bytes`, full of junk, aligned and guarded like a tensor.
 * A failure calls it `name`, which must outlive the case. It is NULL if it does not fit; then just
 * return, and the case is declined. */
static inline void *qv_scratch(qv_case *c, const char *name, size_t bytes) {
    size_t word = bytes % 4 ? 1 : 4; /* so that `alignment: 1` leaves room for 32-bit sums */
    unsigned char *data = (unsigned char *)qv_place(c, name, bytes, word, 0, 0);
    for (size_t i = 0; data && i < bytes; i++) data[i] = qv_junk(data + i);
    return data;
}

static inline size_t qv_distance(const qv_buffer *b, const unsigned char *at) {
    return at < b->data ? (size_t)(b->data - at) : at > b->data_end ? (size_t)(at - b->data_end) : 1;
}

/* Fails the case for an access at `at`, in the name of the nearest buffer. */
static inline qv_verdict qv_fail_at(qv_case *c, const unsigned char *at, int wrote) {
    const qv_buffer *first = c->memory->buffers, *near = first;
    for (const qv_buffer *b = first; b < first + c->memory->count; b++)
        if (qv_distance(b, at) < qv_distance(near, at)) near = b;
    unsigned long distance = (unsigned long)qv_distance(near, at);
    return qv_fail(c, "the kernel %s %lu byte%s %s of %s", wrote ? "wrote" : "read", distance,
                   distance == 1 ? "" : "s", at < near->data ? "before the start" : "past the end",
                   near->name);
}

/* The changed guard byte that is nearest to the buffer, if there is one. */
static inline const unsigned char *qv_damage(const qv_buffer *b) {
    QV_UNPOISON(b->room, (size_t)(b->room_end - b->room));
    for (const unsigned char *at = b->data_end; at < b->room_end; at++)
        if (*at != qv_guard_byte(b, at)) return at;
    for (const unsigned char *at = b->data; at > b->room; at--)
        if (at[-1] != qv_guard_byte(b, at - 1)) return at - 1;
    return NULL;
}

static inline qv_verdict qv_check_buffers(qv_case *c) {
    const qv_memory *m = c->memory;
    const unsigned char *at;
    for (int inputs = 0; inputs < 2; inputs++) /* inputs last: an overrun seldom starts from one */
        for (const qv_buffer *b = m->buffers; b < m->buffers + m->count; b++)
            if (b->is_input == inputs && (at = qv_damage(b))) return qv_fail_at(c, at, 1);
    return m->stray ? qv_fail_at(c, m->stray, 0) : QV_DONE;
}

/* For memory that a program allocates itself: set a guard of QV_GUARD_BYTES on each side... */
static inline void qv_set_guard(unsigned char *guard) {
    for (size_t i = 0; i < QV_GUARD_BYTES; i++) guard[i] = qv_varied(i);
}

/* ...and afterwards get QV_FAILED if either guard of the `bytes` at `data` has changed. */
static inline qv_verdict qv_check_guards(qv_case *c, const char *name, const void *data,
                                         size_t bytes) {
    unsigned char guard[QV_GUARD_BYTES];
    qv_set_guard(guard);
    if (memcmp((const char *)data + bytes, guard, sizeof guard))
        return qv_fail(c, "guard bytes past the end of %s were overwritten", name);
    if (memcmp((const char *)data - sizeof guard, guard, sizeof guard))
        return qv_fail(c, "guard bytes before the start of %s were overwritten", name);
    return QV_DONE;
}

/* ---- The protocol ---- */

typedef struct {
    int in, out;
    int broken;      /* the stream has ended or makes no sense */
    uint64_t unread; /* of the request's body */
    uint32_t crc;    /* of the body so far */
    uint32_t number; /* of the request */
    qv_memory memory;
} qv_link;

#ifndef QV_READ
#include <errno.h>
#include <unistd.h>
#define QV_READ(to, count) read(link->in, to, count)
#define QV_WRITE(from, count) write(link->out, from, count)
#define QV_INTERRUPTED (errno == EINTR)

/* Keeps the real stdout for replies, and sends all printing, even what is buffered, to stderr. */
static inline void qv_connect(qv_link *link) {
    link->in = 0;
    link->out = dup(1);
    dup2(2, 1);
    fflush(stdout);
    setvbuf(stdout, NULL, _IONBF, 0);
}
#else
#define QV_INTERRUPTED 0
static inline void qv_connect(qv_link *link) { (void)link; }
#endif

static inline uint32_t qv_crc(uint32_t crc, const void *data, size_t count) {
    static uint32_t table[256];
    if (!table[1])
        for (uint32_t i = 0; i < 256; i++) {
            table[i] = i;
            for (int bit = 0; bit < 8; bit++)
                table[i] = (table[i] >> 1) ^ (table[i] & 1 ? 0xEDB88320u : 0);
        }
    crc = ~crc;
    for (size_t i = 0; i < count; i++)
        crc = table[(crc ^ ((const unsigned char *)data)[i]) & 255] ^ (crc >> 8);
    return ~crc;
}

static inline void qv_read(qv_link *link, void *to, size_t count) {
    for (size_t done = 0; done < count && !link->broken;) {
        ptrdiff_t moved = (ptrdiff_t)QV_READ((unsigned char *)to + done, count - done);
        if (moved > 0) done += (size_t)moved;
        else link->broken = !(moved < 0 && QV_INTERRUPTED);
    }
}

static inline void qv_write(qv_link *link, const void *from, size_t count) {
    for (size_t done = 0; done < count && !link->broken;) {
        ptrdiff_t moved = (ptrdiff_t)QV_WRITE((const unsigned char *)from + done, count - done);
        if (moved > 0) done += (size_t)moved;
        else link->broken = !(moved < 0 && QV_INTERRUPTED);
    }
}

static inline void qv_write_checked(qv_link *link, const void *from, size_t count) {
    uint32_t crc = qv_crc(0, from, count);
    qv_write(link, from, count);
    qv_write(link, &crc, sizeof crc);
}

static inline void qv_reply(qv_link *link, qv_verdict verdict, const char *text) {
    static const char abilities[] = "placement low-bit strides=" QV_STRIDES;
    struct { char magic[4]; uint32_t number, verdict; char text[QV_TEXT_BYTES]; } reply = {
        {'\x89', 'Q', 'V', 'R'}, link->number, (uint32_t)verdict, {0}};
    size_t extra = verdict == QV_READY ? sizeof abilities : 0, length = 0;
    for (; text && text[length] && length + 1 + extra < sizeof reply.text; length++)
        reply.text[length] = text[length];
    memcpy(reply.text + length + 1, abilities, extra);
    qv_write_checked(link, &reply, sizeof reply);
}

static inline int qv_stuck(const qv_link *link) { return link->broken || link->memory.full; }

/* Reads from the request's body. Once stuck, this and the functions below it do nothing. */
static inline void qv_take(qv_link *link, void *to, size_t count) {
    if (qv_stuck(link) || (link->broken = count > link->unread)) return;
    qv_read(link, to, count);
    link->unread -= count;
    link->crc = qv_crc(link->crc, to, count);
}

static inline uint32_t qv_take_word(qv_link *link) {
    uint32_t word = 0;
    qv_take(link, &word, sizeof word);
    return word;
}

/* A count and that many items, to which this adds a zero byte. */
static inline void *qv_take_list(qv_link *link, size_t item_bytes, int *count) {
    uint32_t length = qv_take_word(link);
    char *items = (char *)qv_reserve(&link->memory, (uint64_t)length * item_bytes + 1, item_bytes);
    if (count) *count = items ? (int)length : 0;
    if (!items) return NULL;
    qv_take(link, items, length * item_bytes);
    items[length * item_bytes] = 0;
    return items;
}

static inline const char *qv_take_text(qv_link *link) {
    return (const char *)qv_take_list(link, 1, NULL);
}

/* The parameter TENSOR.WHAT, or NULL. */
static inline const qv_param *qv_param_of(const qv_case *c, const qv_tensor *t, const char *what) {
    char name[128];
    snprintf(name, sizeof name, "%.100s.%s", t->name, what);
    return qv_param_named(c, name);
}

static inline void qv_take_description(qv_link *link, const qv_case *c, qv_tensor *t) {
    memset(t, 0, sizeof *t);
    t->name = qv_take_text(link);
    uint32_t role = qv_take_word(link), type = qv_take_word(link);
    if (role > QV_OUTPUT_OVER_INPUT || type > QV_Q6_K) link->broken = 1;
    if (qv_stuck(link)) return;
    t->role = (qv_role)role;
    t->type = (qv_type)type;
    t->nchw = (int)qv_take_word(link);
    t->offset = (int32_t)qv_take_word(link);
    t->axis = (int)qv_take_word(link);
    t->shape = (const uint32_t *)qv_take_list(link, sizeof *t->shape, &t->rank);
    t->scales = (const float *)qv_take_list(link, sizeof *t->scales, &t->scale_count);
    if (t->rank > QV_MAX_RANK) link->broken = 1;
    if (qv_stuck(link)) return;
    t->scale = t->scale_count ? t->scales[0] : 1;
    const qv_param *strides = qv_param_of(c, t, "strides");
    double size = 1, span = 1; /* in elements, and in a type that cannot overflow */
    for (int axis = t->rank - 1; axis >= 0 && !qv_stuck(link); axis--) {
        double stride = strides && axis < strides->count ? strides->numbers[axis] : size;
        size *= t->shape[axis];
        span += stride * (t->shape[axis] - 1.0);
        int sane = size >= 1 && size <= span && stride >= 0 && stride <= QV_ARENA_BYTES;
        if (sane && span * (double)qv_type_bytes(t->type) <= QV_ARENA_BYTES)
            t->strides[axis] = (size_t)stride;
        else link->memory.full = 1;
    }
    if (qv_stuck(link)) return;
    t->size = (size_t)size;
    t->bytes = (size_t)span * qv_type_bytes(t->type);
}

static inline void qv_take_data(qv_link *link, const qv_case *c, qv_tensor *t) {
    if (t->role == QV_OUTPUT_OVER_INPUT) {
        const qv_tensor *input = qv_tensor_named(c, "input");
        if (input && input < t && input->bytes == t->bytes) t->data = input->data;
        else link->broken = 1;
        return;
    }
    int is_input = t->role == QV_INPUT, overread = is_input ? qv_int(c, "overread", 0) : 0;
    t->data = qv_place(c, t->name, t->bytes, qv_type_bytes(t->type),
                       overread > 0 ? (size_t)overread : 0, is_input);
    t->crc_before = link->crc;
    qv_take(link, t->data, t->bytes);
    t->crc_after = link->crc;
}

/* The tensor TENSOR.WHAT, or NULL. */
static inline const qv_tensor *qv_part_of(const qv_case *c, const qv_tensor *t, const char *what) {
    char name[128];
    snprintf(name, sizeof name, "%.100s.%s", t->name, what);
    return qv_tensor_named(c, name);
}

static inline void qv_attach_parts(const qv_case *c, qv_tensor *t) {
    const qv_tensor *packed = qv_part_of(c, t, "packed");
    const qv_tensor *scales = qv_part_of(c, t, "scales"), *offsets = qv_part_of(c, t, "offsets");
    const qv_param *block = qv_param_of(c, t, "block");
    t->packed = packed ? packed->data : t->data;
    t->packed_bytes = packed ? packed->bytes : t->bytes;
    if (!block || !scales || !offsets) return;
    t->scales = (const float *)scales->data;
    t->offsets = (const float *)offsets->data;
    t->scale_count = (int)scales->size;
    for (int axis = 0; axis < t->rank; axis++)
        t->block[axis] = (uint32_t)qv_int(c, block->name, axis);
}

/* The tensors' data comes last in the arena, so that an overrun spares the descriptions. */
static inline void qv_take_case(qv_link *link, qv_case *c) {
    qv_memory *m = c->memory = &link->memory;
    c->op = qv_take_text(link);
    c->id = qv_take_text(link);
    c->rounding = qv_take_text(link);
    c->accumulator = qv_take_text(link);
    uint32_t params = qv_take_word(link), tensors = qv_take_word(link);
    c->params = (qv_param *)qv_reserve(m, (uint64_t)params * sizeof(qv_param), 8);
    c->tensors = (qv_tensor *)qv_reserve(m, (uint64_t)tensors * sizeof(qv_tensor), 8);
    c->param_count = (int)params;
    c->tensor_count = (int)tensors;
    for (uint32_t i = 0; i < params && !qv_stuck(link); i++) {
        qv_param *p = &c->params[i];
        p->name = qv_take_text(link);
        p->text = qv_take_text(link);
        p->numbers = (const double *)qv_take_list(link, sizeof *p->numbers, &p->count);
    }
    for (uint32_t i = 0; i < tensors && !qv_stuck(link); i++)
        qv_take_description(link, c, &c->tensors[i]);
    for (uint32_t i = 0; i < tensors && !qv_stuck(link); i++) qv_take_data(link, c, &c->tensors[i]);
    for (uint32_t i = 0; i < tensors && !qv_stuck(link); i++) qv_attach_parts(c, &c->tensors[i]);
}

/* Reads a body of `bytes` and its checksum. Returns whether the case fits. */
static inline int qv_take_request(qv_link *link, qv_case *c, uint64_t bytes) {
    unsigned char skipped[256];
    uint32_t crc = 0;
    link->unread = bytes;
    link->crc = 0;
    qv_take_case(link, c);
    int fits = !link->memory.full;
    link->memory.full = 0;
    while (link->unread > sizeof skipped && !link->broken) qv_take(link, skipped, sizeof skipped);
    qv_take(link, skipped, (size_t)link->unread);
    qv_read(link, &crc, sizeof crc);
    if (crc != link->crc) link->broken = 1;
    return fits;
}

static inline qv_verdict qv_check_inputs(qv_case *c) {
    const qv_tensor *end = c->tensors + c->tensor_count;
    const void *shared = NULL;
    for (const qv_tensor *t = c->tensors; t < end; t++)
        if (t->role == QV_OUTPUT_OVER_INPUT) shared = t->data;
    for (const qv_tensor *t = c->tensors; t < end; t++)
        if (t->role == QV_INPUT && t->data != shared &&
            qv_crc(t->crc_before, t->data, t->bytes) != t->crc_after)
            return qv_fail(c, "the kernel changed its input `%s`", t->name);
    return QV_DONE;
}

/* ---- Faults ---- */

/* Static, so that the handler of a fault can reply. */
typedef struct { qv_link link; qv_case current; } qv_server;

static inline qv_server *qv_the_server(void) {
    static qv_server server;
    return &server;
}

static inline int qv_is_among_buffers(const qv_memory *m, const unsigned char *at) {
    return m->count && (uintptr_t)at >= (uintptr_t)m->buffers[0].room - QV_FENCE_BYTES &&
           (uintptr_t)at < (uintptr_t)m->free;
}

#ifdef QV_SANITIZED
static inline void qv_on_sanitizer_report(const char *report) {
    qv_server *s = qv_the_server();
    const unsigned char *at = (const unsigned char *)__asan_get_report_address();
    /* Only the end of the log is shown, and the summary names the source line. */
    const char *summary = strstr(report, "SUMMARY");
    if (summary) fprintf(stderr, "%.*s\n", (int)strcspn(summary, "\n"), summary);
    if (!qv_is_among_buffers(&s->link.memory, at)) return;
    qv_fail_at(&s->current, at, __asan_get_report_access_type());
    qv_reply(&s->link, QV_FAILED, s->current.message);
}
#endif

#if QV_GUARD_PAGES && defined(SA_SIGINFO)
static inline struct sigaction *qv_earlier_action(int number) {
    static struct sigaction actions[2];
    return &actions[number == SIGBUS];
}

/* The first fault makes its page readable. If the same address faults again, it was a write. */
static inline void qv_on_fault(int number, siginfo_t *info, void *context) {
    qv_server *s = qv_the_server();
    qv_memory *m = &s->link.memory;
    const unsigned char *at = (const unsigned char *)info->si_addr;
    (void)context;
    if (m->stray) {
        qv_fail_at(&s->current, m->stray, at == m->stray);
        qv_reply(&s->link, QV_FAILED, s->current.message);
        _exit(1);
    } else if (qv_is_among_buffers(m, at)) {
        m->stray = at;
        qv_protect(at, 1, PROT_READ);
    } else {
        sigaction(number, qv_earlier_action(number), NULL);
        if (info->si_code <= 0) raise(number); /* it was sent, so returning would not repeat it */
    }
}
#endif

static inline void qv_watch_for_faults(void) {
#ifdef QV_SANITIZED
    __asan_set_error_report_callback(qv_on_sanitizer_report);
#endif
#if QV_GUARD_PAGES && defined(SA_SIGINFO)
    struct sigaction action;
    memset(&action, 0, sizeof action);
    action.sa_sigaction = qv_on_fault;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGSEGV, &action, qv_earlier_action(SIGSEGV));
    sigaction(SIGBUS, &action, qv_earlier_action(SIGBUS));
#endif
}

/* ---- Serving ---- */

static inline void qv_answer(qv_link *link, qv_case *c, qv_kernel kernel, int fits) {
    qv_verdict verdict = fits ? kernel(c) : QV_DECLINED;
    if (!fits || link->memory.full)
        verdict = qv_decline(c, "the case does not fit in QV_ARENA_BYTES (%lu) and %d buffers",
                             (unsigned long)QV_ARENA_BYTES, QV_MAX_BUFFERS);
    if (verdict == QV_DONE) verdict = qv_check_buffers(c);
    if (verdict == QV_DONE) verdict = qv_check_inputs(c);
    qv_reply(link, verdict, c->message);
    for (int i = 0; verdict == QV_DONE && i < c->tensor_count; i++)
        if (c->tensors[i].role != QV_INPUT)
            qv_write_checked(link, c->tensors[i].data, c->tensors[i].bytes);
}

/* Runs `kernel` on each case until the input ends, and returns an exit status. */
static inline int qv_serve(qv_kernel kernel, const char *description) {
    static unsigned char arena[QV_MEMORY_BYTES];
    struct { char magic[4]; uint32_t number; uint64_t bytes; } head;
    qv_link *link = &qv_the_server()->link;
    qv_case *c = &qv_the_server()->current;
    memset(link, 0, sizeof *link);
    link->memory.start = link->memory.free = qv_align(arena, qv_page_bytes());
    link->number = QV_VERSION;
    qv_connect(link);
    qv_watch_for_faults();
    qv_read(link, &head, 8);
    link->broken = link->broken || memcmp(head.magic, "\x89QVH", 4);
    qv_reply(link, QV_READY, description);
    while (!link->broken) {
        memset(c, 0, sizeof *c);
        qv_read(link, &head, sizeof head);
        if (link->broken) return 0;
        if (memcmp(head.magic, "\x89QVC", 4)) break;
        link->number = head.number;
        int fits = qv_take_request(link, c, head.bytes);
        if (!link->broken) qv_answer(link, c, kernel, fits);
        qv_release(&link->memory);
    }
    fputs("qvalidate.h: the input is damaged, or does not come from qvalidate\n", stderr);
    return 1;
}

#endif
