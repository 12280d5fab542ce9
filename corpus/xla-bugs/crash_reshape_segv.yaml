version: 1
title: An unevenly sharded reshape ends the compiler with a segmentation fault
expect:
  - {target: engine, verdict: agree}
  - {target: xla, verdict: crash}
  - {target: gspmd, verdict: crash}
