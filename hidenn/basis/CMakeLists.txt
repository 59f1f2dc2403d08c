target_sources(fieldgrad_core PRIVATE
  axis.cpp
  band.cpp
  breaks.cpp
  line.cpp
  loads.cpp
  network.cpp
  solve.cpp
  space.cpp
  state.cpp
  stiffness.cpp)
