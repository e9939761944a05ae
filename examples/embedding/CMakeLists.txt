cmake_minimum_required(VERSION 3.21)
project(embedding LANGUAGES C CXX)

find_package(envrack REQUIRED COMPONENTS host)

add_executable(play_c play.c)
target_link_libraries(play_c PRIVATE envrack::host)

add_executable(play_cpp play.cpp)
target_link_libraries(play_cpp PRIVATE envrack::host)
