find_package(CLI11 2 REQUIRED)
find_package(nlohmann_json 3 REQUIRED)
find_package(tomlplusplus 3 REQUIRED)

add_library(fieldgrad_cli OBJECT
  commands.cpp
  entry.cpp
  job.cpp
  main.cpp
  output_folder.cpp
  result_json.cpp
  summary.cpp
  terminal.cpp)
target_link_libraries(fieldgrad_cli PRIVATE
  fieldgrad_options CLI11::CLI11 nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)

add_executable(fieldgrad_program)
target_link_libraries(fieldgrad_program PRIVATE fieldgrad_cli fieldgrad)
set_target_properties(fieldgrad_program PROPERTIES OUTPUT_NAME fieldgrad)
