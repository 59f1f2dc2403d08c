target_sources(fieldgrad_core PRIVATE
  band.cpp
  breaks.cpp
  line.cpp
  loads.cpp
  network.cpp
  solve.cpp
  space.cpp
  state.cpp
  stiffness.cpp)
