version: 1
title: A cropped sort that is split unevenly, and returned beside another result
source: a campaign on gspmd 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: gspmd, verdict: crash}
