find_package(PNG REQUIRED)
find_package(TIFF REQUIRED)
find_package(ZLIB REQUIRED)

target_sources(fieldgrad_tests PRIVATE
  gmsh_test.cpp
  image_test.cpp
  limits_test.cpp
  mesh_shapes_test.cpp
  metaimage_test.cpp
  npy_test.cpp
  picture_test.cpp
  points_test.cpp
  safetensors_test.cpp
  sample_files.cpp
  segy_model_test.cpp
  segy_test.cpp
  tiff_test.cpp
  user_text_test.cpp
  vti_test.cpp
  wav_test.cpp
  wave_pictures_test.cpp)
target_link_libraries(fieldgrad_tests PRIVATE PNG::PNG TIFF::TIFF ZLIB::ZLIB "${SNDFILE_LIBRARY}")
target_include_directories(fieldgrad_tests SYSTEM PRIVATE "${SNDFILE_INCLUDE_DIR}")
