find_package(nlohmann_json 3.11 REQUIRED)
find_package(Boost 1.81 REQUIRED)
cordon_library()
target_link_libraries(cordon_base PRIVATE nlohmann_json::nlohmann_json Boost::headers)
# The parser is made of small functions, which -Os does not inline.
set_source_files_properties(json.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2> SKIP_PRECOMPILE_HEADERS ON)
