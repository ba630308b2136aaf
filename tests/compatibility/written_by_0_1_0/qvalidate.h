/* The program's end of qvalidate's exec protocol, version 1. C99 or C++, with no malloc.
 *
 * Write a qv_kernel, return qv_serve(kernel, "a description") from main, and run
 *     qvalidate run suites --target exec:./program
 *
 * Define any of these before including this file:
 *     QV_ARENA_BYTES       the static memory that holds a case; a larger case is declined
 *     QV_READ(to, count)   with QV_WRITE(from, count), a transport other than stdin and stdout.
 *                          Each returns how many bytes it moved, or 0 at the end.
 */
#ifndef QVALIDATE_H
#define QVALIDATE_H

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
#define QV_VERSION 1
#define QV_GUARD_BYTES 512
#define QV_TEXT_BYTES 496

typedef enum {
    QV_QASYMM8, QV_QASYMM8_SIGNED, QV_QSYMM8, QV_QSYMM8_PER_CHANNEL, QV_QSYMM16, QV_QASYMM16,
    QV_U8, QV_S8, QV_U16, QV_S16, QV_U32, QV_S32, QV_F16, QV_BF16, QV_F32, QV_BOOL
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
    size_t size, bytes;    /* in elements and in bytes */
    float scale;           /* real = scale * (stored - offset); 1 and 0 if unquantized */
    int32_t offset;
    const float *scales;   /* none, one, or one for each index along `axis` */
    int scale_count, axis;
    void *data;            /* dense, row-major and 64-byte aligned; an output starts as poison */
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
    static const unsigned char bytes[] = {1, 1, 1, 1, 2, 2, 1, 1, 2, 2, 4, 4, 2, 2, 4, 1};
    return bytes[type];
}

/* multiplier * 2^(shift - 31), with the multiplier in [2^30, 2^31). */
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

/* ---- The protocol ---- */

typedef struct {
    int in, out;
    int broken, full;    /* the stream has ended or makes no sense; the case does not fit */
    uint64_t unread;     /* of the request's body */
    uint32_t crc;        /* of the body so far */
    unsigned char *free, *end;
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

static inline void qv_reply(qv_link *link, uint32_t number, qv_verdict verdict, const char *text) {
    struct { char magic[4]; uint32_t number, verdict; char text[QV_TEXT_BYTES]; } reply = {
        {'\x89', 'Q', 'V', 'R'}, number, (uint32_t)verdict, {0}};
    for (size_t i = 0; text && text[i] && i + 1 < sizeof reply.text; i++) reply.text[i] = text[i];
    qv_write_checked(link, &reply, sizeof reply);
}

static inline int qv_stuck(const qv_link *link) { return link->broken || link->full; }

/* Reads from the request's body. Once stuck, this and the functions below it do nothing. */
static inline void qv_take(qv_link *link, void *to, size_t count) {
    if (qv_stuck(link) || (link->broken = count > link->unread)) return;
    qv_read(link, to, count);
    link->unread -= count;
    link->crc = qv_crc(link->crc, to, count);
}

static inline void *qv_reserve(qv_link *link, uint64_t count, size_t alignment) {
    size_t gap = (size_t)(0 - (uintptr_t)link->free) % alignment;
    if (gap + count > (uint64_t)(link->end - link->free)) link->full = 1;
    if (qv_stuck(link)) return NULL;
    link->free += gap + count;
    return link->free - count;
}

static inline uint32_t qv_take_word(qv_link *link) {
    uint32_t word = 0;
    qv_take(link, &word, sizeof word);
    return word;
}

/* A count and that many items, to which this adds a zero byte. */
static inline void *qv_take_list(qv_link *link, size_t item_bytes, int *count) {
    uint32_t length = qv_take_word(link);
    char *items = (char *)qv_reserve(link, (uint64_t)length * item_bytes + 1, item_bytes);
    if (count) *count = items ? (int)length : 0;
    if (!items) return NULL;
    qv_take(link, items, length * item_bytes);
    items[length * item_bytes] = 0;
    return items;
}

static inline const char *qv_take_text(qv_link *link) {
    return (const char *)qv_take_list(link, 1, NULL);
}

static inline void qv_take_description(qv_link *link, qv_tensor *t) {
    t->name = qv_take_text(link);
    uint32_t role = qv_take_word(link), type = qv_take_word(link);
    if (role > QV_OUTPUT_OVER_INPUT || type > QV_BOOL) link->broken = 1;
    if (qv_stuck(link)) return;
    t->role = (qv_role)role;
    t->type = (qv_type)type;
    t->nchw = (int)qv_take_word(link);
    t->offset = (int32_t)qv_take_word(link);
    t->axis = (int)qv_take_word(link);
    t->shape = (const uint32_t *)qv_take_list(link, sizeof *t->shape, &t->rank);
    t->scales = (const float *)qv_take_list(link, sizeof *t->scales, &t->scale_count);
    t->scale = t->scale_count ? t->scales[0] : 1;
    t->bytes = qv_type_bytes(t->type);
    for (int axis = 0; axis < t->rank; axis++) {
        if (t->shape[axis] && t->bytes > QV_ARENA_BYTES / t->shape[axis]) link->full = 1;
        t->bytes *= t->shape[axis];
    }
    t->size = t->bytes / qv_type_bytes(t->type);
}

/* Varied, so that no run of equal values that a kernel might write can match it. */
static inline void qv_set_guard(unsigned char *guard) {
    for (int i = 0; i < QV_GUARD_BYTES; i++) guard[i] = (unsigned char)(167 * i + 91);
}

/* QV_FAILED if the guard on either side of a tensor's `bytes` at `data` has changed. */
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

static inline void qv_take_data(qv_link *link, const qv_case *c, qv_tensor *t) {
    if (t->role == QV_OUTPUT_OVER_INPUT) {
        const qv_tensor *input = qv_tensor_named(c, "input");
        if (input && input < t && input->bytes == t->bytes) t->data = input->data;
        else link->broken = 1;
        return;
    }
    unsigned char *room = (unsigned char *)qv_reserve(link, t->bytes + 2 * QV_GUARD_BYTES, 64);
    if (!room) return;
    t->data = room + QV_GUARD_BYTES;
    qv_set_guard(room);
    qv_set_guard(room + QV_GUARD_BYTES + t->bytes);
    t->crc_before = link->crc;
    qv_take(link, t->data, t->bytes);
    t->crc_after = link->crc;
}

/* The tensors' data comes last in the arena, so that an overrun spares the descriptions. */
static inline void qv_take_case(qv_link *link, qv_case *c) {
    c->op = qv_take_text(link);
    c->id = qv_take_text(link);
    c->rounding = qv_take_text(link);
    c->accumulator = qv_take_text(link);
    uint32_t params = qv_take_word(link), tensors = qv_take_word(link);
    c->params = (qv_param *)qv_reserve(link, (uint64_t)params * sizeof(qv_param), 8);
    c->tensors = (qv_tensor *)qv_reserve(link, (uint64_t)tensors * sizeof(qv_tensor), 8);
    c->param_count = (int)params;
    c->tensor_count = (int)tensors;
    for (uint32_t i = 0; i < params && !qv_stuck(link); i++) {
        qv_param *p = &c->params[i];
        p->name = qv_take_text(link);
        p->text = qv_take_text(link);
        p->numbers = (const double *)qv_take_list(link, sizeof *p->numbers, &p->count);
    }
    for (uint32_t i = 0; i < tensors && !qv_stuck(link); i++)
        qv_take_description(link, &c->tensors[i]);
    for (uint32_t i = 0; i < tensors && !qv_stuck(link); i++) qv_take_data(link, c, &c->tensors[i]);
}

/* Reads a body of `bytes` and its checksum. Returns whether the case fits. */
static inline int qv_take_request(qv_link *link, qv_case *c, uint64_t bytes) {
    unsigned char skipped[256];
    uint32_t crc = 0;
    link->unread = bytes;
    link->crc = 0;
    qv_take_case(link, c);
    int fits = !link->full;
    link->full = 0;
    while (link->unread > sizeof skipped && !link->broken) qv_take(link, skipped, sizeof skipped);
    qv_take(link, skipped, (size_t)link->unread);
    qv_read(link, &crc, sizeof crc);
    if (crc != link->crc) link->broken = 1;
    return fits;
}

static inline qv_verdict qv_check_memory(qv_case *c) {
    const void *shared = NULL;
    for (int inputs = 0; inputs < 2; inputs++) /* outputs first: an overrun starts from one */
        for (const qv_tensor *t = c->tensors; t < c->tensors + c->tensor_count; t++) {
            if ((t->role == QV_INPUT) != inputs) continue;
            if (t->role == QV_OUTPUT_OVER_INPUT) shared = t->data;
            if (qv_check_guards(c, t->name, t->data, t->bytes) != QV_DONE) return QV_FAILED;
            if (inputs && t->data != shared &&
                qv_crc(t->crc_before, t->data, t->bytes) != t->crc_after)
                return qv_fail(c, "the kernel changed its input `%s`", t->name);
        }
    return QV_DONE;
}

/* Runs `kernel` on each case until the input ends, and returns an exit status. */
static inline int qv_serve(qv_kernel kernel, const char *description) {
    static unsigned char arena[QV_ARENA_BYTES];
    struct { char magic[4]; uint32_t number; uint64_t bytes; } head;
    qv_link link;
    memset(&link, 0, sizeof link);
    qv_connect(&link);
    qv_read(&link, &head, 8);
    link.broken = link.broken || memcmp(head.magic, "\x89QVH", 4);
    qv_reply(&link, QV_VERSION, QV_READY, description);
    while (!link.broken) {
        qv_case c;
        memset(&c, 0, sizeof c);
        qv_read(&link, &head, sizeof head);
        if (link.broken) return 0;
        if (memcmp(head.magic, "\x89QVC", 4)) break;
        link.free = arena;
        link.end = arena + sizeof arena;
        int fits = qv_take_request(&link, &c, head.bytes);
        if (link.broken) break;
        qv_verdict verdict = fits ? kernel(&c)
                                  : qv_decline(&c, "the case does not fit in QV_ARENA_BYTES (%lu)",
                                               (unsigned long)sizeof arena);
        if (verdict == QV_DONE) verdict = qv_check_memory(&c);
        qv_reply(&link, head.number, verdict, c.message);
        for (int i = 0; verdict == QV_DONE && i < c.tensor_count; i++)
            if (c.tensors[i].role != QV_INPUT)
                qv_write_checked(&link, c.tensors[i].data, c.tensors[i].bytes);
    }
    fputs("qvalidate.h: the input is damaged, or does not come from qvalidate\n", stderr);
    return 1;
}

#endif
