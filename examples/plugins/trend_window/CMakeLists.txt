cmake_minimum_required(VERSION 3.21)
project(trend_window LANGUAGES CXX)

find_package(envrack REQUIRED)
envrack_add_plugin(trend_window trend_window.cpp)
