cmake_minimum_required(VERSION 3.21)
project(firmware C)

include(../example.cmake)
example(firmware e-reader.pocketrec main.c recommend.c)
