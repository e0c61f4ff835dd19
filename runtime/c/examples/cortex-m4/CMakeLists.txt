cmake_minimum_required(VERSION 3.21)
project(firmware C)

include(../example.cmake)
example(firmware shelf.pocketrec main.c)
