version: 1
title: A scatter whose indices are an iota beside an argument, split unevenly
source: a campaign on gspmd 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: gspmd, verdict: wrong-result}
