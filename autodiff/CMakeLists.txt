target_sources(fieldgrad_core PRIVATE
  arithmetic.cpp
  indexing.cpp
  layers.cpp
  network.cpp
  shaping.cpp
  sparse.cpp
  tape.cpp)
