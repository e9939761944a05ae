cmake_minimum_required(VERSION 3.21)
project(acme_venue LANGUAGES CXX)

find_package(envrack REQUIRED COMPONENTS live)
envrack_add_plugin(acme_venue acme_venue.cpp)
target_link_libraries(acme_venue PRIVATE envrack::live)
