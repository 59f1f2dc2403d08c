target_sources(fieldgrad_core PRIVATE
  arithmetic.cpp
  layers.cpp
  shaping.cpp
  sparse.cpp
  tape.cpp)
