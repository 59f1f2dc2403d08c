find_package(nanoflann REQUIRED)
target_link_libraries(fieldgrad_core PRIVATE nanoflann::nanoflann)

target_sources(fieldgrad_core PRIVATE
  campaign.cpp
  checkpoint.cpp
  field_stage.cpp
  fields.cpp
  fit.cpp
  generator.cpp
  load_case.cpp
  maps.cpp
  observations.cpp
  parameters.cpp
  rotation.cpp
  scattered.cpp
  starts.cpp
  uncertainty.cpp)
