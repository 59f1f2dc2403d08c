target_sources(fieldgrad_core PRIVATE
  fit_model.cpp
  footprints.cpp
  gathers.cpp
  inversion.cpp
  layout.cpp
  medium.cpp
  misfit.cpp
  model.cpp
  network.cpp
  propagation.cpp
  schedule.cpp
  signals.cpp
  smoothness.cpp
  stability.cpp
  stations.cpp
  stencils.cpp
  wavelet_filter.cpp)
