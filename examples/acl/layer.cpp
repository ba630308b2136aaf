#include "layer.h"

#include <algorithm>
#include <map>

namespace {

// In the order of qv_type.
const DataType TYPES[] = {
    DataType::QASYMM8, DataType::QASYMM8_SIGNED,
    DataType::QSYMM8,  DataType::QSYMM8_PER_CHANNEL,
    DataType::QSYMM16, DataType::QASYMM16,
    DataType::U8,      DataType::S8,
    DataType::U16,     DataType::S16,
    DataType::U32,     DataType::S32,
    DataType::F16,     DataType::BFLOAT16,
    DataType::F32,     DataType::U8,
};

// Row padding may hold anything, as in ACL's own tests. Zeros would hide a missing border fill.
const uint8_t JUNK = 0x5B;

QuantizationInfo quantization(const qv_tensor &t) {
    if (t.type == QV_QSYMM8_PER_CHANNEL)
        return QuantizationInfo(std::vector<float>(t.scales, t.scales + t.scale_count));
    return t.type <= QV_QASYMM16 ? QuantizationInfo(t.scale, t.offset) : QuantizationInfo();
}

// Calls copy(ACL's bytes, the case's bytes, count) for each run of adjacent elements.
template <class Copy> void each_run(const ITensor &tensor, const View &view, Copy copy) {
    const size_t item = qv_type_bytes(view.source->type), rank = view.shape.size();
    const size_t run = view.strides.back() == 1 ? view.shape.back() : 1;
    const ITensorInfo &info = *tensor.info();
    for (size_t i = 0, count = view.acl_shape().total_size(); i < count; i += run) {
        size_t ours = view.start, theirs = info.offset_first_element_in_bytes(), rest = i;
        for (size_t axis = rank; axis-- > 0 && rest; rest /= view.shape[axis]) {
            ours += rest % view.shape[axis] * view.strides[axis];
            theirs += rest % view.shape[axis] * info.strides_in_bytes()[rank - 1 - axis];
        }
        copy(tensor.buffer() + theirs, (uint8_t *)view.source->data + ours * item, run * item);
    }
}

}  // namespace

void require(const Status &status) {
    if (!status) throw std::runtime_error(status.error_description());
}

View View::reshaped(const std::vector<size_t> &lengths) const {
    View dense{source, lengths, std::vector<size_t>(lengths.size(), 1)};
    for (size_t axis = lengths.size(); axis-- > 1;)
        dense.strides[axis - 1] = dense.strides[axis] * lengths[axis];
    return dense;
}

View View::transposed(const std::vector<int> &order) const {
    View moved{source, {}, {}, start};
    for (int axis : order) {
        moved.shape.push_back(shape[axis]);
        moved.strides.push_back(strides[axis]);
    }
    return moved;
}

View View::part(size_t index, size_t parts) const {
    View piece = *this;
    piece.shape[0] /= parts;
    piece.start += index * piece.shape[0] * strides[0];
    return piece;
}

TensorShape View::acl_shape() const {
    require(shape.size() <= TensorShape::num_max_dimensions, "ACL's tensors have at most 6 axes");
    TensorShape reversed;
    for (size_t i = 0; i < shape.size(); i++) reversed.set(i, shape[shape.size() - 1 - i]);
    return reversed;
}

Layer::Layer(qv_case *c) : c_(c) {
    layout = rank() == 4 && !described("input").nchw ? DataLayout::NHWC : DataLayout::NCHW;
}

const qv_tensor &Layer::described(const std::string &name) const {
    require(has(name), "the case has no tensor named " + name);
    return *qv_tensor_named(c_, name.c_str());
}

View Layer::view(const std::string &name) const {
    const qv_tensor &t = described(name);
    const View whole{&t, {}, {}};
    return t.rank ? whole.reshaped({t.shape, t.shape + t.rank}) : whole.reshaped({1});
}

void Layer::take_channels_from(int axis) {
    require(dimension(axis) == 0 || dimension(axis) == 2,
            "ACL's channels are those of NHWC or NCHW");
    layout = dimension(axis) ? DataLayout::NCHW : DataLayout::NHWC;
}

std::vector<int> Layer::wholes(const char *name) const {
    std::vector<int> values;
    const qv_param *param = qv_param_named(c_, name);
    for (int i = 0; param && i < param->count; i++) values.push_back(whole(name, i));
    return values;
}

ActivationLayerInfo Layer::activation(const std::string &prefix) const {
    using F = ActivationLayerInfo::ActivationFunction;
    static const std::map<std::string, F> functions = {
        {"identity", F::IDENTITY},
        {"abs", F::ABS},
        {"square", F::SQUARE},
        {"sqrt", F::SQRT},
        {"relu", F::RELU},
        {"bounded_relu", F::BOUNDED_RELU},
        {"linear", F::LINEAR},
        {"lu_bounded_relu", F::LU_BOUNDED_RELU},
        {"leaky_relu", F::LEAKY_RELU},
        {"elu", F::ELU},
        {"logistic", F::LOGISTIC},
        {"tanh", F::TANH},
        {"soft_relu", F::SOFT_RELU},
        {"hard_swish", F::HARD_SWISH},
    };
    const std::string name = text((prefix + "function").c_str());
    if (name.empty()) return {};
    require(functions.count(name), "ACL has no " + name);
    return ActivationLayerInfo(functions.at(name), number((prefix + "a").c_str()),
                               number((prefix + "b").c_str()));
}

PadStrideInfo Layer::window() const {
    const auto side = [&](int index) { return whole("padding", index); };
    return PadStrideInfo(
        whole("stride", 1), whole("stride", 0), side(2), side(3), side(0), side(1),
        whole("ceil_mode") ? DimensionRoundingType::CEIL : DimensionRoundingType::FLOOR);
}

ITensor *Layer::tensor(const View &view) {
    TensorInfo info(view.acl_shape(), 1, TYPES[view.source->type], quantization(*view.source));
    info.set_data_layout(layout);
    Tensor &made = tensors_.emplace_back();
    made.allocator()->init(info);
    adopt(&made, view);
    return &made;
}

void Layer::adopt(Tensor *tensor, const View &view) { bindings_.push_back({tensor, view}); }

ITensor *Layer::state(const View &view) {
    ITensor *made = tensor(view);
    bindings_.back().copied_back = false;
    return made;
}

ITensor *Layer::extra(const TensorInfo &info, const void *values) {
    qv_tensor &t = extras_.emplace_back();
    t.name = "a tensor that only ACL has";
    t.type = qv_type(std::find(std::begin(TYPES), std::end(TYPES), info.data_type()) - TYPES);
    t.data = const_cast<void *>(values);
    const auto &lengths = info.tensor_shape();
    const std::vector<size_t> inner_first(lengths.begin(), lengths.end());
    return state(View{&t, {}, {}}.reshaped({inner_first.rbegin(), inner_first.rend()}));
}

ITensor *Layer::output_over(ITensor *input) {
    const qv_tensor &x = described("input"), &y = described("output");
    const bool alike = x.type == y.type && quantization(x) == quantization(y);
    return y.role == QV_OUTPUT_OVER_INPUT && alike ? input : (*this)["output"];
}

void Layer::require_same_encoding(const std::string &a, const std::string &b) const {
    const qv_tensor &x = described(a), &y = described(b);
    require(x.type == y.type && quantization(x) == quantization(y),
            "this function of ACL does not requantize");
}

void Layer::require_one_type() const {
    for (int i = 1; i < c_->tensor_count; i++)
        require(c_->tensors[i].type == c_->tensors[0].type, "this function of ACL takes one type");
}

// Only now is each tensor's padding known. Outputs are filled too, with their poison.
void Layer::load() {
    for (Binding &b : bindings_) {
        const size_t bytes = b.tensor->info()->total_size();
        b.memory.assign(bytes + 2 * QV_GUARD_BYTES + 64, JUNK);
        uint8_t *data = b.memory.data() + -uintptr_t(b.memory.data()) % 64 + QV_GUARD_BYTES;
        qv_set_guard(data - QV_GUARD_BYTES);
        qv_set_guard(data + bytes);
        require(b.tensor->allocator()->import_memory(data));
        if (!b.view.source->data) continue;
        each_run(*b.tensor, b.view,
                 [](auto theirs, auto ours, auto n) { memcpy(theirs, ours, n); });
    }
}

// Inputs are copied back too, so that qvalidate.h sees any change, and first, in case an output
// shares their memory.
void Layer::store() {
    for (const Binding &b : bindings_) {
        const size_t bytes = b.tensor->info()->total_size();
        overran |= qv_check_guards(c_, b.view.source->name, b.tensor->buffer(), bytes) != QV_DONE;
    }
    for (bool inputs : {true, false})
        for (Binding &b : bindings_) {
            if (!b.copied_back || (b.view.source->role == QV_INPUT) != inputs) continue;
            each_run(*b.tensor, b.view,
                     [](auto theirs, auto ours, auto n) { memcpy(ours, theirs, n); });
            auto *bytes = (uint8_t *)b.view.source->data;
            if (b.view.source->type == QV_BOOL)  // ACL's true is 255
                std::replace(bytes, bytes + b.view.source->size, 255, 1);
        }
}
