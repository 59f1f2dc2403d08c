// Matrix products by cuBLAS. By default it uses neither TF32 nor atomics.
#include <cublas_v2.h>

#include "kernels/array.hpp"
#include "kernels/cuda/backend.cuh"
#include "kernels/cuda/shared_library.hpp"
#include "kernels/layers/bias.hpp"
#include "kernels/layers/product.hpp"

namespace fieldgrad::cuda {
namespace {

constexpr Index workspace_bytes = Index{4} << 20;

class Cublas {
 public:
  Cublas() { expect(create_(&handle_)); }
  Cublas(const Cublas&) = delete;
  Cublas& operator=(const Cublas&) = delete;
  ~Cublas() { destroy_(handle_); }

  void multiply(const Factor& a, const Factor& b, const Tensor& out) const {
    const Array<char> workspace(out.device(), workspace_bytes);
    expect(set_stream_(handle_, backend_of(out.device()).stream()));
    expect(set_workspace_(handle_, workspace.data(), workspace.bytes()));  // set_stream resets it.
    expect(out.type() == Type::float32 ? call<float>(sgemm_, a, b, out)
                                       : call<double>(dgemm_, a, b, out));
  }

 private:
  // cuBLAS stores by columns, and so sees each matrix transposed: out^T = b^T a^T.
  template <class T, class Gemm>
  cublasStatus_t call(Gemm gemm, const Factor& a, const Factor& b, const Tensor& out) const {
    const T one = 1, zero = 0;
    return gemm(handle_, b.transposed ? CUBLAS_OP_T : CUBLAS_OP_N,
                a.transposed ? CUBLAS_OP_T : CUBLAS_OP_N, b.columns(), a.rows(), a.columns(), &one,
                b.stored.data<T>(), b.pitch(), a.stored.data<T>(), a.pitch(), &zero, out.data<T>(),
                b.columns());
  }

  void expect(cublasStatus_t status) const {
    if (status == CUBLAS_STATUS_SUCCESS) return;
    const std::string message = std::string("cuBLAS: ") + describe_(status);
    if (status == CUBLAS_STATUS_ALLOC_FAILED) throw ResourceError(message);
    throw Error(message);
  }

  SharedLibrary library_{"cuBLAS", "libcublas.so." + std::to_string(CUBLAS_VER_MAJOR)};
  FIELDGRAD_IMPORT(describe_, cublasGetStatusString);
  FIELDGRAD_IMPORT(create_, cublasCreate_v2);
  FIELDGRAD_IMPORT(destroy_, cublasDestroy_v2);
  FIELDGRAD_IMPORT(set_stream_, cublasSetStream_v2);
  FIELDGRAD_IMPORT(set_workspace_, cublasSetWorkspace_v2);
  FIELDGRAD_IMPORT(sgemm_, cublasSgemm_v2_64);
  FIELDGRAD_IMPORT(dgemm_, cublasDgemm_v2_64);
  cublasHandle_t handle_ = nullptr;
};

}  // namespace

void multiply(const Factor& a, const Factor& b, const Tensor& bias, const Tensor& out) {
  backend_of(out.device()).library<Cublas>().multiply(a, b, out);
  add_bias(bias, out);
}

}  // namespace fieldgrad::cuda
