target_sources(fieldgrad_core PRIVATE
  classifier.cpp
  design.cpp
  pictures.cpp
  plan.cpp
  sounds.cpp
  training.cpp)
