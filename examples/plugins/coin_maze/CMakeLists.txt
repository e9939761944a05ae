cmake_minimum_required(VERSION 3.21)
project(coin_maze LANGUAGES CXX)

find_package(envrack REQUIRED)
envrack_add_plugin(coin_maze coin_maze.cpp)
