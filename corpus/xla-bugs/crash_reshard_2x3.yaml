version: 1
title: The identity function, resharded on a 2x3 mesh, aborts the compiler
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.11.2, verdict: crash}
  - {target: gspmd, verdict: agree}
