// One qvalidate case as Arm Compute Library's tensors, and the way to run a function on them.
#pragma once

#include <arm_compute/core/Types.h>
#include <arm_compute/runtime/Tensor.h>

#include <list>
#include <string>
#include <vector>

#include "qvalidate.h"

using namespace arm_compute;

// Thrown to decline the case.
struct Declined {
    std::string reason;
};

inline void require(bool condition, const std::string &reason) {
    if (!condition) throw Declined{reason};
}

void require(const Status &status);

// Elements of one of the case's tensors, in the order that ACL wants them: outermost axis first.
struct View {
    const qv_tensor *source;
    std::vector<size_t> shape, strides;
    size_t start = 0;

    View reshaped(const std::vector<size_t> &lengths) const;  // of a whole tensor only
    View rows() const { return reshaped({source->size / shape.back(), shape.back()}); }
    View transposed(const std::vector<int> &order) const;
    View part(size_t index, size_t parts) const;  // along the first axis
    TensorShape acl_shape() const;
};

// An argument that configure() takes as `value`, and validate() as `info`.
template <class Value, class Info> struct Described {
    const Value &value;
    const Info &info;
    operator const Value &() const { return value; }
};
template <class Value, class Info> Described(Value &, Info &) -> Described<Value, Info>;

class Layer {
public:
    explicit Layer(qv_case *c);

    DataLayout layout;  // of the tensors made from now on

    bool has(const std::string &name) const { return qv_tensor_named(c_, name.c_str()); }
    const qv_tensor &described(const std::string &name) const;
    View view(const std::string &name) const;
    int rank() const { return described("input").rank; }
    // ACL counts dimensions from the innermost.
    int dimension(int axis) const { return axis < 0 ? -1 - axis : rank() - 1 - axis; }
    void take_channels_from(int axis);  // by choosing the layout

    std::string text(const char *name) const { return qv_text(c_, name); }
    double number(const char *name, int index = 0) const { return qv_number(c_, name, index); }
    int whole(const char *name, int index = 0) const { return qv_int(c_, name, index); }
    std::vector<int> wholes(const char *name) const;
    ActivationLayerInfo activation(const std::string &prefix = "activation.") const;
    PadStrideInfo window() const;
    Size2D size(const char *name) const { return Size2D(whole(name, 1), whole(name, 0)); }

    // The case's tensor of that name, or null.
    ITensor *operator[](const std::string &name) {
        return has(name) ? tensor(view(name)) : nullptr;
    }
    ITensor *tensor(const View &view);
    // For a tensor that belongs to something else, such as a pyramid.
    void adopt(Tensor *tensor, const View &view);
    // An input that the function is documented to overwrite.
    ITensor *state(const View &view);
    // A tensor that the function needs and the case lacks, with `values` if it is an input.
    ITensor *extra(const TensorInfo &info, const void *values = nullptr);
    // The output, which is the very tensor `input` if the case asks for that.
    ITensor *output_over(ITensor *input);

    // Declines unless stored values mean the same in both, for functions that only copy them.
    void require_same_encoding(const std::string &a = "input",
                               const std::string &b = "output") const;
    // For functions that are documented to take one type, but whose validate() does not check.
    void require_one_type() const;

    // Runs a function on the tensors made since the last one ran, and then lets them go.
    template <class Function, class... Arguments> void apply(Arguments... arguments) {
        require(Function::validate(info_of(arguments)...));
        apply_unvalidated<Function>(arguments...);
    }

    // For the image functions, which have no validate().
    template <class Function, class... Arguments> void apply_unvalidated(Arguments... arguments) {
        Function function;
        function.configure(arguments...);
        load();
        function.run();
        store();
        bindings_.clear();
    }

    bool overran = false;  // then the case holds the message

private:
    struct Binding {
        Tensor *tensor;
        View view;
        bool copied_back = true;
        std::vector<uint8_t> memory = {};
    };

    static ITensorInfo *info_of(ITensor *tensor) { return tensor ? tensor->info() : nullptr; }
    template <class T> static auto info_of(std::vector<T *> tensors) {
        std::vector<std::conditional_t<std::is_const_v<T>, const ITensorInfo, ITensorInfo> *> infos;
        for (T *tensor : tensors) infos.push_back(tensor->info());
        return infos;
    }
    template <class T, class Info> static const Info &info_of(Described<T, Info> argument) {
        return argument.info;
    }
    template <class T> static T info_of(T other) { return other; }
    void load();
    void store();

    qv_case *c_;
    std::list<Tensor> tensors_;
    std::list<qv_tensor> extras_;
    std::list<Binding> bindings_;
};

using Operator = void (*)(Layer &);
bool register_operator(const char *name, Operator);

// Begins the definition of the operator that qvalidate calls `name`.
#define OPERATOR(name)                                                   \
    static void run_##name(Layer &);                                     \
    static const bool has_##name = register_operator(#name, run_##name); \
    static void run_##name(Layer &layer)
