target_sources(fieldgrad_core PRIVATE
  arithmetic.cpp
  shaping.cpp
  sparse.cpp
  tape.cpp)
