target_sources(fieldgrad_core PRIVATE
  data.cpp
  descent.cpp
  domain.cpp
  draws.cpp
  equations.cpp
  last_layer.cpp
  members.cpp
  model.cpp
  output.cpp
  predict.cpp
  sampler.cpp
  scaling.cpp
  scores.cpp
  storage.cpp
  train.cpp)
