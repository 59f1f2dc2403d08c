target_sources(fieldgrad_core PRIVATE
  fit_model.cpp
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
  stations.cpp
  wavelet_filter.cpp)
