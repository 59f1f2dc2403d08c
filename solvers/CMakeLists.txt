target_sources(fieldgrad_core PRIVATE
  adam.cpp
  conjugate_gradient.cpp
  error_estimate.cpp
  gauss_newton.cpp
  lbfgs.cpp
  load_path.cpp
  newton.cpp
  skyline.cpp)
