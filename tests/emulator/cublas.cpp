// The textbook product, by columns. It is stricter than cuBLAS: a handle needs a stream and then a
// workspace, and matrices must be packed.
#include <cublas_v2.h>

using std::int64_t;

// NOLINTBEGIN(readability-identifier-naming)
struct cublasContext {
  cudaStream_t stream = nullptr;
  void* workspace = nullptr;
  std::size_t bytes = 0;
};

namespace {

template <class T>
cublasStatus_t gemm(const cublasContext& handle, cublasOperation_t on_a, cublasOperation_t on_b,
                    int64_t m, int64_t n, int64_t k, T alpha, const T* a, int64_t lda, const T* b,
                    int64_t ldb, T beta, T* c, int64_t ldc) {
  const bool plain_a = on_a == CUBLAS_OP_N, plain_b = on_b == CUBLAS_OP_N;
  if (m < 1 || n < 1 || k < 1 || lda != (plain_a ? m : k) || ldb != (plain_b ? k : n) || ldc != m)
    return CUBLAS_STATUS_INVALID_VALUE;
  const bool queued = emulator::call_library(handle.stream, {handle.workspace, a, b, c}, [=] {
    std::memset(handle.workspace, 0xFF, handle.bytes);
    for (int64_t j = 0; j < n; ++j) {
      for (int64_t i = 0; i < m; ++i) {
        T sum = 0;
        for (int64_t l = 0; l < k; ++l)
          sum += a[plain_a ? i + l * lda : l + i * lda] * b[plain_b ? l + j * ldb : j + l * ldb];
        c[i + j * ldc] = alpha * sum + (beta == 0 ? 0 : beta * c[i + j * ldc]);
      }
    }
  });
  return queued ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

}  // namespace

const char* cublasGetStatusString(cublasStatus_t /*status*/) { return "invalid value"; }

cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) {
  *handle = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream) {
  *handle = {stream};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void* workspace, std::size_t bytes) {
  if (reinterpret_cast<std::uintptr_t>(workspace) % 256 != 0) return CUBLAS_STATUS_INVALID_VALUE;
  *handle = {handle->stream, workspace, bytes};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSgemm_v2_64(cublasHandle_t handle, cublasOperation_t on_a,
                                 cublasOperation_t on_b, int64_t m, int64_t n, int64_t k,
                                 const float* alpha, const float* a, int64_t lda, const float* b,
                                 int64_t ldb, const float* beta, float* c, int64_t ldc) {
  return gemm(*handle, on_a, on_b, m, n, k, *alpha, a, lda, b, ldb, *beta, c, ldc);
}

cublasStatus_t cublasDgemm_v2_64(cublasHandle_t handle, cublasOperation_t on_a,
                                 cublasOperation_t on_b, int64_t m, int64_t n, int64_t k,
                                 const double* alpha, const double* a, int64_t lda, const double* b,
                                 int64_t ldb, const double* beta, double* c, int64_t ldc) {
  return gemm(*handle, on_a, on_b, m, n, k, *alpha, a, lda, b, ldb, *beta, c, ldc);
}
// NOLINTEND(readability-identifier-naming)
