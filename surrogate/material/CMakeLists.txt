target_sources(fieldgrad_core PRIVATE
  descent.cpp
  growth.cpp
  model.cpp
  network.cpp
  path.cpp
  plasticity.cpp
  point.cpp
  samples.cpp
  shape.cpp
  stiffness.cpp
  storage.cpp
  train.cpp
  unlocked.cpp)
