// Convolutions by cuDNN. The algorithms are fixed, not timed, so that every run gives the same
// bits: implicit products, which take both types in 2D and 3D, and use no atomics.
#include "kernels/layers/convolution.hpp"

#if __has_include(<cudnn.h>)
#include <cudnn.h>

#include <climits>

#include "kernels/array.hpp"
#include "kernels/cuda/backend.cuh"
#include "kernels/cuda/shared_library.hpp"
#include "kernels/layers/bias.hpp"

namespace fieldgrad::cuda {
namespace {

// cuDNN reads the factors of out = alpha result + beta out in the tensors' type.
const void* factor(const Tensor& like, int value) {
  static constexpr float narrow[] = {0, 1};
  static constexpr double wide[] = {0, 1};
  return like.type() == Type::float32 ? static_cast<const void*>(narrow + value) : wide + value;
}

class Cudnn {
 public:
  Cudnn()
      : handle_(own(create_, destroy_)),
        x_(own(create_tensor_, destroy_tensor_)),
        y_(own(create_tensor_, destroy_tensor_)),
        filter_(own(create_filter_, destroy_filter_)),
        convolution_(own(create_convolution_, destroy_convolution_)) {}

  void correlate(const Convolution& sizes, const Tensor& x, const Tensor& filter,
                 const Tensor& y) const {
    constexpr auto algorithm = CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM;
    prepare(sizes, x, filter, y);
    std::size_t bytes = 0;
    expect(forward_bytes_(handle_.get(), x_.get(), filter_.get(), convolution_.get(), y_.get(),
                          algorithm, &bytes));
    const Array<char> workspace(x.device(), static_cast<Index>(bytes));
    expect(forward_(handle_.get(), factor(x, 1), x_.get(), x.storage().get(), filter_.get(),
                    filter.storage().get(), convolution_.get(), algorithm, workspace.data(), bytes,
                    factor(x, 0), y_.get(), y.storage().get()));
  }

  void filter_gradient(const Convolution& sizes, const Tensor& x, const Tensor& y_bar,
                       const Tensor& filter_bar) const {
    constexpr auto algorithm = CUDNN_CONVOLUTION_BWD_FILTER_ALGO_1;
    prepare(sizes, x, filter_bar, y_bar);
    std::size_t bytes = 0;
    expect(backward_bytes_(handle_.get(), x_.get(), y_.get(), convolution_.get(), filter_.get(),
                           algorithm, &bytes));
    const Array<char> workspace(x.device(), static_cast<Index>(bytes));
    expect(backward_(handle_.get(), factor(x, 1), x_.get(), x.storage().get(), y_.get(),
                     y_bar.storage().get(), convolution_.get(), algorithm, workspace.data(), bytes,
                     factor(x, 0), filter_.get(), filter_bar.storage().get()));
  }

 private:
  template <class Pointer>
  using Owned = std::unique_ptr<std::remove_pointer_t<Pointer>, cudnnStatus_t (*)(Pointer)>;

  template <class Pointer>
  Owned<Pointer> own(cudnnStatus_t (*create)(Pointer*), cudnnStatus_t (*destroy)(Pointer)) const {
    Pointer pointer = nullptr;
    expect(create(&pointer));
    return {pointer, destroy};
  }

  // Sets the stream and the descriptors.
  void prepare(const Convolution& sizes, const Tensor& x, const Tensor& filter,
               const Tensor& y) const {
    for (const Tensor* tensor : {&x, &filter, &y}) {
      if (tensor->size() <= INT_MAX) continue;
      throw ResourceError("convolve: cuDNN takes fewer than 2^31 entries, not shape " +
                          describe_shape(tensor->shape()) + "; split the batch, or use the CPU");
    }
    const int axes = sizes.image.z == 1 && sizes.filter.z == 1 ? 2 : 3;  // It has no 1D.
    const auto listed = [&](std::vector<int> list, Extents extents) {
      for (int axis = axes - 1; axis >= 0; --axis) list.push_back(extents[axis]);
      return list;
    };
    const auto type = x.type() == Type::float32 ? CUDNN_DATA_FLOAT : CUDNN_DATA_DOUBLE;
    const auto describe = [&](cudnnTensorDescriptor_t descriptor, const std::vector<int>& extents) {
      std::vector<int> strides(extents.size(), 1);
      for (int n = axes; n >= 0; --n) strides[n] = strides[n + 1] * extents[n + 1];
      expect(set_tensor_(descriptor, type, axes + 2, extents.data(), strides.data()));
    };
    describe(x_.get(), listed({sizes.batch, sizes.in}, sizes.image));
    describe(y_.get(), listed({sizes.batch, sizes.out}, sizes.result()));
    expect(set_filter_(filter_.get(), type, CUDNN_TENSOR_NCHW, axes + 2,
                       listed({sizes.out, sizes.in}, sizes.filter).data()));
    const int ones[] = {1, 1, 1};
    expect(set_convolution_(convolution_.get(), axes, listed({}, sizes.padding).data(), ones, ones,
                            CUDNN_CROSS_CORRELATION, type));
    // The default would round float to TF32.
    expect(set_math_(convolution_.get(),
                     type == CUDNN_DATA_FLOAT ? CUDNN_FMA_MATH : CUDNN_DEFAULT_MATH));
    expect(set_stream_(handle_.get(), backend_of(x.device()).stream()));
  }

  void expect(cudnnStatus_t status) const {
    if (status != CUDNN_STATUS_SUCCESS) throw Error(std::string("cuDNN: ") + describe_(status));
  }

  SharedLibrary library_{"cuDNN", "libcudnn.so." + std::to_string(CUDNN_MAJOR)};
  FIELDGRAD_IMPORT(describe_, cudnnGetErrorString);
  FIELDGRAD_IMPORT(create_, cudnnCreate);
  FIELDGRAD_IMPORT(destroy_, cudnnDestroy);
  FIELDGRAD_IMPORT(set_stream_, cudnnSetStream);
  FIELDGRAD_IMPORT(create_tensor_, cudnnCreateTensorDescriptor);
  FIELDGRAD_IMPORT(destroy_tensor_, cudnnDestroyTensorDescriptor);
  FIELDGRAD_IMPORT(set_tensor_, cudnnSetTensorNdDescriptor);
  FIELDGRAD_IMPORT(create_filter_, cudnnCreateFilterDescriptor);
  FIELDGRAD_IMPORT(destroy_filter_, cudnnDestroyFilterDescriptor);
  FIELDGRAD_IMPORT(set_filter_, cudnnSetFilterNdDescriptor);
  FIELDGRAD_IMPORT(create_convolution_, cudnnCreateConvolutionDescriptor);
  FIELDGRAD_IMPORT(destroy_convolution_, cudnnDestroyConvolutionDescriptor);
  FIELDGRAD_IMPORT(set_convolution_, cudnnSetConvolutionNdDescriptor);
  FIELDGRAD_IMPORT(set_math_, cudnnSetConvolutionMathType);
  FIELDGRAD_IMPORT(forward_bytes_, cudnnGetConvolutionForwardWorkspaceSize);
  FIELDGRAD_IMPORT(forward_, cudnnConvolutionForward);
  FIELDGRAD_IMPORT(backward_bytes_, cudnnGetConvolutionBackwardFilterWorkspaceSize);
  FIELDGRAD_IMPORT(backward_, cudnnConvolutionBackwardFilter);
  Owned<cudnnHandle_t> handle_;
  Owned<cudnnTensorDescriptor_t> x_, y_;
  Owned<cudnnFilterDescriptor_t> filter_;
  Owned<cudnnConvolutionDescriptor_t> convolution_;
};

}  // namespace

void correlate(const Convolution& sizes, const Tensor& x, const Tensor& filter, const Tensor& bias,
               const Tensor& y) {
  backend_of(x.device()).library<Cudnn>().correlate(sizes, x, filter, y);
  add_bias(bias, y);
}

void filter_gradient(const Convolution& sizes, const Tensor& x, const Tensor& y_bar,
                     const Tensor& filter_bar) {
  backend_of(x.device()).library<Cudnn>().filter_gradient(sizes, x, y_bar, filter_bar);
}

}  // namespace fieldgrad::cuda

#else

namespace fieldgrad::cuda {

constexpr const char* no_cudnn =
    "convolutions on a GPU need cuDNN, whose headers this build did not find; install it and build "
    "afresh, or use the CPU";

void correlate(const Convolution&, const Tensor&, const Tensor&, const Tensor&, const Tensor&) {
  throw ResourceError(no_cudnn);
}

void filter_gradient(const Convolution&, const Tensor&, const Tensor&, const Tensor&) {
  throw ResourceError(no_cudnn);
}

}  // namespace fieldgrad::cuda

#endif
