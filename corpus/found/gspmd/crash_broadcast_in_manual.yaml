version: 1
title: An all-reduce of a collective broadcast of an iota, in a partly manual computation
source: a campaign on gspmd 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: gspmd, verdict: crash}
