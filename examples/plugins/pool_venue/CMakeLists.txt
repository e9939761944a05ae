cmake_minimum_required(VERSION 3.21)
project(pool_venue LANGUAGES CXX)

find_package(envrack REQUIRED)
envrack_add_plugin(pool_venue pool_venue.cpp)
