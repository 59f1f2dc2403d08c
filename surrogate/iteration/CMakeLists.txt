target_sources(fieldgrad_core PRIVATE
  corrector.cpp
  iteration.cpp
  residual_network.cpp
  scales.cpp
  stationary.cpp)
