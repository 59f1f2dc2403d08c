target_sources(fieldgrad_core PRIVATE
  conjugate_gradient.cpp
  error_estimate.cpp
  newton.cpp
  skyline.cpp)
