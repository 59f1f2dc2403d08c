target_sources(fieldgrad_core PRIVATE
  arithmetic.cpp
  indexing.cpp
  layers.cpp
  shaping.cpp
  sparse.cpp
  tape.cpp)
