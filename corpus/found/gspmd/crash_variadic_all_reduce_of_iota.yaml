version: 1
title: An all-reduce of two operands, of which one is an iota
source: a campaign on gspmd 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: gspmd, verdict: crash}
