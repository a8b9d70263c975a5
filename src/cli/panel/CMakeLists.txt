# On macOS the wide-character functions are in ncurses; there is no ncursesw.
if(NOT APPLE)
  set(CURSES_NEED_WIDE ON)
endif()
find_package(Curses REQUIRED)
cordon_library(USES cordon_cli)
target_compile_definitions(cordon_cli_panel PRIVATE $<$<PLATFORM_ID:Darwin>:NCURSES_WIDECHAR=1>)
cordon_helper(cordon-panel main.cpp cordon_cli_panel ${CURSES_LIBRARIES} ${CORDON_LINK_HELPER})
