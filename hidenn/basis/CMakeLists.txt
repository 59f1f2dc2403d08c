target_sources(fieldgrad_core PRIVATE
  axis.cpp)
