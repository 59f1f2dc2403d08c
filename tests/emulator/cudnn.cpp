// Textbook convolutions. They are stricter than cuDNN's: a handle needs a stream, tensors must be
// packed, strides and dilations 1, and float must have TF32 turned off.
#include <cudnn.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

namespace {

struct Layout {
  cudnnDataType_t type{};
  std::vector<int> extents;

  int size() const { return std::reduce(extents.begin(), extents.end(), 1, std::multiplies{}); }
};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
struct cudnnContext {
  cudaStream_t stream = nullptr;
};
struct cudnnTensorStruct : Layout {};
struct cudnnFilterStruct : Layout {};
struct cudnnConvolutionStruct {
  cudnnDataType_t type{};
  cudnnMathType_t math{};
  std::vector<int> padding;
};

namespace {

cudnnStatus_t require(bool valid) { return valid ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_BAD_PARAM; }

template <class T>
cudnnStatus_t create(T** object) {
  *object = new T;
  return CUDNN_STATUS_SUCCESS;
}

template <class T>
cudnnStatus_t destroy(T* object) {
  delete object;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t describe(Layout& layout, cudnnDataType_t type, int rank, const int* extents) {
  layout = {type, {extents, extents + rank}};
  return require((rank == 4 || rank == 5) && std::ranges::min(layout.extents) > 0);
}

struct Problem {
  Layout x, w, y;
  cudnnConvolutionStruct convolution;

  bool valid() const {
    const std::size_t rank = convolution.padding.size() + 2;
    for (const Layout* layout : {&x, &w, &y}) {
      if (layout->type != convolution.type || layout->extents.size() != rank) return false;
    }
    for (std::size_t n = 2; n < rank; ++n) {
      if (y.extents[n] != x.extents[n] + 2 * convolution.padding[n - 2] - w.extents[n] + 1)
        return false;
    }
    return y.extents[0] == x.extents[0] && w.extents[0] == y.extents[1] &&
           w.extents[1] == x.extents[1] &&
           (convolution.type == CUDNN_DATA_DOUBLE || convolution.math == CUDNN_FMA_MATH);
  }

  // The sums are kept there in double.
  cudnnStatus_t workspace_for(const Layout& result, std::size_t* bytes) const {
    *bytes = result.size() * sizeof(double);
    return require(valid());
  }

  // Calls term({offset in x, in w, in y}) for each product that the convolution holds.
  template <class Term>
  void each_term(std::size_t axis, std::array<int, 3> at, const Term& term) const {
    if (axis == x.extents.size()) return term(at);
    for (int j = 0; j < y.extents[axis]; ++j) {
      for (int k = 0; k < w.extents[axis]; ++k) {
        const int i = j + k - convolution.padding[axis - 2];
        if (i < 0 || i >= x.extents[axis]) continue;
        each_term(
            axis + 1,
            {at[0] * x.extents[axis] + i, at[1] * w.extents[axis] + k, at[2] * y.extents[axis] + j},
            term);
      }
    }
  }

  // Writes `out`, which is w or y, from x and the other.
  template <class T>
  void evaluate(bool into_filter, T alpha, const T* image, const T* other, T beta, T* out,
                double* sums) const {
    const int size = (into_filter ? w : y).size(), inputs = w.extents[1], outputs = w.extents[0];
    std::fill_n(sums, size, 0);
    for (int n = 0; n < x.extents[0]; ++n) {
      for (int pair = 0; pair < outputs * inputs; ++pair) {
        each_term(2, {n * inputs + pair % inputs, pair, n * outputs + pair / inputs}, [&](auto at) {
          sums[at[into_filter ? 1 : 2]] += image[at[0]] * other[at[into_filter ? 2 : 1]];
        });
      }
    }
    for (int i = 0; i < size; ++i) out[i] = alpha * sums[i] + (beta == 0 ? 0 : beta * out[i]);
  }

  cudnnStatus_t queue(cudaStream_t stream, bool into_filter, const void* alpha, const void* image,
                      const void* other, const void* beta, void* out, void* workspace,
                      std::size_t bytes) const {
    std::size_t needed = 0;
    if (workspace_for(into_filter ? w : y, &needed) != CUDNN_STATUS_SUCCESS || bytes < needed)
      return CUDNN_STATUS_BAD_PARAM;
    const auto as = [&]<class T>(T) -> std::function<void()> {
      return [=, *this, a = *static_cast<const T*>(alpha), b = *static_cast<const T*>(beta)] {
        evaluate(into_filter, a, static_cast<const T*>(image), static_cast<const T*>(other), b,
                 static_cast<T*>(out), static_cast<double*>(workspace));
      };
    };
    return require(emulator::call_library(stream, {image, other, out, workspace},
                                          x.type == CUDNN_DATA_FLOAT ? as(0.0F) : as(0.0)));
  }
};

}  // namespace

const char* cudnnGetErrorString(cudnnStatus_t /*status*/) { return "bad parameter"; }
cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) { return create(handle); }
cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) { return destroy(handle); }
cudnnStatus_t cudnnCreateTensorDescriptor(cudnnTensorDescriptor_t* tensor) {
  return create(tensor);
}
cudnnStatus_t cudnnDestroyTensorDescriptor(cudnnTensorDescriptor_t tensor) {
  return destroy(tensor);
}
cudnnStatus_t cudnnCreateFilterDescriptor(cudnnFilterDescriptor_t* filter) {
  return create(filter);
}
cudnnStatus_t cudnnDestroyFilterDescriptor(cudnnFilterDescriptor_t filter) {
  return destroy(filter);
}
cudnnStatus_t cudnnCreateConvolutionDescriptor(cudnnConvolutionDescriptor_t* convolution) {
  return create(convolution);
}
cudnnStatus_t cudnnDestroyConvolutionDescriptor(cudnnConvolutionDescriptor_t convolution) {
  return destroy(convolution);
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetTensorNdDescriptor(cudnnTensorDescriptor_t tensor, cudnnDataType_t type,
                                         int rank, const int* extents, const int* strides) {
  for (int n = 0; n < rank; ++n) {
    if (strides[n] != (n + 1 < rank ? strides[n + 1] * extents[n + 1] : 1))
      return CUDNN_STATUS_BAD_PARAM;
  }
  return describe(*tensor, type, rank, extents);
}

cudnnStatus_t cudnnSetFilterNdDescriptor(cudnnFilterDescriptor_t filter, cudnnDataType_t type,
                                         cudnnTensorFormat_t /*format*/, int rank,
                                         const int* extents) {
  return describe(*filter, type, rank, extents);
}

cudnnStatus_t cudnnSetConvolutionNdDescriptor(cudnnConvolutionDescriptor_t convolution, int axes,
                                              const int* padding, const int* strides,
                                              const int* dilations, cudnnConvolutionMode_t /*mode*/,
                                              cudnnDataType_t type) {
  *convolution = {type, CUDNN_DEFAULT_MATH, {padding, padding + axes}};
  for (int n = 0; n < axes; ++n) {
    if (padding[n] < 0 || strides[n] != 1 || dilations[n] != 1) return CUDNN_STATUS_BAD_PARAM;
  }
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetConvolutionMathType(cudnnConvolutionDescriptor_t convolution,
                                          cudnnMathType_t math) {
  convolution->math = math;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnGetConvolutionForwardWorkspaceSize(
    cudnnHandle_t /*handle*/, cudnnTensorDescriptor_t x, cudnnFilterDescriptor_t w,
    cudnnConvolutionDescriptor_t convolution, cudnnTensorDescriptor_t y,
    cudnnConvolutionFwdAlgo_t /*algorithm*/, std::size_t* bytes) {
  return Problem{*x, *w, *y, *convolution}.workspace_for(*y, bytes);
}

cudnnStatus_t cudnnConvolutionForward(cudnnHandle_t handle, const void* alpha,
                                      cudnnTensorDescriptor_t x, const void* x_data,
                                      cudnnFilterDescriptor_t w, const void* w_data,
                                      cudnnConvolutionDescriptor_t convolution,
                                      cudnnConvolutionFwdAlgo_t /*algorithm*/, void* workspace,
                                      std::size_t bytes, const void* beta,
                                      cudnnTensorDescriptor_t y, void* y_data) {
  return Problem{*x, *w, *y, *convolution}.queue(handle->stream, false, alpha, x_data, w_data, beta,
                                                 y_data, workspace, bytes);
}

cudnnStatus_t cudnnGetConvolutionBackwardFilterWorkspaceSize(
    cudnnHandle_t /*handle*/, cudnnTensorDescriptor_t x, cudnnTensorDescriptor_t y,
    cudnnConvolutionDescriptor_t convolution, cudnnFilterDescriptor_t w,
    cudnnConvolutionBwdFilterAlgo_t /*algorithm*/, std::size_t* bytes) {
  return Problem{*x, *w, *y, *convolution}.workspace_for(*w, bytes);
}

cudnnStatus_t cudnnConvolutionBackwardFilter(cudnnHandle_t handle, const void* alpha,
                                             cudnnTensorDescriptor_t x, const void* x_data,
                                             cudnnTensorDescriptor_t y, const void* y_data,
                                             cudnnConvolutionDescriptor_t convolution,
                                             cudnnConvolutionBwdFilterAlgo_t /*algorithm*/,
                                             void* workspace, std::size_t bytes, const void* beta,
                                             cudnnFilterDescriptor_t w, void* w_data) {
  return Problem{*x, *w, *y, *convolution}.queue(handle->stream, true, alpha, x_data, y_data, beta,
                                                 w_data, workspace, bytes);
}
// NOLINTEND(readability-identifier-naming)
