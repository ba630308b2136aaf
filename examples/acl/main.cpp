// Serves Arm Compute Library's NEON functions to qvalidate. See docs/reference/targets.md.
#include <arm_compute/runtime/Scheduler.h>
#include <sys/resource.h>

#include <cstdlib>
#include <map>

#include "layer.h"

namespace {

std::map<std::string, Operator> &operators() {
    static std::map<std::string, Operator> by_name;
    return by_name;
}

qv_case *current;
bool scratch_damaged;

// ACL's errors read "in FUNCTION FILE:LINE: TEXT", and TEXT is often just a condition.
qv_verdict decline_for(qv_case *c, const std::string &error) {
    const size_t colon = error.find(": "), slash = error.rfind('/', colon);
    const size_t start = colon == error.npos || slash == error.npos ? 0 : slash + 1;
    return qv_decline(c, "ACL refuses it: %s", error.c_str() + start);
}

qv_verdict kernel(qv_case *c) {
    const auto found = operators().find(c->op);
    if (found == operators().end()) return qv_decline(c, "ACL 20.08 has no %s", c->op);
    for (int i = 0; i < c->tensor_count; i++)
        if (c->tensors[i].type > QV_BOOL || c->tensors[i].offsets)
            return qv_decline(c, "ACL 20.08 has no low-bit types, block scales or s64");
    current = c;
    scratch_damaged = false;
    try {
        Layer layer(c);
        found->second(layer);
        if (layer.overran) return QV_FAILED;
    } catch (const Declined &declined) {
        return qv_decline(c, "%s", declined.reason.c_str());
    } catch (const std::runtime_error &error) {
        return decline_for(c, error.what());
    }
    return scratch_damaged ? QV_FAILED : QV_DONE;
}

const size_t SIZE_BYTES = alignof(max_align_t);

}  // namespace

// ACL takes its intermediate tensors from new[]. With guards, an overrun of one fails the case that
// caused it, instead of corrupting the heap for a later one.
void *operator new[](size_t bytes) {
    auto *block = (uint8_t *)malloc(SIZE_BYTES + bytes + 2 * QV_GUARD_BYTES);
    if (!block) throw std::bad_alloc();
    memcpy(block, &bytes, sizeof bytes);
    uint8_t *data = block + SIZE_BYTES + QV_GUARD_BYTES;
    qv_set_guard(data - QV_GUARD_BYTES);
    qv_set_guard(data + bytes);
    return data;
}

void operator delete[](void *data) noexcept {
    if (!data) return;
    auto *block = (size_t *)((uint8_t *)data - QV_GUARD_BYTES - SIZE_BYTES);
    if (current && qv_check_guards(current, "ACL's scratch memory", data, *block) != QV_DONE)
        scratch_damaged = true;
    free(block);
}

void operator delete[](void *data, size_t) noexcept { operator delete[](data); }

bool register_operator(const char *name, Operator function) {
    return operators().emplace(name, function).second;
}

int main() {
    const rlimit no_core_files = {0, 0};  // or qemu may leave one for each crash
    setrlimit(RLIMIT_CORE, &no_core_files);
    Scheduler::get().set_num_threads(1);
    const int status = qv_serve(kernel, "Arm Compute Library 20.08, NEON, one thread");
    current = nullptr;
    return status;
}
