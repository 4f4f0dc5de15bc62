# Asks what HiGHS asks: this version, a build tool and both compilers.
cmake_minimum_required(VERSION 3.15)
project(probe C CXX)
