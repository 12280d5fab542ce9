version: 1
title: A constant of a manual computation equals the initial value of an argmax outside it
source: a campaign on gspmd 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: gspmd, verdict: crash}
