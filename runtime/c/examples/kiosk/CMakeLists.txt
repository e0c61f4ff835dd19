cmake_minimum_required(VERSION 3.21)
project(firmware C)

include(../example.cmake)
example(firmware kiosk.pocketrec main.c recommend.c)
