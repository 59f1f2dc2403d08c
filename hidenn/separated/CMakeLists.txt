target_sources(fieldgrad_core PRIVATE
  cross.cpp
  estimate.cpp
  interval.cpp
  line.cpp
  loads.cpp
  materials.cpp
  model.cpp
  motion.cpp
  quantity.cpp
  relaxation.cpp
  sampling.cpp
  search.cpp
  solve.cpp
  storage.cpp
  sum.cpp
  supports.cpp
  system.cpp)
