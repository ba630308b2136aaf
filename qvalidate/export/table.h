#include <stddef.h>
#include <string.h>

typedef struct {
    const char *name;
    const void *data;
    size_t count, bytes;
} qvb_value;

typedef struct {
    const char *name; /* the answer is results/NAME.OUTPUT.bin */
    const char *op, *id;
    const qvb_value *values;
} qvb_case;

#define QVB_VALUE(c, v) {#v, c##_##v, sizeof c##_##v / sizeof *c##_##v, sizeof c##_##v}

/* A case's value by name. One that it lacks, such as an absent bias, has null data and no bytes. */
static inline qvb_value qvb_get(const qvb_case *c, const char *name) {
    const qvb_value *value = c->values;
    while (value->name && strcmp(value->name, name)) value++;
    return *value;
}

/* Whether a value is this word, as in qvb_is(c, "input_type", "uint8"). */
static inline int qvb_is(const qvb_case *c, const char *name, const char *word) {
    const char *text = (const char *)qvb_get(c, name).data;
    return text && !strcmp(text, word);
}
